"""Keeping a packed copy of each judged run, for the leaderboard and the trend (see `reports.packed`)."""

from django.db.models import Exists, OuterRef

from reviewer.celery import app
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.events import action
from reviewer.projects.models import Project
from reviewer.runs.models import Judge, Operation, PackedRun, Run, Verdict
from reviewer.runs.reports import packed
from reviewer.runs.reports.scores import scored_answers
from reviewer.work.jobs import stopping

RUNS_AT_ONCE = 10  # so that the tasks which wait behind this one are soon reached


@app.task(name="pack_runs")
def pack_runs() -> None:
    """Beat starts it as often as the sweep."""
    judges = Judge.objects.filter(project__marked_for_erasure=False)
    due = [(run, judge) for judge in judges for run in _without_a_copy(judge)]
    for run, judge in due[:RUNS_AT_ONCE]:
        if stopping.is_set():
            return
        pack(run, judge)
    if len(due) > RUNS_AT_ONCE:
        pack_runs.delay()


def _without_a_copy(judge: Judge) -> list[Run]:
    """Not those with calls under way, whose copy would not hold for long."""
    running = Operation.objects.filter(run=OuterRef("id"), state=Operation.State.RUNNING)
    verdicts = Verdict.objects.filter(judge=judge, answer__run=OuterRef("id"))
    runs = list(Run.objects.next_answers().filter(Exists(verdicts), ~Exists(running), judges=judge))
    copies = list(PackedRun.objects.filter(run__in=runs, judge=judge).defer("content"))
    held = {copy.run_id for copy in packed.that_hold(copies, runs, judge, packed.answer_counts(runs))}
    return [run for run in runs if run.id not in held]


def pack(run: Run, judge: Judge) -> None:
    with one_moment():  # or a verdict that arrived meanwhile could be counted, and not copied
        answers = scored_answers(run, [judge])
        unscored = [answer.id.hex for answer in answers if not answer.by_judge[0].is_scored]
        verdicts = packed.verdict_counts(unscored, judge).total()
    copy = PackedRun(
        project_id=run.project_id,
        run=run,
        judge=judge,
        edition_id=run.edition_id,
        answers=len(answers),
        unscored=unscored,
        verdicts_on_unscored=verdicts,
        content=packed.packed(answers),
    )
    _store(copy)


@action
def _store(copy: PackedRun) -> None:
    """With the project locked, since it may be erased meanwhile."""
    if Project.objects.select_for_update(no_key=True).filter(id=copy.project_id).first():
        PackedRun.objects.filter(run=copy.run, judge=copy.judge).delete()
        copy.save()
