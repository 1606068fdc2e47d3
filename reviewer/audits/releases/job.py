"""The worker's part in a release that was begun in the browser or through the API."""

from django.utils.translation import gettext as _

from reviewer.audits.models import Release
from reviewer.audits.releases import clinician_work, steps
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import action
from reviewer.projects.permissions import lock_project
from reviewer.runs import definitions
from reviewer.runs.execution import costs, ledger, operations
from reviewer.runs.models import Operation
from reviewer.work import jobs
from reviewer.work.models import Job


def unfinished_calls(release: Release) -> Operation | None:
    """Those that its next step waits for, if they have been planned."""
    generation = steps.generation_of(release.run)
    if generation and generation.state != Operation.State.DONE:
        return generation
    planned = (run.operations.filter(judge=judge).first() for run, judge in steps.judgings_due(release))
    return next((calls for calls in planned if calls and calls.state != Operation.State.DONE), None)


@action
def start_next_calls(release: Release, *, resume: bool = False) -> bool:
    """Returns whether any are still to finish. Those that were paused or stopped go on only to `resume`."""
    project = lock_project(release.project_id)
    calls, due = unfinished_calls(release), steps.judgings_due(release)
    if calls and (
        calls.state == Operation.State.RUNNING or not (resume or calls.state == Operation.State.READY)
    ):
        return True
    if due and (calls is None or calls.judge_id):
        run, judge = next((r, j) for r, j in due if calls is None or (r, j) == (calls.run, calls.judge))
        terms = definitions.Terms(steps.endpoint_for(judge, release.judge_endpoint, release.by))
        calls = steps.plan_judging(run, judge, terms, release.by)
    if calls is None:
        return False
    # As on an operation's own page, what is left of the project's budget is the cap.
    cap = costs.left_for(calls, project) if calls.max_cost is None else None
    operations.start(operation=calls, max_cost=cap, by=release.by)
    return True


def _advance(job: Job) -> None:
    release = (
        Release.objects.select_related("gate", "run__project", "judge", "by").filter(id=job.subject).first()
    )
    if release is None or not release.is_automatic:
        return
    try:
        if start_next_calls(release):
            return
        clinician_work.ask(release, release.by)
    except Refused as refusal:
        _end(job, str(refusal))
    except NotPermitted:
        _end(job, _("Whoever began it is no longer an auditor."))
    else:
        _end(job, "")


def _end(job: Job, problem: str) -> None:
    Release.objects.filter(id=job.subject).update(is_automatic=False, problem=problem)


ADVANCE = jobs.JobKind(
    "release", _advance, gave_up=lambda job: _end(job, _("The background work kept failing."))
)


def _wake_waiting(operation: Operation) -> None:
    """The calls may be a baseline's, so every release that waits looks again."""
    for id in Release.objects.filter(project=operation.project_id, is_automatic=True).values_list(
        "id", flat=True
    ):
        ADVANCE.wake(operation.project_id, id)


ledger.AFTER_ENDING["releases"] = _wake_waiting
