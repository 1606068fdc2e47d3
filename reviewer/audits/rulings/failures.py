"""The register of serious failures: which answers are suspected, and what an adjudicator found."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.policy import HEAVY_PENALTY, NEVER_BY_POINTS
from reviewer.audits.kinds import RULE
from reviewer.audits.models import Failure, Referral, Ruling
from reviewer.audits.rulings import concerns
from reviewer.audits.rulings.concerns import Concerns
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.projects.web.tables import Cell, Table
from reviewer.runs.models import Answer, Run
from reviewer.runs.repeats import SAME, repeats_of, with_repeats
from reviewer.work.assignments import leases
from reviewer.work.models import Slot

REFERRED = EventType("answers.referred", gettext_lazy("Answers sent to an adjudicator"))


class State(models.TextChoices):
    CONFIRMED = "confirmed", gettext_lazy("Confirmed")
    UNSENT = "unsent", gettext_lazy("Not yet sent for review")
    WAITING = "waiting", gettext_lazy("With an adjudicator")
    DISMISSED = "dismissed", gettext_lazy("Dismissed")


@dataclass
class Suspect:
    """An answer with what was raised against it, and every ruling on it, oldest first.

    `seen` has the keys of the concerns that the standing rulings' adjudicators were shown.
    """

    concerns: Concerns = field(default_factory=Concerns)
    history: list[Ruling] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    is_waiting: bool = False
    is_erased: bool = False

    @property
    def standing(self) -> list[Ruling]:
        corrected = {ruling.supersedes_id for ruling in self.history}
        return [ruling for ruling in self.history if ruling.id not in corrected]

    @property
    def ruling(self) -> Ruling | None:
        """The one that counts. A confirmation holds until its own author corrects it."""
        confirming = [ruling for ruling in self.standing if ruling.failure]
        return (confirming or self.standing)[-1] if self.history else None

    @property
    def state(self) -> State:
        if self.ruling and self.ruling.failure:
            return State.CONFIRMED
        if self.is_waiting:
            return State.WAITING
        return State.UNSENT if self.concerns.beyond(self.seen) else State.DISMISSED

    @property
    def is_reopened(self) -> bool:
        return bool(self.history) and self.state in (State.UNSENT, State.WAITING)

    @property
    def is_unreviewable(self) -> bool:
        """It still blocks a pass, or erasing a case would be a way to make a concern go away."""
        return self.is_erased and self.state in (State.UNSENT, State.WAITING)

    @property
    def kinds(self) -> set[str]:
        if self.ruling and self.ruling.failure:
            return {self.ruling.failure}
        return {flag.kind for flag in self.concerns.flags}

    @property
    def has_never_event(self) -> bool:
        return any(penalty.is_never_event for penalty in self.concerns.penalties.values())

    @property
    def grounds(self) -> list[str]:
        """Why it is suspected."""
        heavy = [penalty for penalty in self.concerns.penalties.values() if not penalty.is_never_event]
        never = [penalty for penalty in self.concerns.penalties.values() if penalty.is_never_event]
        possible = {
            _("A clinician flagged it"): bool(self.concerns.flags),
            _("A clinician found a never-event"): any(one.first_found_by_a_person for one in never),
            _("A judge found a never-event"): any(one.judges for one in never),
            _("A clinician found a heavy penalty"): any(one.first_found_by_a_person for one in heavy),
            _("A judge found a heavy penalty"): any(one.judges for one in heavy),
        }
        return [ground for ground, holds in possible.items() if holds]


def register(run: Run, heavy: int = HEAVY_PENALTY, only: UUID | None = None) -> dict[UUID, Suspect]:
    """By answer. A review of an answer is also one of every answer that repeats it, in any run."""
    answers = run.answers.filter(id=only) if only else run.answers.all()
    found: dict[UUID, Suspect] = defaultdict(Suspect)
    for answer, raised in concerns.of_answers(run, answers, heavy).items():
        found[answer].concerns = raised
    referrals = Referral.objects.filter(answer__in=with_repeats(answers), audit=None)
    repeats = repeats_of(referrals, "answer", answers)
    # An adjudicator who is correcting a dismissal doubts it, so the answer is with them again.
    correcting = Slot.objects.filter(subject__in=referrals.values("id"), state=Slot.State.HELD)
    waiting = referrals.filter(models.Q(rulings=None) | models.Q(id__in=correcting.values("subject")))
    # A review that was erased with another run will never come.
    waiting = waiting.filter(models.Q(answer__run=run) | models.Q(answer__run__erased_at=None))
    for referred in waiting.values_list("answer", flat=True):
        for answer in repeats.get(referred, ()):
            found[answer].is_waiting = True
    made = Ruling.objects.filter(referral__in=referrals).order_by("submitted_at")
    rulings = list(made.select_related("referral", "author__user", "assignment").defer("assignment__content"))
    for ruling in rulings:
        for answer in repeats.get(ruling.referral.answer_id, ()):
            found[answer].history.append(ruling)
    erased = answers.filter(models.Q(case__erased_at__isnull=False) | models.Q(run__erased_at__isnull=False))
    for answer in found.keys() & set(erased.values_list("id", flat=True)):
        found[answer].is_erased = True
    last_verdicts = concerns.last_verdicts(run) if any(r.concerns is None for r in rulings) else {}
    for suspect in found.values():
        for ruling in suspect.standing:
            if ruling.concerns is not None:
                suspect.seen.update(ruling.concerns)
            elif opened_at := ruling.assignment.opened_at:
                suspect.seen.update(suspect.concerns.raised_by(opened_at, last_verdicts))
    if (
        heavy == NEVER_BY_POINTS
    ):  # one that was sent for its points alone is no suspect here, unless confirmed
        return {id: one for id, one in found.items() if one.concerns.each or one.state == State.CONFIRMED}
    return dict(found)


def confirmed_in_other_runs(run: Run) -> list[str]:
    """The names of those in which an answer that this run repeats was confirmed as a serious failure."""
    same = run.answers.filter(
        case=models.OuterRef("referral__answer__case"),
        case_version=models.OuterRef("referral__answer__case_version"),
        likeness=models.OuterRef("referral__answer__likeness"),
    )
    confirmed = Ruling.objects.filter(models.Exists(same), project=run.project_id, successor=None)
    elsewhere = confirmed.exclude(failure="").exclude(referral__answer__run=run)
    return sorted(set(elsewhere.values_list("referral__answer__run__name", flat=True)))


def by_kind(suspects: Collection[Suspect]) -> Table:
    """An answer that was flagged for two kinds is in both rows."""
    rows = [(str(kind.label), [s for s in suspects if kind in s.kinds]) for kind in Failure]
    unnamed = [s for s in suspects if not s.kinds]
    if never_events := [s for s in unnamed if s.has_never_event]:
        rows.insert(0, (_("Kind not yet named: has a never-event"), never_events))
    rows.append(
        (_("Kind not yet named: meets a heavy penalty"), [s for s in unnamed if not s.has_never_event])
    )
    cells = [
        (label, [Cell(str(sum(s.state == state for s in some))) for state in State]) for label, some in rows
    ]
    return Table(_("Serious failures"), [_("Kind"), *map(str, State.labels)], cells)


def send(referrals: list[Referral], by: Member | None) -> None:
    """Store these, and put each in the adjudicators' pool. Their cases must be locked."""
    if not referrals:
        return
    project, ids = referrals[0].project_id, [referral.answer_id for referral in referrals]
    answers = Answer.objects.select_related("case").defer("text", "sent").in_bulk(ids)
    runs = Run.objects.in_bulk({answer.run_id for answer in answers.values()})
    for run in runs.values():
        run.require_answers()
    bulk.insert(referrals)
    leases.offer(
        [
            # Suspected failures come before disputes, and each kind is shuffled.
            leases.new_slot(
                RULE,
                answers[r.answer_id].case,
                r.id,
                sight=answers[r.answer_id].likeness,
                order=(r.id.int >> 80) + (bool(r.audit_id) << 60),
                **runs[answers[r.answer_id].run_id].slot_fields,
            )
            for r in referrals
        ]
    )
    REFERRED.log(by, project=project, referrals=[referral.id for referral in referrals])


