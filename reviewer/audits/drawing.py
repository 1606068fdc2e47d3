"""Actions that open an audit with a seeded draw, and close it."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark import sampling
from benchmark.audit import MINIMUM_GRADED
from benchmark.digests import digest
from benchmark.sampling import Allocation
from benchmark.scoring import Scoring
from reviewer.audits import grading
from reviewer.audits.framing import Population
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted, Frame, Grading, Look, Selection, Stratum, Wave
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.runs.models import Judge, Run
from reviewer.runs.naming import checked_name
from reviewer.runs.reading import with_other_prompts
from reviewer.work import leases
from reviewer.work.models import Ending, Slot

DRAWN = EventType("audit.drawn", gettext_lazy("Audit sample drawn"))
CLOSED = EventType("audit.closed", gettext_lazy("Audit closed"))
LOOKED = EventType("audit.looked", gettext_lazy("Audit's findings first seen in this wave"))
MAX_SEED = 200


@dataclass(frozen=True)
class Drawn:
    audit: Audit
    sampled: int
    notices: list[str]


@action
def draw_audit(
    *,
    name: str,
    run: Run,
    judges: Sequence[Judge],
    size: int,
    by: Member,
    seed: str = "",
    double: Fraction = Fraction(0),
    allocation: Allocation = Allocation.REVIEW,
) -> Drawn:
    """Freeze the frame, draw the sample and offer it for regrading. `double` is graded by two clinicians."""
    project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    name, judges, scoring = checked_name(name), list(dict.fromkeys(judges)), Scoring(project.scoring)
    _check(name, run, judges, seed, double)
    used_seed = seed or secrets.token_hex(8)
    population = Population(Run.objects.get(id=run.id), judges, scoring, used_seed)
    audit = Audit.objects.create(
        project=project, name=name, number=Audit.objects.filter(project=project).count() + 1
    )
    strata = Stratum.objects.bulk_create(
        Stratum(
            project=project, audit=audit, position=position, name=stratum.name, size=len(units), units=units
        )
        for position, (stratum, units) in enumerate(
            zip(population.strata, population.frozen(), strict=True), 1
        )
    )
    counts = _allocate(strata, size, allocation)
    design = {
        "judges": [str(judge.id) for judge in judges],
        "scoring": scoring,
        "seed": used_seed,
        "allocation": allocation,
        "double": str(double),
    }
    Frame.objects.create(
        project=project,
        audit=audit,
        run=run,
        edition_id=population.run.edition_id,
        seed_was_chosen=bool(seed),
        cases=len(population.scales),
        unscored=population.unscored,
        other_prompts=with_other_prompts(population.run),
        judge_mean=population.judge_mean,
        slices=population.slices,
        hash=digest([design, [[stratum.name, stratum.units] for stratum in strata]]),
        **design,
    )
    return _draw_wave(audit, strata, counts, size, by)


@action
def top_up(*, audit: Audit, size: int, by: Member) -> Drawn:
    """Extend each stratum's prefix to `size` answers in all, in the shares that were planned at the start."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    audit = Audit.objects.get(id=audit.id)
    if audit.closed_at:
        raise Refused(_("The audit is closed."))
    strata, sampled = list(audit.strata.all()), audit.selections.count()
    if min(size, sum(stratum.size for stratum in strata)) <= sampled:
        message = _(
            "%(n)d of the run's %(all)d answers are drawn already. Give a larger total, if there are more."
        )
        raise Refused(message % {"n": sampled, "all": sum(stratum.size for stratum in strata)})
    return _draw_wave(audit, strata, _allocate(strata, size, Allocation(audit.frame.allocation)), size, by)


def _allocate(strata: Sequence[Stratum], size: int, allocation: Allocation) -> list[int]:
    planned = [
        sampling.Stratum(
            s.name, sum((sampling.PRIORITIES[part] for part in s.name.split("+")), Fraction(0)), s.units
        )
        for s in strata
    ]
    try:
        return sampling.allocate(planned, size, allocation)
    except sampling.SampleError as error:
        raise Refused(str(error)) from None


def _graders(position: int, sampled: int, double: Fraction) -> int:
    return 0 if position > sampled else 2 if position <= sampling.multiply_graded(sampled, double) else 1


def _draw_wave(
    audit: Audit, strata: Sequence[Stratum], counts: Sequence[int], size: int, by: Member
) -> Drawn:
    frame, last = audit.frame, audit.waves.last()
    before = [row["sampled"] for row in last.counts] if last else [0] * len(strata)
    sizes = [
        {"stratum": s.name, "size": s.size, "sampled": n, "probability": n / s.size}
        for s, n in zip(strata, counts, strict=True)
    ]
    wave = Wave.objects.create(
        project_id=audit.project_id,
        audit=audit,
        number=last.number + 1 if last else 1,
        counts=sizes,
        drawn_by=by,
    )
    Selection.objects.bulk_create(
        Selection(
            project_id=audit.project_id,
            audit=audit,
            wave=wave,
            stratum=stratum,
            position=position,
            scale=unit["scale"],
            attributes=unit["attributes"],
            **{f"{name}_id": unit[name] for name in ("answer", "case", "rubric")},
        )
        for stratum, had, count in zip(strata, before, counts, strict=True)
        for position, unit in enumerate(stratum.units[had:count], had + 1)
    )
    # A longer prefix has more answers that are graded twice, and some of those were drawn earlier.
    spans, double = (
        {s.id: pair for s, *pair in zip(strata, before, counts, strict=True)},
        Fraction(frame.double),
    )
    wanted = {}
    for selection in audit.selections.all():
        had, needs = (
            _graders(selection.position, sampled, double) for sampled in spans[selection.stratum_id]
        )
        wanted[selection] = needs - had
    reused = _offer(audit, {selection: more for selection, more in wanted.items() if more})
    DRAWN.log(
        by,
        audit.id,
        content=sizes,
        number=audit.number,
        wave=wave.number,
        frame=frame.hash,
        sampled=sum(counts),
    )
    return Drawn(audit, sum(counts) - sum(before), _notices(frame, strata, counts, size, reused))


