"""A judge is not asked again about an answer that it has judged, word for word, in another run."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from reviewer.projects.db import bulk
from reviewer.projects.long_actions import in_turns
from reviewer.projects.models import Event
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.execution.calls import insert_new
from reviewer.runs.execution.purposes import PAGE, STORED, verdict_key
from reviewer.runs.models import Answer, Operation, Shard, Verdict
from reviewer.runs.repeats import SAME, with_repeats

_COPIED = ("criterion_id", "points_shown", "met", "turn", "explanation")


def keep(shard: Shard) -> None:
    """Before the shard makes a call. Copy those verdicts to the answers that it is to judge."""
    operation = shard.operation
    if not (ids := _repeated(operation, shard.number, operation.shards.count())):
        return
    assert operation.run and operation.judge
    entries = RubricEntry.objects.filter(rubric__in=operation.run.edition.entries.values("rubric"))
    shown = operation.judge.shown
    asked = {(criterion, shown(points)) for criterion, points in entries.values_list("criterion", "points")}
    in_turns(ids, partial(_keep, operation, asked))


def not_to_ask(operation: Operation) -> set[tuple[str, str, int]]:
    """The `about` of each call that `keep` spares."""
    return {
        (copy.answer_id.hex, copy.criterion_id.hex, copy.points_shown)
        for page in bulk.batches(_repeated(operation), PAGE)
        for copy in _copies(operation, Answer.objects.filter(id__in=page))
    }


def _repeated(operation: Operation, shard: int = 0, shards: int = 1) -> list[UUID]:
    """The shard's answers whose words are in another of the judge's runs."""
    run, judge = operation.run, operation.judge
    if operation.purpose != Operation.VERDICTS or run is None or judge is None or run.is_erased:
        return []
    elsewhere = Answer.objects.filter(run__in=judge.runs.exclude(id=run.id), case=OuterRef("case"))
    repeated = run.answers.filter(Exists(elsewhere.filter(likeness=OuterRef("likeness"))))
    only = None if operation.only_answers is None else set(operation.only_answers)
    return [
        id
        for id, position in repeated.order_by("case").values_list("id", "case__position")
        if position % shards == shard and (only is None or str(id) in only)
    ]


def _keep(operation: Operation, asked: set[tuple[UUID, int]], answers: Sequence[UUID]) -> None:
    running = Operation.objects.filter(id=operation.id, state=Operation.State.RUNNING)
    if not running.select_for_update(no_key=True).values_list("id"):
        return
    kept: list[Verdict] = []
    for page in bulk.batches(answers, PAGE):
        copies = _copies(operation, Answer.objects.filter(id__in=page))
        wanted = [copy for copy in copies if (copy.criterion_id, copy.points_shown) in asked]
        kept += insert_new(wanted, "answer", "judge", "criterion", "points_shown")
    for some in bulk.batches([verdict_key(v.answer_id, v.criterion_id) for v in kept]):
        operation.misses.filter(key__in=some).delete()
    if stored := [[v.answer_id, v.criterion_id, v.met, v.explanation] for v in kept]:
        STORED.log(
            None, operation.id, project=operation.project_id, content=stored, count=len(stored), kept=True
        )


def _copies(operation: Operation, answers: QuerySet[Answer]) -> list[Verdict]:
    """The first verdict is taken, and one on an answer of the same number before any other.

    Runs are compared by case and number, so the same words then differ by exactly 0.
    """
    earlier = Verdict.objects.filter(
        judge=operation.judge, answer__in=with_repeats(answers).exclude(run=operation.run_id)
    )
    given: dict[tuple[Any, ...], list[tuple[int, dict[str, Any]]]] = defaultdict(list)
    of_answer = [f"answer__{name}" for name in SAME]
    for row in earlier.order_by("id").values("answer__number", *of_answer, *_COPIED):
        words = tuple(row.pop(name) for name in of_answer)
        given[words].append((row.pop("answer__number"), row))
    copies = []
    for id, number, *same in answers.values_list("id", "number", *SAME):
        chosen: dict[tuple[Any, Any], dict[str, Any]] = {}
        for _number, row in sorted(given[tuple(same)], key=lambda pair: pair[0] != number):
            chosen.setdefault((row["criterion_id"], row["points_shown"]), row)
        ids = {"project_id": operation.project_id, "judge_id": operation.judge_id, "answer_id": id}
        copies += [bulk.new(Verdict, **ids, **row) for row in chosen.values()]
    return copies


def count_kept(operation: Operation) -> int:
    events = Event.objects.filter(project=operation.project_id, action=STORED.key, subject=operation.id)
    return sum(
        details["count"] for details in events.filter(details__kept=True).values_list("details", flat=True)
    )
