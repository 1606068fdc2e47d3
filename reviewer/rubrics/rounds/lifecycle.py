"""Starting and cancelling rounds. Each function expects its cases to be locked, or new."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Count, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Case, Event, Member, Project, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import drafting_kind, merging_kind, merging_slot
from reviewer.rubrics.models import Round, RubricEntry
from reviewer.rubrics.rounds import adjudication_actions, earlier_drafts, outcomes, states
from reviewer.rubrics.rounds.draft_content import MAX_CRITERIA
from reviewer.rubrics.shared import following
from reviewer.work.assignments import leases
from reviewer.work.models import Ending, Slot

STARTED = EventType("round.started", gettext_lazy("Sent to two experts"))
CANCELLED = EventType("round.cancelled", gettext_lazy("Round cancelled"))
CALLED_OFF = EventType("round.called_off", gettext_lazy("Round cancelled by a manager"))
RESUMED = EventType("round.resumed", gettext_lazy("Round resumed"))
CONVERTED = EventType(
    "round.converted",
    gettext_lazy("Rounds with no draft yet moved to the project's new way of agreeing rubrics"),
)
Flagged = Mapping[UUID, Sequence[UUID]]  # criteria, by case


def begin(cases: Sequence[Case], *, by: Member) -> None:
    """Get each case its first rubric, in the project's way: by a round, or from standing criteria alone."""
    is_alone = Project.objects.filter(id=by.project_id, standing_alone=True).exists()
    alone = [case for case in cases if is_alone and case.is_conversation]
    start([case for case in cases if not (is_alone and case.is_conversation)], by=by)
    for some in bulk.batches([case.id for case in alone]):
        Case.objects.filter(id__in=some).update(stage=Stage.FAILED)  # until a standing reward reaches it
    for case in alone:
        case.stage = Stage.FAILED
    following.follow(by.project_id, alone, by=by)


def start(
    cases: Sequence[Case],
    *,
    by: Member,
    review: bool = False,
    brief: str = "",
    flagged: Flagged | None = None,
) -> None:
    """Open a round on each case: two drafts now, and an adjudication that waits for them.

    A case that has standing criteria alone has nothing of its own to `review`, and is drafted, unless
    one was opposed for it: only a review keeps that out.
    """
    if not cases:
        return
    for case in cases:
        case.require_checked()
    project, ids = by.project, [case.id for case in cases]
    current: dict[UUID, UUID] = {}
    bases: dict[UUID, UUID] = {}
    earlier: dict[UUID, int] = {}
    sights: dict[UUID, UUID] = {}
    for some in bulk.batches(ids):
        current.update(versions.current_versions(project).filter(case__in=some).values_list("case", "id"))
        earlier.update(Round.objects.filter(case__in=some).values_list("case").annotate(Count("id")))
        sights.update(earlier_drafts.bar_readers([id for id in some if id in earlier]))
        if review:
            bases.update(
                versions.current_rubrics(project, of_every_kind=True)
                .filter(versions.has_own_entries() | ~Q(left_out=[]), case__in=some)
                .values_list("case", "id")
            )
            _require_reviewable([bases[id] for id in some if id in bases])
        # Once experts work on a case, a file may no longer replace it.
        Case.objects.filter(id__in=some).exclude(stage=Stage.DRAFTING).update(
            stage=Stage.DRAFTING, is_provisional=False
        )
    rounds, slots = [], []
    for case in cases:
        round = Round(
            project_id=project.id,
            case_id=case.id,
            case_version_id=current[case.id],
            number=earlier.get(case.id, 0) + 1,
            base_id=bases.get(case.id),
            brief=brief,
            flagged=[str(id) for id in (flagged or {}).get(case.id, ())],
            protocol=project.protocol,
        )
        rounds.append(round)
        slots += first_slots(round, case, sights.get(case.id))
    bulk.insert(rounds)
    leases.offer(slots)
    STARTED.log(by, **_facts_of(rounds), review=review)


def start_first_rounds(
    changes: Changes, cases: Sequence[Case], version_ids: Mapping[UUID, UUID], *, by: Member
) -> None:
    """As `start`, for new cases that are among the same changes."""
    own = {"project_id": by.project_id, "number": 1, "protocol": by.project.protocol}
    rounds = [Round(case_id=case.id, case_version_id=version_ids[case.id], **own) for case in cases]
    changes.insert(rounds)
    changes.insert(
        slot for round, case in zip(rounds, cases, strict=True) for slot in first_slots(round, case)
    )
    changes.log(STARTED, by, **_facts_of(rounds), review=False)
    changes.then(enqueue, "route", by.project_id)


