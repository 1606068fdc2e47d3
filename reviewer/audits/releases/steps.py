"""What a release is made like and compared with, and which of its model calls are still due."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from benchmark.providers.calls import Settings
from reviewer.audits.models import Gate, Release
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.runs import definitions
from reviewer.runs.execution.judging import Judging
from reviewer.runs.models import Endpoint, Judge, Operation, Run

USUAL_SAMPLES = 4


def _candidates(gate: Gate) -> QuerySet[Run]:
    return Run.objects.next_answers().filter(project=gate.project_id, reference="")


def baseline_of(gate: Gate, run_name: str) -> Run | None:
    """The gate's own, or else the release before this one, or the run before it. It may not exist yet."""
    others = _candidates(gate).exclude(name=run_name)
    if gate.policy.baseline:
        return (
            Run.objects.next_answers()
            .filter(project=gate.project_id, name=gate.policy.baseline)
            .exclude(name=run_name)
            .first()
        )
    if own := _candidates(gate).filter(name=run_name).first():
        others = others.filter(created_at__lt=own.created_at)
    others = others.filter(id__in=others.filter(answers__isnull=False).values("id")).order_by("created_at")
    return others.filter(releases__gate=gate).last() or others.filter(judges__isnull=False).last()


@dataclass(frozen=True)
class Pattern:
    """How many answers a release gives, and to which cases, so that each has a partner in the baseline."""

    samples: int = USUAL_SAMPLES
    cases: list[UUID] | None = None


def pattern_for(gate: Gate, run_name: str) -> Pattern:
    like = _candidates(gate).filter(name=run_name).first() or baseline_of(gate, run_name)
    if like is None:
        return Pattern()
    if "samples" not in like.plan:
        most = like.answers.aggregate(most=Max("number", default=USUAL_SAMPLES))["most"]
        return Pattern(min(most, definitions.MAX_SAMPLES))
    return Pattern(like.plan["samples"], list(map(UUID, like.plan["cases"])) or None)


def judge_name_for(gate: Gate, run_name: str, asked: str = "") -> str:
    """The gate's. If it names none: the one asked for, the one used before, or the latest to be called."""
    if gate.policy.judge and asked not in ("", gate.policy.judge):
        raise Refused(
            _("This gate's judge is “%(name)s”, and no other counts.") % {"name": gate.policy.judge}
        )
    if name := gate.policy.judge or asked:
        return name
    if before := gate.releases.filter(run__name=run_name).exclude(judge=None).first():
        return before.judge.name if before.judge else ""
    calls = Operation.objects.filter(
        run__in=_candidates(gate), judge__isnull=False, only_answers__isnull=True
    )
    imported = Judge.objects.filter(project=gate.project_id, runs__name=run_name)
    latest = calls.order_by("created_at").values_list("judge__name", flat=True).last()
    return latest or imported.values_list("name", flat=True).first() or ""


def called_for(judge: Judge) -> list[Judge]:
    """The judges whose models are called: itself, or a panel's members. An imported one has no model."""
    members = Judge.objects.filter(id__in=judge.panel) if judge.panel else [judge]
    return [member for member in members if member.prompt_id]


def last_endpoint(judge: Judge) -> Endpoint | None:
    if (last := definitions.last_endpoint(judge)) is None or last.name:
        return last
    # An administrator may since have given a name to the address that a command used.
    return Endpoint.objects.filter(provider=last.provider, base_url=last.base_url).order_by("name").last()


def endpoint_for(judge: Judge, name: str, by: Member) -> Endpoint:
    """The named one, or else the one at which the judge was last called."""
    found = Endpoint.objects.filter(name=name).first() if name else last_endpoint(judge)
    if found is None or not (found.name or by.is_operator):
        message = _(
            "Choose an endpoint for the judge “%(name)s”. It was last called at one that is not offered here."
        )
        raise Refused(message % {"name": judge.name})
    return found


def check_judge(name: str, run_name: str, endpoint: str, by: Member) -> Judge | None:
    """Before anything is generated or paid for."""
    if not name:
        return None
    judge = Judge.objects.filter(project=by.project_id, name=name).first()
    if judge is None:
        raise Refused(
            _("There is no judge “%(name)s” yet. Run it on any run first, which defines it.") % {"name": name}
        )
    members = called_for(judge)
    if len(members) < max(1, len(judge.panel)) and not judge.runs.filter(name=run_name).exists():
        message = _(
            "The verdicts of “%(name)s” were loaded from a file, so it cannot be called. Load its results"
            " for this run first."
        )
        raise Refused(message % {"name": name})
    for member in members:
        if not is_judged(Run.objects.filter(project=by.project_id, name=run_name).first(), member):
            endpoint_for(member, endpoint, by)
    return judge


def is_judged(run: Run | None, judge: Judge) -> bool:
    """Whether it has been through the whole run. A judge with no calls brought its verdicts in a file."""
    if run is None or not run.judges.filter(id=judge.id).exists():
        return False
    calls = run.operations.filter(judge=judge).first()
    return calls is None or (calls.state == Operation.State.DONE and calls.only_answers is None)


def generation_of(run: Run) -> Operation | None:
    return run.operations.filter(purpose=Operation.ANSWERS).first()


def _judgings(release: Release) -> list[tuple[Run, Judge]]:
    """The run's, and then the baseline's, which the comparison needs."""
    baseline = baseline_of(release.gate, release.run.name)
    runs = [run for run in (release.run, baseline) if run and not run.is_erased and run.answers.exists()]
    judges = called_for(release.judge) if release.judge else []
    return [(run, judge) for run in runs for judge in judges]


def judgings_due(release: Release) -> list[tuple[Run, Judge]]:
    return [(run, judge) for run, judge in _judgings(release) if not is_judged(run, judge)]


def reopen_judgings(release: Release) -> None:
    """Inside an action. Since a judge finished, answers may have come late, or a run moved to new rubrics."""
    for run, judge in _judgings(release):
        done = run.operations.filter(judge=judge, state=Operation.State.DONE, only_answers__isnull=True)
        if (operation := done.first()) and Judging(operation).has_pending():
            done.update(state=Operation.State.READY)


def plan_judging(run: Run, judge: Judge, terms: definitions.Terms, by: Member) -> Operation:
    """With the judge's own model, settings and prompt."""
    return definitions.plan_judging(
        run=run, name=judge.name, settings=Settings(**judge.settings), terms=terms, by=by
    )
