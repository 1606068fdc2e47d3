"""The one router. It plans without locks, and checks each pair again under them before it writes."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Case, Member, Project, Role
from reviewer.projects.permissions import lock_case, lock_cases, lock_queues, require
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS, Kind
from reviewer.work.models import Assignment, Ending, Slot, Waiver
from reviewer.work.routing.eligibility import PROFILE, Roster, active_clinicians, not_admitted, unmet
from reviewer.work.routing.fair_share import deal

ROUTED = EventType("work.routed", gettext_lazy("Work assigned"))

WINDOW = 240  # open slots that are weighed against each other at a time
Pair = tuple[Member, Slot]


def route(project: Project, *, asking: Member | None = None) -> int:
    """Give out whatever can be given, and return how much. Among equals, `asking` is served first."""
    waiting = set(
        Slot.objects.filter(project=project, state=Slot.State.OPEN).values_list("kind", flat=True).distinct()
    )
    given = 0
    for kind in sorted((KINDS[key] for key in waiting), key=lambda kind: kind.precedence):
        if kind.follows:
            plans = _draw_lots(project, kind)
        elif kind.equal_shares:
            plans = _share_equally(project, kind)
        else:
            plans = _top_up(project, kind, asking)
        given += sum(sum(in_turns(plan, partial(_assign, project, kind))) for plan in plans)
    return given


def _room(project: Project, kind: Kind, members: Sequence[Member]) -> dict[UUID, int]:
    """How many more each member can hold. Parked work makes room, up to a queue's length."""
    held = Assignment.objects.filter(
        project=project, kind=kind.key, state=Assignment.State.HELD, is_suspended=False
    )
    room = {member.id: project.queue_length for member in members}
    for row in held.values("member").annotate(all=Count("id"), parked=Count("id", filter=Q(is_parked=True))):
        if row["member"] in room:
            room[row["member"]] -= row["all"] - min(row["parked"], project.queue_length)
    return room


def _top_up(project: Project, kind: Kind, asking: Member | None) -> Iterator[list[Pair]]:
    """Fill each person's short queue, most urgent cases first."""
    members = active_clinicians(project)
    room = _room(project, kind, members)
    free = [m for m in members if room[m.id] > 0 and m.has(kind.role) and not (m.paused or m.absent)]
    free = [m for m in free if not not_admitted(m, kind, project)]
    random.shuffle(free)
    for slots in _windows(project, kind, free, room):
        roster = Roster(project, {slot.case_id for slot in slots}, members)
        groups = Assignment.objects.filter(case__in={slot.case_id for slot in slots}).exclude(
            state=Assignment.State.ENDED
        )
        begun = set(groups.values_list("group", flat=True))

        def rank(member: Member, slot: Slot, begun: set[UUID | None] = begun) -> tuple[Any, ...]:
            case = slot.case
            specialist = case.theme in member.subspecialties
            return -case.priority, case.due or date.max, slot.group not in begun, not specialist, slot.order

        def may_take(member: Member, slot: Slot, roster: Roster = roster) -> bool:
            return roster.bar(member, slot) is None

        plan = []
        for member, slot in deal(
            {m: sorted(slots, key=lambda slot: rank(m, slot)) for m in free if room[m.id] > 0},
            turn=lambda member, slot: (-room[member.id], rank(member, slot), member != asking),
            may_take=may_take,
            has_room=lambda member: room[member.id] > 0,
        ):
            roster.give(member, slot)
            room[member.id] -= 1
            plan.append((member, slot))
        yield plan


