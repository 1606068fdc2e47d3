"""Actions that open an audit with a seeded draw, extend it, and close it."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.audits import sample_size, sampling
from benchmark.audits.design import SUMMARIES, Row
from benchmark.audits.strata import SampleError
from benchmark.bundles import format as bundle_format
from reviewer.audits.grades import sources
from reviewer.audits.models import Audit, Counted, Frame, Grading, Look, Selection, Stratum, Wave
from reviewer.audits.sampling import slots as audit_slots
from reviewer.audits.sampling.choices import DEFAULTS, Choices
from reviewer.audits.sampling.pace import pace_of
from reviewer.audits.sampling.population import Population, answers_asked_for
from reviewer.audits.sampling.workload import Workload, size_within
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.runs.models import Answer, Judge, Run
from reviewer.runs.names import checked_name
from reviewer.runs.reports.answer_detail import with_other_prompts
from reviewer.work.assignments import leases
from reviewer.work.models import Ending

FROZEN = EventType("audit.frozen", gettext_lazy("Audit's design frozen"))
DRAWN = EventType("audit.drawn", gettext_lazy("Audit sample drawn"))
PICKED = EventType("audit.picked", gettext_lazy("Answer picked by hand for review"))
CLOSED = EventType("audit.closed", gettext_lazy("Audit closed"))
LOOKED = EventType("audit.looked", gettext_lazy("Audit's findings first seen since its latest draw"))


@dataclass(frozen=True)
class Drawn:
    """`sampled` counts answers, or in a paired audit pairs."""

    audit: Audit
    sampled: int
    notices: list[str]


@dataclass(frozen=True)
class Designed:
    """An audit with its frame, and its strata. None of them is saved."""

    audit: Audit
    strata: Sequence[Stratum]


def design_audit(
    project: Project, name: str, run: Run, judges: Sequence[Judge], choices: Choices
) -> Designed:
    """It only reads."""
    name = checked_name(name)
    if Audit.objects.filter(project=project, name=name).exists():
        message = _("There is already an audit “%(name)s”. A draw is never replaced: choose another name.")
        raise Refused(message % {"name": name})
    population = Population(run, list(dict.fromkeys(judges)), choices, choices.seed or secrets.token_hex(8))
    frame = population.frame
    audit = Audit(project=project, name=name, number=Audit.objects.filter(project=project).count() + 1)
    strata = [
        Stratum(
            project=project,
            audit=audit,
            position=position,
            name=s.name,
            size=len(rows),
            priority=str(s.priority),
            rows=rows,
        )
        for position, (s, rows) in enumerate(zip(frame.strata, frame.ordered, strict=True), 1)
    ]
    audit.frame = Frame(
        project=project,
        run=run,
        baseline=choices.baseline,
        edition_id=population.runs[0].edition_id,
        terms=frame.design.as_json(),
        summaries=SUMMARIES.dump_python(frame.summaries(), mode="json"),
        seed_was_chosen=bool(choices.seed),
        unscored=population.unscored,
        other_prompts=sum(map(with_other_prompts, population.runs)),
        hash=frame.hash,
    )
    return Designed(audit, strata)


def add_design(changes: Changes, designed: Designed, by: Member) -> None:
    audit, frame = designed.audit, designed.audit.frame
    changes.insert([audit, *designed.strata, frame])
    changes.log(
        FROZEN,
        by,
        audit.id,
        number=audit.number,
        runs=frame.design.runs,
        frame=frame.hash,
        seed_was_chosen=frame.seed_was_chosen,
        unscored=frame.unscored,
        asked_for=answers_asked_for(frame.run),
    )


def draw_audit(
    *,
    name: str,
    run: Run,
    judges: Sequence[Judge],
    size: int | None,
    by: Member,
    choices: Choices | None = None,
    minutes: float | None = None,
) -> Drawn:
    """Freeze the design, draw the sample and offer it for regrading.

    With no `size`, it is as large as clinicians can grade in so many `minutes`, or else every answer.
    """

    def plan(changes: Changes, by: Member) -> Drawn:
        require(by, Role.AUDITOR, on=run)
        designed = design_audit(by.project, name, run, judges, choices or DEFAULTS)
        wanted = size_for(designed, minutes, by) if size is None else size
        add_design(changes, designed, by)
        return add_wave(changes, designed.audit, designed.strata, wanted, by)

    return plan_then_store(by, plan)


def size_for(designed: Designed, minutes: float | None, by: Member) -> int:
    strata = designed.strata
    if minutes is None:
        return _drawable(strata)
    each = pace_of(by.project, _runs_of(designed.audit)).minutes
    return size_within(_workload(designed.audit, strata), minutes, each)


def _runs_of(audit: Audit) -> list[Run]:
    return [run for run in (audit.frame.run, audit.frame.baseline) if run]


def _drawable(strata: Iterable[Stratum]) -> int:
    return sum(stratum.size for stratum in strata if stratum.name != sampling.UNCHANGED)


def _planned(strata: Sequence[Stratum]) -> list[sampling.Stratum]:
    return [sampling.Stratum(s.name, Fraction(s.priority), s.rows) for s in strata]


def workload_of(audit: Audit) -> Workload:
    """Of the gradings that it does not have yet, whether or not they have been asked for."""
    return _workload(audit, list(audit.strata.all()))


def _workload(audit: Audit, strata: Sequence[Stratum]) -> Workload:
    return Workload(audit.frame.design, _planned(strata), [stratum.rows for stratum in strata])


def lock_open(audit: Audit, by: Member) -> Audit:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    audit = Audit.objects.get(id=audit.id)
    if audit.closed_at:
        raise Refused(_("The audit is closed."))
    return audit


@action
def top_up(*, audit: Audit, size: int, by: Member) -> Drawn:
    """Extend each stratum's prefix to `size` answers in all, in the shares that were planned at the start.

    Asking for the total that it has already changes nothing, even once it is closed, so a retry is safe.
    """
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    sampled = audit.drawn.filter(side=0).count()
    available = _drawable(audit.strata.defer("rows"))
    if min(size, available) == sampled:
        return Drawn(audit, 0, [_drawn_already(sampled, available)])
    audit = lock_open(audit, by)
    if not audit.frame.design.is_sample:
        raise Refused(_("These answers were not drawn here, so there is no draw to extend."))
    if size < sampled:
        raise Refused(_drawn_already(sampled, available))
    drawn = add_wave(changes := Changes(), audit, list(audit.strata.all()), size, by)
    changes.store()
    return drawn


def _drawn_already(sampled: int, available: int) -> str:
    message = _(
        "%(n)d of the run's %(all)d answers are drawn already. Give a larger total, if there are more."
    )
    return message % {"n": sampled, "all": available}


def selections_of(stratum: Stratum, position: int, row: Row) -> list[Selection]:
    """One for each run. They are not saved."""
    ids = {"project_id": stratum.project_id, "audit_id": stratum.audit_id, "stratum_id": stratum.id}
    ids |= {"case_id": UUID(row["case"]), "rubric_id": UUID(row["rubric"])}
    return [
        Selection(position=position, side=side, answer_id=UUID(answer["id"]), row=row, **ids)
        for side, answer in enumerate(row["answers"])
    ]


def add_wave(changes: Changes, audit: Audit, strata: Sequence[Stratum], size: int, by: Member) -> Drawn:
    """The result has its notices once the changes are stored."""
    design, last = audit.frame.design, audit.waves.last()
    planned = _planned(strata)
    try:
        counts = sampling.allocate(planned, size, design.allocation)
    except SampleError as error:
        raise Refused(str(error)) from None
    before = [row["sampled"] for row in last.counts] if last else [0] * len(strata)
    sizes = [
        {"stratum": s.name, "size": s.size, "sampled": n, "probability": n / s.size}
        for s, n in zip(strata, counts, strict=True)
    ]
    number = last.number + 1 if last else 1
    changes.insert([Wave(project_id=audit.project_id, audit=audit, number=number, counts=sizes, drawn_by=by)])
    new = [
        selection
        for stratum, had, count in zip(strata, before, counts, strict=True)
        for position, row in enumerate(stratum.rows[had:count], had + 1)
        for selection in selections_of(stratum, position, row)
    ]
    # A longer prefix has more answers that several clinicians grade, and some of those were drawn earlier.
    spans = {s.id: pair for s, *pair in zip(strata, before, counts, strict=True)}
    wanted = {
        selection: range(
            *(design.graders_for(selection.position, n) for n in spans[UUID(str(selection.stratum_id))])
        )
        for selection in [*audit.drawn.defer("row"), *new]
    }
    changes.insert(new)
    drawn = Drawn(audit, sum(counts) - sum(before), [])

    def offer() -> None:
        reused = audit_slots.offer(audit, {selection: turns for selection, turns in wanted.items() if turns})
        drawn.notices.extend(_notices(audit.frame, planned, counts, size, reused))

    changes.then(offer)
    changes.log(DRAWN, by, audit.id, number=audit.number, wave=number, counts=counts)
    return drawn


def _notices(
    frame: Frame, strata: Sequence[sampling.Stratum], counts: Sequence[int], size: int, reused: int
) -> list[str]:
    sampled, notices = sum(counts), []
    if strata[-1].is_known:
        counts = counts[:-1]
        message = _("Pairs with the same words in both runs, which need no grading: %(n)d.")
        notices.append(message % {"n": len(strata[-1].units)})
    if size > sampled:
        message = (
            _("Only %(n)d pairs changed, so all of them were drawn.")
            if strata[-1].is_known
            else _("The run has only %(n)d scored answers, so all of them were drawn.")
        )
        notices.append(message % {"n": sampled})
    if sampled < sampling.ADVISED_PER_STRATUM * len(counts):
        message = _(
            "This is fewer than %(advised)d answers for each of the %(strata)d sampling groups, so intervals"
            " will be wide."
        )
        notices.append(message % {"advised": sampling.ADVISED_PER_STRATUM, "strata": len(counts)})
    if sampled < (fewest := sample_size.smallest_with_an_interval(strata)):
        message = (
            _("With fewer than %(n)d pairs, the audit describes them and gives no interval.")
            if frame.baseline_id
            else _("With fewer than %(n)d answers, the audit describes them and gives no interval.")
        )
        notices.append(message % {"n": fewest})
    if frame.unscored:
        message = (
            _(
                "Answers that could not be drawn, since the other run has no scored answer on the same"
                " rubric to pair them with: %(n)d."
            )
            if frame.baseline_id
            else _("Unscored answers, which could not be drawn: %(n)d.")
        )
        notices.append(message % {"n": frame.unscored})
    if reused:
        notices.append(_("Blind grades from earlier audits that count here too: %(n)d.") % {"n": reused})
    return notices


def picked(audit: Audit, answer: Answer, rubric: UUID) -> Selection:
    """It is not saved."""
    side = audit.frame.design.runs.index(str(answer.run_id))
    return Selection(
        project_id=audit.project_id,
        audit=audit,
        answer=answer,
        case_id=answer.case_id,
        rubric_id=rubric,
        side=side,
    )


@action
def pick(*, audit: Audit, answer: Answer, by: Member) -> Selection:
    """Have a clinician grade one more answer, which looks to them like any other and enters no estimate."""
    audit = lock_open(audit, by)
    if str(answer.run_id) not in audit.frame.design.runs:
        raise NotPermitted
    if known := audit.selections.filter(answer=answer).first():
        return known
    selection = picked(audit, answer, answer.run.edition.entries.get(case=answer.case_id).rubric_id)
    selection.save(force_insert=True)
    audit_slots.offer(audit, {selection: range(1)})
    PICKED.log(by, selection.id, audit=audit.id)
    return selection


def counted(audit: Audit) -> QuerySet[Grading]:
    """With those that were later corrected, oldest first."""
    ids = Counted.objects.filter(selection__audit=audit).values("grading")
    return Grading.objects.filter(id__in=ids).order_by("submitted_at", "id")


def kept_gradings(audit: Audit) -> dict[str, list[str]]:
    """Each grading that counts for another answer than it was made of, with all that it counts for."""
    rows = Counted.objects.filter(selection__audit=audit, selection__stratum__isnull=False)
    kept = rows.exclude(grading__answer=F("selection__answer")).values("grading")
    found = defaultdict(list)
    for grading, answer in rows.filter(grading__in=kept).values_list("grading", "selection__answer"):
        found[str(grading)].append(str(answer))
    return {grading: sorted(answers) for grading, answers in found.items()}


def counted_seal(audit: Audit) -> str:
    ids = [str(id) for id in counted(audit).values_list("id", flat=True)]
    return bundle_format.counted_seal(ids, kept_gradings(audit))


@action
def close_audit(*, audit: Audit, by: Member) -> None:
    """Withdraw its open work. Its grades are then fixed."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    slots = sources.slots_of(audit)
    lock_cases([*audit.selections.values_list("case", flat=True), *slots.values_list("case", flat=True)])
    if Audit.objects.filter(id=audit.id, closed_at=None).update(closed_at=timezone.now()):
        leases.cancel(slots, Ending.NOT_NEEDED, by=by)
        CLOSED.log(by, audit.id, number=audit.number, counted=counted_seal(audit))


def record_look(*, audit: Audit, by: Member) -> None:
    """Once for each person and wave, while the audit is open and has a grade to look at."""
    wave = audit.waves.last()
    if (
        wave
        and not (audit.closed_at or wave.looks.filter(member=by).exists())
        and Counted.objects.filter(selection__audit=audit).exists()
    ):
        _look(wave, by)


@action
def _look(wave: Wave, by: Member) -> None:
    if Look.objects.get_or_create(project_id=wave.project_id, wave=wave, member=by)[1]:
        LOOKED.log(by, wave.audit_id, wave=wave.number)
