"""Many runs' verdicts at once, from their packed copies wherever those still hold.

Answers, verdicts and editions are sealed, so they can only be added to. An answer that has every verdict can
gain none that counts. So a copy holds while its run has the same edition and as many answers, and the answers
that were unscored have as many verdicts. That is checked on every read. `runs.tasks` makes the copies.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from uuid import UUID

from django.db.models import Count

from reviewer.projects.db.bulk import batches
from reviewer.projects.models import Case
from reviewer.runs.models import Answer, Judge, PackedRun, Run, Verdict
from reviewer.runs.reports.scores import Scored, scored_runs

# A case's id, and then its answers' numbers, lengths and verdicts. Each answer's verdicts are a word of
# `_LETTERS`, in rubric order.
PackedCase = tuple[str, Sequence[int], Sequence[int], str]

ANSWERS_AT_ONCE = 10_000  # of the runs that have no copy, which bounds the memory that reading them takes
_LETTERS = {True: "y", False: "n", None: "?"}
_VERDICTS = {letter: met for met, letter in _LETTERS.items()}


@lru_cache(maxsize=4096)
def _word(verdicts: tuple[bool | None, ...]) -> str:
    return "".join(map(_LETTERS.__getitem__, verdicts))


@lru_cache(maxsize=4096)
def verdicts_in(word: str) -> tuple[bool | None, ...]:
    return tuple(map(_VERDICTS.__getitem__, word))


def packed(answers: Iterable[Scored]) -> list[PackedCase]:
    by_case: dict[UUID, list[Scored]] = {}
    for answer in answers:
        by_case.setdefault(answer.case.id, []).append(answer)
    return [
        (
            case.hex,
            [answer.number for answer in own],
            [answer.length for answer in own],
            " ".join(_word(tuple(answer.by_judge[0].met)) for answer in own),
        )
        for case, own in by_case.items()
    ]


def answer_counts(runs: Sequence[Run]) -> Counter[UUID]:
    return Counter(dict(Answer.objects.filter(run__in=runs).values_list("run").annotate(n=Count("*"))))


def verdict_counts(answers: Sequence[UUID | str], judge: Judge) -> Counter[UUID]:
    """How many verdicts the judge has given on these answers, by their run."""
    counts: Counter[UUID] = Counter()
    for some in batches(answers):
        verdicts = Verdict.objects.filter(judge=judge, answer__in=some)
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


def packed_runs(runs: Sequence[Run], judge: Judge, cases: dict[UUID, Case]) -> dict[Run, list[PackedCase]]:
    """As they are now. It writes nothing."""
    copies, answers = list(PackedRun.objects.filter(run__in=runs, judge=judge)), answer_counts(runs)
    found = {copy.run_id: copy.cases for copy in that_hold(copies, runs, judge, answers)}
    for some in _a_few_at_a_time([run for run in runs if run.id not in found], answers):
        for run, stored in scored_runs({run: [judge] for run in some}, cases).items():
            found[run.id] = packed(stored)
    return {run: found[run.id] for run in runs}