def _windows(
    project: Project, kind: Kind, free: Sequence[Member], room: dict[UUID, int]
) -> Iterator[list[Slot]]:
    """Open slots in order of urgency, skipping cases that nobody with room is qualified for."""
    if not free:
        return
    waived = set(Waiver.objects.filter(project=project, member__in=free).values_list("case", flat=True))
    slots = Slot.objects.filter(project=project, state=Slot.State.OPEN, kind=kind.key)
    rows = slots.order_by("-case__priority", F("case__due").asc(nulls_last=True), "order")
    takers: dict[tuple[str, ...], list[UUID]] = {}

    def is_wanted(case: UUID, profile: tuple[str, ...]) -> bool:
        if profile not in takers:
            example = Case(**dict(zip(PROFILE, profile, strict=True)))
            takers[profile] = [member.id for member in free if not unmet(member, example, kind, project)]
        return case in waived or any(room[member] > 0 for member in takers[profile])

    def in_order() -> Iterator[tuple[Any, ...]]:
        # Nearly always the first rows fill every queue, so the rest are not read until they are needed.
        listed = rows.values_list("id", "case", *(f"case__{name}" for name in PROFILE))
        first = list(listed[: 2 * WINDOW])
        yield from first
        if len(first) == 2 * WINDOW:
            seen = {row[0] for row in first}
            yield from (row for row in listed if row[0] not in seen)

    wanted = (row[0] for row in in_order() if is_wanted(row[1], row[2:]))
    while any(room[member.id] > 0 for member in free) and (ids := list(islice(wanted, WINDOW))):
        yield list(slots.filter(id__in=ids).select_related("case"))


def _draw_lots(project: Project, kind: Kind) -> Iterator[list[Pair]]:
    """Queues' lengths play no part, or the work would go to whoever is quicker, or asks first."""
    slots = list(_open_slots(project, kind))
    roster = Roster(project, {slot.case_id for slot in slots})
    plan = []
    for slot in slots:
        if able := [member for member in roster.members if roster.bar(member, slot) is None]:
            member = random.choice(able)
            roster.give(member, slot)
            plan.append((member, slot))
    yield plan


def _open_slots(project: Project, kind: Kind) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, state=Slot.State.OPEN, kind=kind.key).select_related("case")


def shares(project: Project, kind: Kind, spreads: set[str]) -> dict[str, Counter[UUID]]:
    """How many slots of each spread each person holds or has done."""
    live = Assignment.objects.filter(project=project, kind=kind.key, slot__spread__in=spreads)
    counts: dict[str, Counter[UUID]] = defaultdict(Counter)
    rows = (
        live.exclude(state=Assignment.State.ENDED).values_list("slot__spread", "member").annotate(Count("id"))
    )
    for spread, member, count in rows:
        counts[spread][member] = count
    return counts


def _share_equally(project: Project, kind: Kind) -> Iterator[list[Pair]]:
    """Deal every open slot now. Were people to take more as they finish, the fastest would take it all."""
    slots = list(_open_slots(project, kind))
    roster = Roster(project, {slot.case_id for slot in slots})
    candidates = {slot.id: roster.candidates(slot) for slot in slots}
    second_choice = kind.less_suited(slots)
    counts = shares(project, kind, {slot.spread for slot in slots})
    totals = sum(counts.values(), Counter[UUID]())
    members = random.sample(list(roster.members), len(roster.members))
    by_spread = defaultdict(list)
    for slot in slots:
        by_spread[slot.spread].append(slot)

    def rank(member: Member, slot: Slot) -> tuple[Any, ...]:
        # Slots that few can take go first, or those few would get them on top of an equal share.
        return len(candidates[slot.id]), (member.id, slot.case_id) in second_choice

    plan: dict[Slot, Member] = {}
    linked = defaultdict(list)
    for slot in slots:
        linked[slot.together or slot.id].append(slot)

    def may_take(member: Member, slot: Slot) -> bool:
        return slot not in plan and roster.bar(member, slot) is None

    def give(member: Member, link: UUID) -> None:
        for slot in (slot for slot in linked[link] if may_take(member, slot)):
            roster.give(member, slot)
            counts[slot.spread][member.id] += 1
            totals[member.id] += 1
            plan[slot] = member

    begun = Assignment.objects.filter(case__in={slot.case_id for slot in slots if slot.together})
    by_id = {member.id: member for member in members}
    for link, holder in begun.exclude(state=Assignment.State.ENDED).values_list("slot__together", "member"):
        if link and link in linked and holder in by_id:
            give(by_id[holder], link)
    for batch in by_spread.values():
        # One answer's slots go out one after the other, so that nobody is left with two of the same.
        lots = {slot.group: random.random() for slot in batch}
        batch.sort(key=lambda slot: lots[slot.group])
        for member, slot in deal(
            {
                m: sorted((s for s in batch if m.id in candidates[s.id]), key=lambda s: rank(m, s))
                for m in members
            },
            turn=lambda member, slot: (counts[slot.spread][member.id], rank(member, slot), totals[member.id]),
            may_take=may_take,
            has_room=lambda member: True,
        ):
            give(member, slot.together or slot.id)
    yield [(member, slot) for slot, member in plan.items()]