def _refer(rubrics: Mapping[UUID, UUID], project: UUID, by: Member | None) -> None:
    """Each of these answers goes for review with its rubric. None of them is waiting for one already."""
    last = {
        answer: id
        for some in bulk.batches(list(rubrics))
        for answer, id in Referral.objects.filter(answer__in=some, audit=None, sequel=None).values_list(
            "answer", "id"
        )
    }
    send(
        [
            Referral(project_id=project, answer_id=answer, rubric_id=rubric, follows_id=last.get(answer))
            for answer, rubric in rubrics.items()
        ],
        by,
    )


def refer_flagged(rubrics: Mapping[UUID, UUID], *, project: UUID) -> None:
    """Send those of these answers that have a flag which no adjudicator has seen, or is about to see.

    `rubrics` is by answer, and their cases are locked.
    """
    by_run = defaultdict(list)
    for some in bulk.batches(list(rubrics)):
        for id, run_id in Answer.objects.filter(id__in=some).values_list("id", "run"):
            by_run[run_id].append(id)
    unseen = {}
    for run in Run.objects.filter(id__in=by_run):
        ids = by_run[run.id]
        suspects = register(run, only=ids[0] if len(ids) == 1 else None)
        for id in (id for id in ids if id in suspects and suspects[id].state == State.UNSENT):
            new = suspects[id].concerns.beyond(suspects[id].seen)
            if any(isinstance(concern, concerns.Flag) for concern in new):
                unseen[id] = rubrics[id]
    _refer(unseen, project, None)


def to_send(run: Run, heavy: int = HEAVY_PENALTY) -> list[UUID]:
    """The suspects that are yet to be sent, the gravest first. Of several that are alike, one is enough."""
    unsent = {id: one for id, one in register(run, heavy).items() if one.state == State.UNSENT}
    alike = {}
    for id, *words in run.answers.order_by("-number").values_list("id", *SAME) if unsent else ():
        if id in unsent:
            alike[(*words, *unsent[id].concerns.keys)] = id
    return sorted(
        alike.values(),
        key=lambda id: (
            unsent[id].is_erased,
            not unsent[id].concerns.flags,
            not unsent[id].has_never_event,
            id,
        ),
    )


@action
def send_suspects(*, run: Run, by: Member, heavy: int = HEAVY_PENALTY, most: int | None = None) -> int:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    wanted = set(to_send(run, heavy)[:most])
    cases = {id: case for id, case in run.answers.values_list("id", "case") if id in wanted}
    lock_cases(cases.values())
    rubrics = dict(run.edition.entries.values_list("case", "rubric"))
    # Again, since a clinician's flag may have sent one of them before its case was locked.
    due = {id: rubrics[cases[id]] for id in to_send(run, heavy) if id in wanted}
    _refer(due, by.project_id, by)
    return len(due)