def _check(name: str, run: Run, judges: Sequence[Judge], seed: str, double: Fraction) -> None:
    if any(judge.project_id != run.project_id for judge in judges):
        raise NotPermitted
    if not judges:
        raise Refused(_("Choose at least one judge."))
    if idle := [judge.name for judge in judges if not run.judges.filter(id=judge.id).exists()]:
        raise Refused(
            _("The judge “%(judge)s” has not judged the run “%(run)s”.") % {"judge": idle[0], "run": run.name}
        )
    if Audit.objects.filter(project=run.project_id, name=name).exists():
        raise Refused(
            _("There is already an audit “%(name)s”. A draw is never replaced: choose another name.")
            % {"name": name}
        )
    if not 0 <= double <= 1:
        raise Refused(_("The share that is graded twice must be between 0 and 1."))
    if len(seed) > MAX_SEED or not seed.isprintable():
        raise Refused(_("A seed is one line of at most %(limit)d visible characters.") % {"limit": MAX_SEED})


def _offer(audit: Audit, selections: Mapping[Selection, int]) -> int:
    """Ask for so many more gradings of each, less any from other audits. Returns how many those are."""
    cases = lock_cases(selection.case_id for selection in selections)
    likeness = dict(audit.selections.values_list("answer", "answer__likeness"))
    earlier = defaultdict(list)
    standing = Grading.objects.filter(answer__in=audit.selections.values("answer"), successor=None)
    for found in standing.select_related("selection").order_by("submitted_at"):
        earlier[found.answer_id].append(found)
    counted, slots = [], []
    already = set(Counted.objects.filter(selection__audit=audit).values_list("grading", flat=True))
    for selection, more in selections.items():
        usable = [
            g for g in earlier[selection.answer_id] if g.id not in already and grading.covers(g, selection)
        ][:more]
        counted += [
            Counted(project_id=audit.project_id, selection=selection, grading=found) for found in usable
        ]
        slots += [
            leases.new_slot(
                REGRADE,
                cases[selection.case_id],
                selection.id,
                group=selection.answer_id,
                sight=likeness[selection.answer_id],
                spread=str(selection.stratum_id),
                order=secrets.randbits(62),
            )
            for _ in range(more - len(usable))
        ]
    leases.offer(slots)
    return len(Counted.objects.bulk_create(counted))


def _notices(
    frame: Frame, strata: Sequence[Stratum], counts: Sequence[int], size: int, reused: int
) -> list[str]:
    sampled, notices = sum(counts), []
    if size > sampled:
        notices.append(
            _("The run has only %(n)d scored answers, so all of them were drawn.") % {"n": sampled}
        )
    if sampled < sampling.ADVISED_PER_STRATUM * len(strata):
        message = _(
            "This is fewer than %(advised)d answers for each of the %(strata)d strata, so intervals will be"
            " wide."
        )
        notices.append(message % {"advised": sampling.ADVISED_PER_STRATUM, "strata": len(strata)})
    if sampled < MINIMUM_GRADED:
        notices.append(
            _("With fewer than %(n)d answers, the audit describes them and gives no interval.")
            % {"n": MINIMUM_GRADED}
        )
    if frame.unscored:
        notices.append(_("Unscored answers, which could not be drawn: %(n)d.") % {"n": frame.unscored})
    if reused:
        notices.append(_("Blind grades from earlier audits that count here too: %(n)d.") % {"n": reused})
    return notices


@action
def close_audit(*, audit: Audit, by: Member) -> None:
    """Withdraw its open work. Its grades are then fixed."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    lock_cases(audit.selections.values_list("case", flat=True))
    if Audit.objects.filter(id=audit.id, closed_at=None).update(closed_at=timezone.now()):
        leases.cancel(
            Slot.objects.filter(subject__in=audit.selections.values("id")), Ending.NOT_NEEDED, by=by
        )
        counted = (
            Counted.objects.filter(selection__audit=audit).order_by("id").values_list("grading", flat=True)
        )
        CLOSED.log(by, audit.id, content=list(counted), number=audit.number)


def record_look(*, audit: Audit, by: Member) -> None:
    """Once for each person and wave, while the audit is open and has a grade to look at."""
    wave = audit.waves.latest("number")
    if (
        not (audit.closed_at or wave.looks.filter(member=by).exists())
        and Counted.objects.filter(selection__audit=audit).exists()
    ):
        _look(wave, by)


@action
def _look(wave: Wave, by: Member) -> None:
    if Look.objects.get_or_create(project_id=wave.project_id, wave=wave, member=by)[1]:
        LOOKED.log(by, wave.audit_id, wave=wave.number)