def _facts_of(rounds: Sequence[Round]) -> dict[str, Any]:
    only = rounds[0].case_id if len(rounds) == 1 else None
    return {"case": only, "rounds": [round.id for round in rounds], "protocol": rounds[0].protocol}


def _require_reviewable(rubrics: Sequence[UUID]) -> None:
    """A review is a draft that starts from the case's own criteria, so they must fit in one."""
    own = RubricEntry.objects.filter(rubric__in=rubrics, is_own=True).order_by("rubric__case__key")
    sizes = own.values_list("rubric__case__key").annotate(n=Count("*")).filter(n__gt=MAX_CRITERIA)
    message = _(
        "The case “%(case)s” has %(n)d criteria, and a review can take at most %(most)d. Leave it out, or"
        " have it drafted afresh."
    )
    refuse_if_any([message % {"case": case, "n": n, "most": MAX_CRITERIA} for case, n in sizes])


def first_slots(round: Round, case: Case, sight: UUID | None = None) -> list[Slot]:
    """They are not saved."""
    drafts = [
        leases.new_slot(drafting_kind(round), case, round.id, group=round.id, sight=sight)
        for _seat in range(2)
    ]
    return [*drafts, merging_slot(round, case, Slot.State.WAITING)]


def cancel_open(case: Case, *, by: Member) -> Round | None:
    """What was submitted stays on the record, and counts only if the round is resumed."""
    round = case.rounds.filter(ended_at=None).first()
    if round:
        _stop(round, Ending.CASE_CHANGED, by)
        CANCELLED.log(by, round.id, case=case.id)
    return round


def call_off(round: Round, *, by: Member) -> None:
    """Cancel an open round for good, and leave its case as it was without it."""
    _stop(round, Ending.NOT_NEEDED, by)
    states.fall_back(round)
    CALLED_OFF.log(by, round.id, case=round.case_id)


def was_called_off(round: Round) -> bool:
    """Only the log tells such a round from one that a withdrawal cancelled."""
    return Event.objects.filter(case=round.case_id, subject=round.id, action=CALLED_OFF.key).exists()


def _stop(round: Round, ending: Ending, by: Member) -> None:
    leases.cancel(Slot.objects.filter(subject=round.id), ending, by=by)
    leases.settle(round.id)
    states.move(round, Round.State.CANCELLED)


def resume(round: Round, *, by: Member) -> None:
    """Carry on with a round that a withdrawal cancelled. A new one would waste its drafts, and could
    ask someone who has read them to draft blind."""
    has_drafts = all(round.drafter_ids.values())
    stage = Round.State.CONFIRMING if round.adjudicator_id else Round.State.ADJUDICATING
    states.move(round, stage if has_drafts else Round.State.DRAFTING)
    leases.reopen(round.id, round.project_id, waiting=[] if has_drafts else [merging_kind(round)])
    RESUMED.log(by, round.id, case=round.case_id)
    if not any(round.drafter_ids.values()) and round.is_two_person != by.project.is_two_person:
        convert([round], by=by)
    if round.adjudicator is None:
        return
    if round.adjudicator.status == Member.Status.LEFT and not round.is_two_person:
        merging_kind(round).abandoned(outcomes.adjudication_of(round).assignment)
    else:
        adjudication_actions.ask_drafters(round)


def convert(rounds: Sequence[Round], *, by: Member) -> None:
    """Put rounds that nobody has submitted to under the project's protocol. Drafts in hand carry on."""
    for round in rounds:
        round.protocol = by.project.protocol
    for some in bulk.batches(rounds):
        ids = [round.id for round in some]
        Round.objects.filter(id__in=ids).update(protocol=by.project.protocol)
        # Nobody has held these yet, so nothing refers to them.
        Slot.objects.filter(subject__in=ids, state=Slot.State.WAITING).delete()
        leases.offer([merging_slot(round, round.case, Slot.State.WAITING) for round in some])
    if rounds:
        CONVERTED.log(by, rounds=[round.id for round in rounds], protocol=by.project.protocol)
