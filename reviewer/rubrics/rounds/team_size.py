"""Choosing between three clinicians and two, and what that does to the rounds under way.

A round with a submitted draft keeps its protocol. It can be replaced by a new one that hands each drafter
their own text back, so long as nobody has read the two drafts.
"""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from benchmark.rubrics.consensus import Protocol
from reviewer.projects import protocol
from reviewer.projects.events import action
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.kinds import DRAFT, MERGING, REVIEW
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import lifecycle
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster, active_clinicians

_UNTOUCHED = Q(drafter_a=None, drafter_b=None)
_READ = Exists(
    Assignment.objects.filter(
        slot__subject=OuterRef("id"), kind__in=[kind.key for kind in MERGING], opened_at__isnull=False
    )
)


@dataclass(frozen=True)
class Effect:
    """Rounds under the other protocol, by how far they have got."""

    untouched: int
    drafted: int  # one or both drafts are in, and nobody has read them
    merging: int

    @classmethod
    def on(cls, rounds: QuerySet[Round]) -> "Effect":
        begun = rounds.exclude(_UNTOUCHED)
        return cls(
            rounds.filter(_UNTOUCHED).count(), begun.filter(~_READ).count(), begun.filter(_READ).count()
        )


def rounds_under_other(project: Project, *, two_person: bool) -> QuerySet[Round]:
    """The open rounds that need another number of people than this choice. A third review is never moved."""
    rounds = Round.objects.filter(project=project, ended_at=None, is_third_review=False)
    of_two = Q(protocol=Protocol.TWO_PERSON)
    return rounds.exclude(of_two) if two_person else rounds.filter(of_two)


def slots_spared_by_two(project: Project) -> Q:
    """The adjudications that nobody is asked for once the project chooses two clinicians."""
    converted = rounds_under_other(project, two_person=True).filter(_UNTOUCHED)
    return Q(subject__in=converted.values("id"), state=Slot.State.WAITING)


def lacks_a_third(project: Project, rounds: Collection[UUID]) -> bool:
    """Whether any of these rounds needs three people, in a project that has fewer."""
    clinicians = [member for member in active_clinicians(project) if member.is_clinician]
    of_three = Round.objects.filter(id__in=rounds).exclude(protocol=Protocol.TWO_PERSON)
    return len(clinicians) < 3 and of_three.exists()


@action
def choose_team_size(*, two_person: bool, by: Member, restart: bool = False) -> Effect:
    """Untouched rounds follow the choice. With `restart`, those that are only drafted start again."""
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    if by.project.is_two_person != two_person:
        protocol.change_settings(protocol=Protocol.TWO_PERSON if two_person else Protocol.CONFIRMED, by=by)
    rounds = rounds_under_other(by.project, two_person=two_person).select_related("case")
    lock_cases(rounds.values_list("case", flat=True))
    effect = Effect.on(rounds)
    lifecycle.convert(list(rounds.filter(_UNTOUCHED)), by=by)
    if restart:
        for round in rounds.filter(~_READ):
            _start_again(round, by)
    return effect


def _start_again(old: Round, by: Member) -> None:
    """The old round stays on the record, cancelled, with its drafts."""
    work = Assignment.objects.filter(slot__subject=old.id, kind__in=[DRAFT.key, REVIEW.key])
    texts = dict(work.exclude(state=Assignment.State.ENDED).values_list("member", "content"))
    lifecycle.call_off(old, by=by)
    flagged = {old.case_id: [UUID(id) for id in old.flagged]}
    lifecycle.start([old.case], by=by, review=old.base_id is not None, brief=old.brief, flagged=flagged)

    roster = Roster(by.project, [old.case_id])
    new = Round.objects.get(case=old.case_id, ended_at=None)
    seats = list(Slot.objects.filter(subject=new.id, state=Slot.State.OPEN).select_related("case"))
    able = [m for m in roster.members if m.id in texts and roster.lasting_bar(m, seats[0]) is None]
    if able:
        for assignment in router.lease(by.project, roster, list(zip(able, seats, strict=False)), by):
            Assignment.objects.filter(id=assignment.id).update(content=texts[assignment.member_id])
