"""What the sweep does: remind, expire, take back, even out, and route again. Each step is idempotent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext_lazy

from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Project
from reviewer.projects.permissions import lock_cases, lock_queues
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Ending
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster, active_clinicians, not_admitted, recent_emergent_work

REMINDED = EventType("work.reminded", gettext_lazy("Reminders given"))
NOTICE = timedelta(days=1)


def sweep(project: Project) -> None:
    remind(project)
    expire(project)
    reconsider(project)


def _held(project: Project) -> QuerySet[Assignment]:
    held = Assignment.objects.filter(project=project, state=Assignment.State.HELD)
    return held.select_related("slot__case").defer("content")


def _act_on(
    project: Project, find: Callable[[], Iterable[Assignment]], act: Callable[[list[Assignment]], None]
) -> None:
    """Look without locks, since there is seldom anything to do. Then look again under them."""
    if cases := {assignment.case_id for assignment in find()}:

        @action
        def locked() -> None:
            lock_queues(project.id)
            lock_cases(cases)
            if found := [assignment for assignment in find() if assignment.case_id in cases]:
                act(found)

        locked()


def remind(project: Project) -> None:
    """Nothing expires until a day after its reminder, even if the server was off when it fell due."""
    now = timezone.now()
    due = _held(project).filter(reminded_at=None, is_suspended=False, expires_at__lte=now + NOTICE)

    def mark(found: list[Assignment]) -> None:
        ids = [assignment.id for assignment in found]
        Assignment.objects.filter(id__in=ids).update(
            reminded_at=now, expires_at=Greatest(F("expires_at"), now + NOTICE)
        )
        REMINDED.log(None, project=project.id, assignments=ids)

    _act_on(project, due.all, mark)


def expire(project: Project) -> None:
    due = _held(project).filter(reminded_at__isnull=False, is_suspended=False, expires_at__lte=timezone.now())

    def take_back(found: list[Assignment]) -> None:
        Member.objects.filter(id__in={assignment.member_id for assignment in found}).update(absent=True)
        leases.end(found, Ending.EXPIRED)

    _act_on(project, due.all, take_back)


def reconsider(project: Project) -> None:
    """Bring assignments into line after people, cases or settings have changed."""
    _act_on(project, lambda: _unsuited(project), lambda found: leases.end(found, Ending.UNSUITED))
    untouched = _held(project).filter(member__paused=True, content__isnull=True, slot__is_personal=False)
    _act_on(project, untouched.all, lambda found: leases.end(found, Ending.REASSIGNED))
    router.route(project)
    _act_on(project, lambda: [a for a, _ in _uneven(project)], lambda found: _even_out(project, found))


def _unsuited(project: Project) -> list[Assignment]:
    held = list(_held(project).order_by(F("opened_at").asc(nulls_last=True), "slot__order"))
    roster = Roster(project, {assignment.case_id for assignment in held})
    members = {member.id: member for member in roster.members}
    today: dict[UUID, set[UUID]] = defaultdict(set)
    opened = recent_emergent_work(roster.members).filter(
        Q(opened_at__isnull=False) | Q(slot__is_personal=True)
    )
    for member_id, case in opened.values_list("member", "case"):
        today[member_id].add(case)

    def is_over_limit(member: Member, assignment: Assignment) -> bool:
        if member.emergent_per_day is None or not assignment.slot.is_emergent:
            return False
        if len(today[member.id]) < member.emergent_per_day:
            today[member.id].add(assignment.case_id)
        return assignment.case_id not in today[member.id]

    freed: set[UUID | None] = set()

    def must_be_kept_back(member: Member, assignment: Assignment) -> bool:
        """As when they were made an adjudicator after getting this draft. One of a round is enough."""
        if (
            assignment.opened_at
            or assignment.group in freed
            or not roster.is_needed_later(member, assignment.slot)
        ):
            return False
        freed.add(assignment.group)
        return True

    return [
        assignment
        for assignment in held
        if (member := members.get(assignment.member_id)) is None
        or roster.lacks(member, assignment.slot)
        or is_over_limit(member, assignment)
        or must_be_kept_back(member, assignment)
    ]


def _uneven(project: Project) -> list[tuple[Assignment, Member]]:
    """Unopened work to pass on so that shares are equal again, as when someone joins after a draw."""
    moves = []
    for kind in (kind for kind in KINDS.values() if kind.equal_shares):
        movable = _held(project).filter(kind=kind.key, opened_at=None, slot__is_personal=False)
        if not (spreads := set(movable.values_list("slot__spread", flat=True).distinct())):
            continue
        counts = router.shares(project, kind, spreads)
        members = {member.id: member for member in active_clinicians(project)}
        present = [id for id, m in members.items() if m.has(kind.role) and not (m.paused or m.absent)]
        present = [id for id in present if not not_admitted(members[id], kind, project)]
        # Nearly always every share is within one of the smallest, and no assignment need be read.
        if not any(max(share.values()) >= share[id] + 2 for share in counts.values() for id in present):
            continue
        unopened = list(movable.order_by("id"))
        roster = Roster(project, {assignment.case_id for assignment in unopened}, list(members.values()))
        totals = sum(counts.values(), Counter[UUID]())
        linked = defaultdict(list)
        for assignment in unopened:
            linked[assignment.slot.together or assignment.id, assignment.member_id].append(assignment)
        for (_, holder), some in linked.items():
            slot, share = some[0].slot, counts[some[0].slot.spread]
            if slot.together and len(some) == 1:  # they have begun the other
                continue
            behind = sorted(
                (share[m], totals[m], m)
                for m in roster.candidates(slot)
                if share[m] + 2 * len(some) <= share[holder]
            )
            able = (members[m] for _, _, m in behind if not any(roster.bar(members[m], a.slot) for a in some))
            if taker := next(able, None):
                for assignment in some:
                    roster.give(taker, assignment.slot)
                    for tally in (share, totals):
                        tally.update({holder: -1, taker.id: 1})
                    moves.append((assignment, taker))
    return moves


def _even_out(project: Project, found: list[Assignment]) -> None:
    moves = [(assignment, taker) for assignment, taker in _uneven(project) if assignment in found]
    leases.end([assignment for assignment, _ in moves], Ending.REASSIGNED)
    roster = Roster(project, {assignment.case_id for assignment in found})
    router.lease(project, roster, [(taker, assignment.slot) for assignment, taker in moves])
