"""Actions that open an audit with a seeded draw, and close it."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark import sampling
from benchmark.audit import MINIMUM_GRADED
from benchmark.digests import digest
from benchmark.sampling import Allocation, Unit
from benchmark.scoring import Scoring, answer_score
from reviewer.audits import grading
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted, Frame, Grading, Selection, Stratum, Wave
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import EMERGENT, Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.models import Rubric
from reviewer.runs.models import Judge, Run
from reviewer.runs.naming import checked_name
from reviewer.runs.reading import with_other_prompts
from reviewer.runs.scores import Scored, scored_answers
from reviewer.work import leases
from reviewer.work.models import Ending, Slot

DRAWN = EventType("audit.drawn", gettext_lazy("Audit sample drawn"))
CLOSED = EventType("audit.closed", gettext_lazy("Audit closed"))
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
    answers = scored_answers(Run.objects.get(id=run.id), judges)
    scored = {_unit(a, scoring): a for a in answers if all(judged.is_scored for judged in a.by_judge)}
    used_seed = seed or secrets.token_hex(8)
    strata = sampling.stratify(list(scored), used_seed)
    try:
        counts = sampling.allocate(strata, size, allocation)
    except sampling.SampleError as error:
        raise Refused(str(error)) from None

    audit = Audit.objects.create(
        project=project, name=name, number=Audit.objects.filter(project=project).count() + 1
    )
    rubrics = dict(Rubric.objects.filter(edition_entries__edition=run.edition_id).values_list("id", "digest"))
    stored = Stratum.objects.bulk_create(
        Stratum(
            project=project,
            audit=audit,
            position=position,
            name=stratum.name,
            size=len(stratum.units),
            units=[_frozen(scored[unit], rubrics[scored[unit].rubric]) for unit in stratum.units],
        )
        for position, stratum in enumerate(strata, 1)
    )
    scales = sampling.case_scales(list(scored), scoring)
    design = {
        "judges": [str(judge.id) for judge in judges],
        "scoring": scoring,
        "seed": used_seed,
        "allocation": allocation,
        "double": str(double),
    }
    frame = Frame.objects.create(
        project=project,
        audit=audit,
        run=run,
        edition_id=run.edition_id,
        seed_was_chosen=bool(seed),
        cases=len(scales),
        unscored=len(answers) - len(scored),
        other_prompts=with_other_prompts(run),
        judge_mean=float(sum(scales[unit.case_id] * unit.score for unit in scored) / len(scored)),
        hash=digest([design, [[stratum.name, stratum.units] for stratum in stored]]),
        **design,
    )
    sizes = [
        {"stratum": s.name, "size": s.size, "sampled": n, "probability": n / s.size}
        for s, n in zip(stored, counts, strict=True)
    ]
    wave = Wave.objects.create(project=project, audit=audit, number=1, counts=sizes, drawn_by=by)
    selections = Selection.objects.bulk_create(
        Selection(
            project=project,
            audit=audit,
            wave=wave,
            stratum=row,
            position=position,
            answer_id=scored[unit].id,
            case=scored[unit].case,
            rubric_id=scored[unit].rubric,
            scale=str(scales[unit.case_id]),
            graders=2 if position <= sampling.multiply_graded(count, double) else 1,
        )
        for stratum, row, count in zip(strata, stored, counts, strict=True)
        for position, unit in enumerate(stratum.units[:count], 1)
    )
    reused = _offer(audit, selections)
    DRAWN.log(by, audit.id, content=sizes, number=audit.number, frame=frame.hash, sampled=len(selections))
    return Drawn(audit, len(selections), _notices(frame, stored, counts, size, reused))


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


def _unit(answer: Scored, scoring: Scoring) -> Unit:
    scores = tuple(answer_score(j.points, [bool(met) for met in j.met], scoring) for j in answer.by_judge)
    return Unit(answer.case.key, answer.number, scores, answer.case.acuity == EMERGENT)


def _frozen(answer: Scored, rubric_digest: str) -> dict[str, Any]:
    return {
        "answer": str(answer.id),
        "case_id": answer.case.key,
        "answer_no": answer.number,
        "rubric": rubric_digest,
        "attributes": answer.case.attributes,
        "verdicts": [list(judged.met) for judged in answer.by_judge],
    }


def _offer(audit: Audit, selections: Sequence[Selection]) -> int:
    """Put each selection in the pool, less the gradings that it already has. Returns how many those are."""
    cases = lock_cases(selection.case_id for selection in selections)
    likeness = dict(audit.selections.values_list("answer", "answer__likeness"))
    earlier = defaultdict(list)
    standing = Grading.objects.filter(answer__in=audit.selections.values("answer"), successor=None)
    for found in standing.select_related("selection").order_by("submitted_at"):
        earlier[found.answer_id].append(found)
    counted, slots = [], []
    for selection in selections:
        usable = [g for g in earlier[selection.answer_id] if grading.covers(g, selection)][
            : selection.graders
        ]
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
            for _ in range(selection.graders - len(usable))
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
