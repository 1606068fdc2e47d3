"""Statements that were downloaded, and whose work has been given another price since."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from reviewer.projects.models import Member, Project
from reviewer.work.people import pay
from reviewer.work.people.statements import Statement, downloaded


@dataclass(frozen=True)
class Outdated:
    """A statement's lines as it gave them, and the same work at the present rates."""

    statement: Statement
    given: Sequence[pay.Line]
    now: Sequence[pay.Line]

    @property
    def sentence(self) -> str:
        return _(
            "A statement was downloaded on %(made)s. The work from %(first)s to %(last)s then came to"
            " %(given)s. The rates have changed since, and the same work now comes to %(now)s."
        ) % {
            "made": date_format(self.statement.made_at, "j M Y, H:i e"),
            "first": date_format(self.given[0].day, "j M Y"),
            "last": date_format(self.given[-1].day, "j M Y"),
            "given": pay.in_words(self.given),
            "now": pay.in_words(self.now),
        }


def outdated(project: Project, shown: Sequence[pay.Line], member: Member | None = None) -> list[Outdated]:
    """The statements that gave another amount for any of the lines that are `shown`."""
    by_member = defaultdict(list)
    for line in shown:
        by_member[line.member].append(line)
    found: dict[object, Outdated] = {}
    for statement in downloaded(project, member):
        if not (
            covered := [
                line for line in by_member[statement.member] if statement.covers(line.member, line.day)
            ]
        ):
            continue
        rates = pay.Rates(project, as_of=statement.made_at)
        if list(map(pay.worth, pay.at_rates(covered, rates))) == list(map(pay.worth, covered)):
            continue
        # Work on the day of the download may have come after it.
        now = pay.lines(project, statement.first, statement.last, statement.member, until=statement.made_at)
        given = pay.at_rates(now, rates)
        if list(map(pay.worth, given)) != list(map(pay.worth, now)):
            same_again = (statement.member, *((line.day, pay.worth(line)) for line in given))
            found.setdefault(same_again, Outdated(statement, given, now))
    return list(found.values())