def _assign(project: Project, kind: Kind, plan: Sequence[Pair]) -> int:
    project = lock_queues(project.id)
    cases = lock_cases(slot.case_id for _, slot in plan)
    still_open = set(Slot.objects.filter(case__in=cases, state=Slot.State.OPEN).values_list("id", flat=True))
    roster = Roster(project, cases)
    members = {member.id: member for member in roster.members}
    room = _room(project, kind, roster.members)
    pairs = []
    for planned, slot in plan:
        slot.case, member = cases[slot.case_id], members.get(planned.id)
        if member is None or slot.id not in still_open or roster.bar(member, slot):
            continue
        if kind.equal_shares or kind.follows or room[member.id] > 0:
            roster.give(member, slot)
            room[member.id] -= 1
            pairs.append((member, slot))
    if pairs:
        lease(project, roster, pairs)
    return len(pairs)


def lease(
    project: Project, roster: Roster, pairs: Sequence[Pair], by: Member | None = None
) -> list[Assignment]:
    """Write checked pairs. Someone who gets back work that they once began gets their text back too."""
    unfinished = Assignment.objects.filter(
        case__in={slot.case_id for _, slot in pairs}, state=Assignment.State.ENDED, content__isnull=False
    )
    rows = unfinished.order_by("ended_at").values_list("member", "kind", "slot__subject", "content")
    earlier = {(member, kind, subject): content for member, kind, subject, content in rows}
    expires_at = timezone.now() + timedelta(days=project.lease_days)
    assignments = [leases.new_assignment(member, slot, expires_at) for member, slot in pairs]
    for assignment, (member, slot) in zip(assignments, pairs, strict=True):
        assignment.waived = roster.waived(member, slot)
        assignment.content = earlier.get((member.id, slot.kind, slot.subject))
    Slot.objects.filter(id__in=[slot.id for _, slot in pairs]).update(state=Slot.State.HELD)
    ROUTED.log(by, project=project.id, assignments=[[a.id, a.member_id] for a in assignments])
    return Assignment.objects.bulk_create(assignments)


@action
def assign(*, slot: Slot, to: Member, by: Member) -> Assignment:
    """Give a slot to a named person, taking it from its holder if it has one. The same check applies."""
    project = lock_queues(by.project_id)
    case = lock_case(slot.case_id)
    require(by, Role.MANAGER, on=slot)
    slot.refresh_from_db()
    to.refresh_from_db()
    slot.case = case
    if (
        slot.is_personal
        or slot.state not in (Slot.State.OPEN, Slot.State.HELD)
        or to.project_id != project.id
    ):
        raise Refused(_("This work cannot be assigned now."))
    roster = Roster(project, [case.id])
    if bar := roster.bar(to, slot):
        raise Refused(
            _("%(name)s cannot take this: that person %(reason)s.") % {"name": to.name, "reason": bar.label}
        )
    leases.end(list(slot.assignments.filter(state=Assignment.State.HELD)), Ending.REASSIGNED, by=by)
    return lease(project, roster, [(to, slot)], by)[0]
