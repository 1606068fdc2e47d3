"""Actions that begin a release's check, and take it up again."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.providers.calls import Settings
from reviewer.audits.gates.decisions import check_applies
from reviewer.audits.models import Gate, Release
from reviewer.audits.releases import job, steps
from reviewer.audits.sampling.workload import check_minutes
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs import definitions
from reviewer.runs.models import Judge, Operation, Run

BEGUN = EventType("release.begun", gettext_lazy("Release's check begun, or taken up again"))


@action
def record_release(
    *, gate: Gate, run: Run, judge: Judge | None, minutes: float | None, by: Member
) -> Release:
    """There is one for each gate and run. With no `minutes`, it keeps those that it has."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=gate)
    require(by, Role.AUDITOR, on=run)
    check_applies(gate, run)
    check_minutes(minutes or 0)
    release = Release.objects.filter(gate=gate, run=run).first() or Release(
        project_id=by.project_id, gate=gate, run=run
    )
    release.minutes = release.minutes if minutes is None else minutes
    release.judge, release.by, release.is_automatic, release.problem = judge, by, False, ""
    release.save()
    steps.reopen_judgings(release)
    BEGUN.log(by, release.id, gate=gate.id, run=run.id, minutes=release.minutes)
    return release


@action
def start_release(
    *,
    gate: Gate,
    run_name: str,
    by: Member,
    candidate: tuple[Settings, definitions.Terms] | None = None,
    minutes: float | None = None,
    judge_name: str = "",
    judge_endpoint: str = "",
) -> Release:
    """Have a worker take every step. Without a `candidate` to answer the cases, the run must exist already.

    Asked again, it resumes calls that have stopped, and spends any minutes that were added.
    """
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=gate)
    check_applies(gate)
    if not judge_endpoint and (before := gate.releases.filter(run__name=run_name).first()):
        judge_endpoint = before.judge_endpoint
    judge = steps.check_judge(steps.judge_name_for(gate, run_name, judge_name), run_name, judge_endpoint, by)
    run = Run.objects.filter(project=by.project_id, name=run_name).first()
    is_generating = run and run.operations.filter(judge=None, state=Operation.State.RUNNING).exists()
    if candidate and not is_generating:
        pattern, (settings, terms) = steps.pattern_for(gate, run_name), candidate
        run = definitions.plan_run(
            name=run_name, settings=settings, terms=terms, samples=pattern.samples, cases=pattern.cases, by=by
        ).run
    if run is None:
        raise Refused(
            _("There is no run “%(name)s”. Choose the chatbot or model that is to answer.")
            % {"name": run_name}
        )
    release = record_release(gate=gate, run=run, judge=judge, minutes=minutes, by=by)
    release.is_automatic, release.judge_endpoint = True, judge_endpoint
    release.save(update_fields=["is_automatic", "judge_endpoint"])
    if not job.start_next_calls(release, resume=True):
        job.ADVANCE.wake(release.project_id, release.id)
    return release
