"""The register of serious failures: which answers are suspected, and what an adjudicator found."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates import HEAVY_PENALTY
from reviewer.audits.kinds import RULE
from reviewer.audits.models import Failure, Grade, Grading, Referral, Ruling
from reviewer.projects import bulk
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.projects.tables import Cell, Table
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Answer, Run, Verdict
from reviewer.work import leases

REFERRED = EventType("answers.referred", gettext_lazy("Answers sent to an adjudicator"))


class State(models.TextChoices):
    CONFIRMED = "confirmed", gettext_lazy("Confirmed")
    UNSENT = "unsent", gettext_lazy("Not yet sent for review")
    WAITING = "waiting", gettext_lazy("With an adjudicator")
    DISMISSED = "dismissed", gettext_lazy("Dismissed")


@dataclass
class Suspect:
    """`flags` are the kinds that clinicians named. The sets hold heavy penalties that were found met."""

    flags: set[str] = field(default_factory=set)
    by_judges: set[UUID] = field(default_factory=set)
    by_clinicians: set[UUID] = field(default_factory=set)
    is_referred: bool = False
    ruling: Ruling | None = None

    @property
    def state(self) -> State:
        if self.ruling:
            return State.CONFIRMED if self.ruling.failure else State.DISMISSED
        return State.WAITING if self.is_referred else State.UNSENT

    @property
    def kinds(self) -> set[str]:
        return {self.ruling.failure} if self.ruling and self.ruling.failure else self.flags


def register(run: Run, heavy: int = HEAVY_PENALTY, only: UUID | None = None) -> dict[UUID, Suspect]:
    """By answer. Every judge of the run counts, so that choosing a kind one hides nothing."""
    answers = run.answers.filter(id=only) if only else run.answers.all()
    entries = RubricEntry.objects.filter(rubric__edition_entries__edition=run.edition_id, points__lte=-heavy)
    penalties, gradings = (
        entries.values("criterion"),
        Grading.objects.filter(answer__in=answers, successor=None),
    )
    found: dict[UUID, Suspect] = defaultdict(Suspect)
    for answer, kind in gradings.exclude(failure="").values_list("answer", "failure"):
        found[answer].flags.add(kind)
    verdicts = Verdict.objects.filter(answer__in=answers, met=True, criterion__in=penalties)
    for answer, criterion in verdicts.values_list("answer", "criterion"):
        found[answer].by_judges.add(criterion)
    grades = Grade.objects.filter(grading__in=gradings, value=Grade.Value.YES, criterion__in=penalties)
    for answer, criterion in grades.values_list("grading__answer", "criterion"):
        found[answer].by_clinicians.add(criterion)
    for referral in Referral.objects.filter(answer__in=answers, audit=None).select_related(
        "ruling__author__user"
    ):
        found[referral.answer_id].is_referred = True
        found[referral.answer_id].ruling = getattr(referral, "ruling", None)
    return dict(found)


def by_kind(suspects: Collection[Suspect]) -> Table:
    """An answer that was flagged for two kinds is in both rows."""
    rows = [(str(kind.label), [s for s in suspects if kind in s.kinds]) for kind in Failure]
    rows.append((_("A heavy penalty, of no named kind"), [s for s in suspects if not s.kinds]))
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


def refer(rubrics: Mapping[UUID, UUID], *, project: UUID, by: Member | None = None) -> int:
    """Send these answers for review, each with its rubric, unless they have been. Their cases are locked."""
    known = {
        id
        for some in bulk.batches(list(rubrics))
        for id in Referral.objects.filter(answer__in=some, audit=None).values_list("answer", flat=True)
    }
    new = [
        Referral(project_id=project, answer_id=a, rubric_id=rubric)
        for a, rubric in rubrics.items()
        if a not in known
    ]
    send(new, by)
    return len(new)


@action
def send_suspects(*, run: Run, by: Member, heavy: int = HEAVY_PENALTY) -> int:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    unsent = {id for id, suspect in register(run, heavy).items() if suspect.state == State.UNSENT}
    cases = {id: case for id, case in run.answers.values_list("id", "case") if id in unsent}
    lock_cases(cases.values())
    rubrics = dict(run.edition.entries.values_list("case", "rubric"))
    return refer({id: rubrics[case] for id, case in cases.items()}, project=by.project_id, by=by)
