"""Rates, and what work comes to under them. Days are in UTC, and currencies are never converted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from uuid import UUID

from django.db.models.functions import TruncDate
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Rate, RateEnd
from reviewer.work.people import statements

RATE_SET = EventType("rate.set", gettext_lazy("Rate of pay set"))
RATE_ENDED = EventType("rate.ended", gettext_lazy("Rate of pay ended or removed"))
CENT = Decimal("0.01")


class Rates:
    """A project's rates as they stand now, or as they stood at the time `as_of`."""

    def __init__(self, project: Project, as_of: datetime | None = None) -> None:
        known = {"project": project, **({"set_at__lte": as_of} if as_of else {})}
        ends = RateEnd.objects.filter(**known).order_by("set_at")
        self.last_days: dict[UUID, date | None] = dict(ends.values_list("rate", "last_day"))
        self.ranked = sorted(
            (rate for rate in Rate.objects.filter(**known) if not self.is_removed(rate)),
            key=lambda r: (r.member_id is not None, bool(r.kind), r.starts, r.set_at),
            reverse=True,
        )

    def is_removed(self, rate: Rate) -> bool:
        return rate.id in self.last_days and self.last_days[rate.id] is None

    def on(self, day: date, kind: str, member: UUID | None = None) -> Rate | None:
        """A person's own rate comes before a general one, and then one for this kind of work.

        When a rate ends, an older one for the same people and work does not come back: it was replaced.
        """
        latest: dict[tuple[UUID | None, str], Rate] = {}
        for rate in self.ranked:
            if rate.kind in ("", kind) and rate.member_id in (None, member) and rate.starts <= day:
                latest.setdefault((rate.member_id, rate.kind), rate)
        return next((rate for rate in latest.values() if day <= (self.last_days.get(rate.id) or day)), None)


def price(rate: Rate, items: int, seconds: float) -> Decimal:
    quantity = Decimal(items) if rate.unit == Rate.Unit.ITEM else Decimal(round(seconds)) / 3600
    return (Decimal(rate.amount) * quantity).quantize(CENT, ROUND_HALF_UP)


@dataclass
class Line:
    """One person's work of one kind on one day. It names no case, and does not say what was declined.

    `untimed` items were submitted with no active time, as offline work is.
    """

    member: UUID
    day: date
    kind: str
    rate: Rate | None
    items: int = 0
    seconds: int = 0
    untimed: int = 0

    @property
    def label(self) -> str:
        return str(KINDS[self.kind].label)

    @property
    def amount(self) -> Decimal | None:
        return price(self.rate, self.items, self.seconds) if self.rate else None


def lines(
    project: Project,
    first: date = date.min,
    last: date = date.max,
    member: Member | UUID | None = None,
    until: datetime | None = None,
) -> list[Line]:
    """Time counts whether or not the work was submitted. A correction is not a second item.

    With `until`, only the work that had ended by then.
    """
    done = Assignment.objects.filter(project=project, opened_at__isnull=False, ended_at__isnull=False)
    done = done.filter(ended_at__lte=until) if until else done
    done = (done.filter(member=member) if member else done).order_by("ended_at")
    rates, found, seen = Rates(project), dict[tuple[UUID, date, str], Line](), set()
    rows = done.values_list(
        "member", "kind", "slot__subject", "state", "active_seconds", TruncDate("ended_at")
    )
    for who, kind, subject, state, seconds, day in rows.iterator():
        is_item = state == Assignment.State.SUBMITTED and (who, kind, subject) not in seen
        if is_item:
            seen.add((who, kind, subject))
        if first <= day <= last and (is_item or seconds):
            if (key := (who, day, kind)) not in found:
                found[key] = Line(*key, rates.on(day, kind, who))
            found[key].items += is_item
            found[key].seconds += seconds
            found[key].untimed += is_item and not seconds
    return list(found.values())


@dataclass(frozen=True)
class Total:
    """`unpriced` items have no rate, or an hourly one and no measured time."""

    items: int
    seconds: int
    amounts: list[tuple[str, Decimal]]
    unpriced: int


