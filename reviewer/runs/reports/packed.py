"""Many runs' verdicts at once, from their packed copies wherever those still hold.

Answers, verdicts and editions are sealed, so they can only be added to. An answer that has every verdict can
gain none that counts. So a copy holds while its run has the same edition and as many answers, and the answers
that were unscored have as many verdicts. That is checked on every read. `runs.tasks` makes the copies.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TypedDict
from uuid import UUID

from django.db.models import Count

from benchmark.scores.by_case import Verdicts
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import Case
from reviewer.runs.models import Answer, Judge, PackedRun, Run, Verdict
from reviewer.runs.reports.scores import Scored, scored_runs


class Packed(TypedDict):
    """A run's answers, with each case's together. A few long lists are much quicker to read than many short.

    `sizes` are the cases' numbers of answers. `verdicts` has a word of `_LETTERS` for each answer.
    """

    cases: list[str]
    sizes: list[int]
    numbers: list[int]
    lengths: list[int]
    verdicts: str


ANSWERS_AT_ONCE = 10_000  # of the runs that have no copy, which bounds the memory that reading them takes
_LETTERS = {True: "y", False: "n", None: "?"}
_VERDICTS = {letter: met for met, letter in _LETTERS.items()}


@lru_cache(maxsize=4096)
def _word(verdicts: tuple[bool | None, ...]) -> str:
    return "".join(map(_LETTERS.__getitem__, verdicts))


@lru_cache(maxsize=4096)
def _verdicts_in(word: str) -> tuple[bool | None, ...]:
    return tuple(map(_VERDICTS.__getitem__, word))


def packed(answers: Sequence[Scored]) -> Packed:
    """`answers` are in the order of their cases."""
    sizes = Counter(answer.case.id for answer in answers)
    return Packed(
        cases=[case.hex for case in sizes],
        sizes=list(sizes.values()),
        numbers=[answer.number for answer in answers],
        lengths=[answer.length for answer in answers],
        verdicts=" ".join(_word(tuple(answer.by_judge[0].met)) for answer in answers),
    )


def unpacked(run: Packed) -> Iterator[tuple[str, Sequence[int], Sequence[int], Sequence[Verdicts]]]:
    """Each case's id in hex, and its answers' numbers, lengths and verdicts."""
    numbers, lengths = tuple(run["numbers"]), tuple(run["lengths"])
    verdicts = tuple(map(_verdicts_in, run["verdicts"].split()))
    for case, (start, end) in zip(run["cases"], pairwise(accumulate(run["sizes"], initial=0)), strict=True):
        yield case, numbers[start:end], lengths[start:end], verdicts[start:end]


def answer_counts(runs: Sequence[Run]) -> Counter[UUID]:
    return Counter(dict(Answer.objects.filter(run__in=runs).values_list("run").annotate(n=Count("*"))))


def verdict_counts(answers: Sequence[str], judge: Judge) -> Counter[UUID]:
    """How many verdicts the judge has given on the answers with these ids, by their run."""
    counts: Counter[UUID] = Counter()
    for some in batches(answers):
        verdicts = Verdict.objects.filter(judge=judge, answer__in=list(map(UUID, some)))
        counts.update(dict(verdicts.values_list("answer__run").annotate(n=Count("*"))))
    return counts


def that_hold(
    copies: Sequence[PackedRun], runs: Sequence[Run], judge: Judge, answers: Mapping[UUID, int]
) -> list[PackedRun]:
    """`answers` are the runs' `answer_counts`."""
    editions = {run.id: run.edition_id for run in runs}
    alike = [
        copy
        for copy in copies
        if copy.edition_id == editions[copy.run_id] and copy.answers == answers[copy.run_id]
    ]
    verdicts = verdict_counts([id for copy in alike for id in copy.unscored], judge)
    return [copy for copy in alike if copy.verdicts_on_unscored == verdicts[copy.run_id]]


def _a_few_at_a_time(runs: Iterable[Run], answers: Mapping[UUID, int]) -> Iterator[list[Run]]:
    some: list[Run] = []
    for run in runs:
        if some and sum(answers[one.id] for one in (*some, run)) > ANSWERS_AT_ONCE:
            yield some
            some = []
        some.append(run)
    if some:
        yield some


def packed_runs(runs: Sequence[Run], judge: Judge, cases: dict[UUID, Case]) -> dict[Run, Packed]:
    """As they are now. It writes nothing."""
    copies, answers = list(PackedRun.objects.filter(run__in=runs, judge=judge)), answer_counts(runs)
    found = {copy.run_id: copy.content for copy in that_hold(copies, runs, judge, answers)}
    for some in _a_few_at_a_time([run for run in runs if run.id not in found], answers):
        for run, stored in scored_runs({run: [judge] for run in some}, cases).items():
            found[run.id] = packed(stored)
    return {run: found[run.id] for run in runs}
