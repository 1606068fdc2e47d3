"""What the sweep does: remind, expire, take back, even out, and route again. Each step is idempotent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext_lazy

from reviewer.projects.events import EventType
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Member, Project
from reviewer.projects.permissions import lock_cases, lock_queues
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Ending
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster, active_clinicians, not_admitted, recent_emergent_work

REMINDED = EventType("work.reminded", gettext_lazy("Reminders given"))
NOTICE = timedelta(days=1)
Finder = Callable[[QuerySet[Assignment]], Iterable[Assignment]]


class Move(NamedTuple):
    """One assignment, or the two of a pair, and who is to take them over."""

    assignments: Sequence[Assignment]
    taker: Member


def sweep(project: Project) -> None:
    remind(project)
    expire(project)
    reconsider(project)


def _held(project: Project) -> QuerySet[Assignment]:
    held = Assignment.objects.filter(project=project, state=Assignment.State.HELD)
    return held.select_related("slot__case").defer("content")


def _act_on(project: Project, find: Finder, act: Callable[[list[Assignment]], None]) -> None:
    """Look without locks, since there is seldom anything to do. Then look again under them, in turns.

    `find` picks from the held work that it is given, which is always all that some people hold.
    """

    def turn(some: Sequence[Assignment]) -> None:
        lock_queues(project.id)
        cases = lock_cases(assignment.case_id for assignment in some)
        theirs = _held(project).filter(member__in={assignment.member_id for assignment in some})
        if found := [assignment for assignment in find(theirs) if assignment.case_id in cases]:
            act(found)

    in_turns(sorted(find(_held(project)), key=lambda assignment: assignment.member_id), turn)


def remind(project: Project) -> None:
    """Nothing expires until a day after its reminder, even if the server was off when it fell due."""
    now = timezone.now()
    due = Q(reminded_at=None, is_suspended=False, expires_at__lte=now + NOTICE)

    def mark(found: list[Assignment]) -> None:
        ids = [assignment.id for assignment in found]
        Assignment.objects.filter(id__in=ids).update(
            reminded_at=now, expires_at=Greatest(F("expires_at"), now + NOTICE)
        )
        REMINDED.log(None, project=project.id, assignments=ids)

    _act_on(project, lambda held: held.filter(due), mark)


def expire(project: Project) -> None:
    due = Q(reminded_at__isnull=False, is_suspended=False, expires_at__lte=timezone.now())

    def take_back(found: list[Assignment]) -> None:
        Member.objects.filter(id__in={assignment.member_id for assignment in found}).update(absent=True)
        leases.end(found, Ending.EXPIRED)

    _act_on(project, lambda held: held.filter(due), take_back)


def reconsider(project: Project) -> None:
    """Bring assignments into line after people, cases or settings have changed."""
    _act_on(project, partial(_unsuited, project), lambda found: leases.end(found, Ending.UNSUITED))
    untouched = Q(member__paused=True, content__isnull=True, slot__is_personal=False)
    _act_on(project, lambda held: held.filter(untouched), lambda found: leases.end(found, Ending.REASSIGNED))
    router.route(project)
    in_turns(_uneven(project), partial(_even_out, project))


def _unsuited(project: Project, among: QuerySet[Assignment]) -> list[Assignment]:
    held = list(among.order_by(F("opened_at").asc(nulls_last=True), "slot__order"))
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


def _uneven(project: Project) -> list[Move]:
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
                moves.append(Move(some, taker))
    return moves


def _even_out(project: Project, moves: Sequence[Move]) -> None:
    """Make those of the moves that are still possible, and still needed."""
    lock_queues(project.id)
    planned = [assignment for move in moves for assignment in move.assignments]
    cases = lock_cases(assignment.case_id for assignment in planned)
    unopened = _held(project).filter(opened_at=None).in_bulk([assignment.id for assignment in planned])
    roster = Roster(project, cases)
    members = {member.id: member for member in roster.members}
    spreads = {assignment.slot.spread for assignment in planned}
    counts = {key: router.shares(project, KINDS[key], spreads) for key in {a.kind for a in planned}}
    made = []
    for move in moves:
        some = [unopened[assignment.id] for assignment in move.assignments if assignment.id in unopened]
        taker = members.get(move.taker.id)
        if taker is None or len(some) < len(move.assignments) or any(roster.bar(taker, a.slot) for a in some):
            continue
        holder, share = some[0].member_id, counts[some[0].kind][some[0].slot.spread]
        if share[taker.id] + 2 * len(some) <= share[holder]:
            share.update({holder: -len(some), taker.id: len(some)})
            for assignment in some:
                roster.give(taker, assignment.slot)
                made.append((assignment, taker))
    if made:
        leases.end([assignment for assignment, _taker in made], Ending.REASSIGNED)
        router.lease(project, roster, [(taker, assignment.slot) for assignment, taker in made])