def total(some: Iterable[Line]) -> Total:
    counts, amounts = Counter[str](), defaultdict[str, Decimal](Decimal)
    for line in some:
        is_hourly = line.rate is not None and line.rate.unit == Rate.Unit.HOUR
        unpriced = line.untimed if is_hourly else 0 if line.rate else line.items
        counts.update(items=line.items, seconds=line.seconds, unpriced=unpriced)
        if line.rate:
            amounts[line.rate.currency] += line.amount or 0
    return Total(counts["items"], counts["seconds"], sorted(amounts.items()), counts["unpriced"])


def at_rates(some: Sequence[Line], rates: Rates) -> list[Line]:
    return [replace(line, rate=rates.on(line.day, line.kind, line.member)) for line in some]


def worth(line: Line) -> tuple[Decimal, str] | None:
    return (line.amount, line.rate.currency) if line.rate and line.amount else None


def in_words(some: Sequence[Line]) -> str:
    amounts = [f"{amount:,} {currency}" for currency, amount in total(some).amounts if amount]
    return " + ".join(amounts) or _("nothing")


class WouldReprice(Refused):
    """Each problem says how one person's pay would change."""


@contextmanager
def _guarding_pay(project: Project, *, may_reprice: bool) -> Iterator[None]:
    """Around a change of rates, inside its action, so that a refusal undoes it.

    Work that had no price may be given one freely, unless a statement has already shown it without.
    """
    before = lines(project)
    yield
    if may_reprice:
        return
    rates, given = Rates(project), statements.downloaded(project)
    changed, has_statement = defaultdict(list), set()
    for was, now in zip(before, at_rates(before, rates), strict=True):
        if worth(was) == worth(now):
            continue
        if is_stated := any(statement.covers(was.member, was.day) for statement in given):
            has_statement.add(was.member)
        if is_stated or worth(was):
            changed[was.member].append(was)
    problems = []
    for person in Member.objects.filter(id__in=changed).select_related("user"):
        some = changed[person.id]
        problem = _("%(name)s: work from %(first)s to %(last)s would go from %(was)s to %(now)s.") % {
            "name": person.name,
            "first": date_format(some[0].day, "j M Y"),
            "last": date_format(some[-1].day, "j M Y"),
            "was": in_words(some),
            "now": in_words(at_rates(some, rates)),
        }
        stated = _("A statement with this work has already been downloaded.")
        problems.append(f"{problem} {stated}" if person.id in has_statement else problem)
    if problems:
        raise WouldReprice(*sorted(problems))


@action
def set_rate(
    *,
    kind: str,
    unit: str,
    amount: Decimal,
    currency: str,
    starts: date,
    member: Member | None = None,
    may_reprice: bool = False,
    by: Member,
) -> Rate:
    project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    if not re.fullmatch("[A-Z]{3}", currency := currency.strip().upper()):
        raise Refused(_("Give the currency as three letters, such as EUR."))
    if (kind and kind not in KINDS) or not amount.is_finite() or not 0 <= amount < 10**12:
        raise Refused(_("Choose a kind of work, and an amount that is not below 0."))
    terms = {
        "kind": kind,
        "unit": Rate.Unit(unit),
        "amount": f"{amount:f}",
        "currency": currency,
        "starts": starts,
    }
    with _guarding_pay(project, may_reprice=may_reprice):
        rate = Rate.objects.create(project=project, member=member, **terms)
    RATE_SET.log(by, rate.id, content=[str(value) for value in (*terms.values(), rate.member_id)])
    return rate


@action
def end_rate(*, rate: Rate, last_day: date | None, may_reprice: bool = False, by: Member) -> None:
    """With no `last_day`, remove it, as if it had never been set."""
    project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=rate)
    if Rates(project).is_removed(rate):
        raise Refused(_("This rate has been removed. Add a new one."))
    if last_day and last_day < rate.starts:
        message = _("This rate starts on %(day)s, so it cannot end before then. To undo it, remove it.")
        raise Refused(message % {"day": date_format(rate.starts, "j M Y")})
    with _guarding_pay(project, may_reprice=may_reprice):
        RateEnd.objects.create(project=project, rate=rate, last_day=last_day)
    RATE_ENDED.log(by, rate.id, last_day=last_day and last_day.isoformat())
