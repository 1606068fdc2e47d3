"""How judges differ on the same answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from benchmark.scores import comparisons
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats import ranges
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.scores import labelled_cases, scored_runs


@dataclass(frozen=True)
class Pair:
    """`severity` is the second's score less the first's. `runs` is how many candidates both have judged."""

    first: Judge
    second: Judge
    concordance: comparisons.Concordance
    severity: comparisons.Paired
    runs: int
    reversals: list[tuple[str, str, bool]]


def compare_judges(runs: Sequence[Run]) -> tuple[list[Pair], list[tuple[Judge, comparisons.Paired]]]:
    """Each pair of judges, and each judge's leaning to its own maker's models where that can be told."""
    candidates = [run for run in runs if not run.reference]
    if not candidates:
        return [], []
    cases, scoring = labelled_cases(candidates[0].project_id), Scoring(candidates[0].project.scoring)
    families = {case.key: cases[case.family_id].key for case in cases.values() if case.family_id}
    judged: dict[Judge, dict[str, list[JudgedAnswer]]] = defaultdict(dict)
    judges = {run: [judge for judge in run.judges.all() if not judge.panel] for run in candidates}
    wanted = {run: some for run, some in judges.items() if len(some) > 1}
    for run, answers in scored_runs(wanted, cases).items():
        for n, judge in enumerate(judges[run] if answers else ()):
            judged[judge][run.name] = [answer.by_judge[n] for answer in answers]
    means = {
        judge: {run: comparisons.case_means(some, scoring) for run, some in by.items()}
        for judge, by in judged.items()
    }

    possible = ranges.of_difference(
        (a for by in judged.values() for some in by.values() for a in some), scoring
    )
    pairs = []
    for first, second in combinations(judged, 2):
        both = [run for run in judged[first] if run in judged[second]]
        answered = [
            pair for run in both for pair in zip(judged[first][run], judged[second][run], strict=True)
        ]
        gaps = defaultdict(list)
        for a, b in (pair for pair in answered if pair[0].is_scored and pair[1].is_scored):
            gaps[a.case_id].append(comparisons.value_of(b, scoring) - comparisons.value_of(a, scoring))
        if both:
            verdicts = comparisons.concordance(
                pair for a, b in answered for pair in zip(a.met, b.met, strict=True)
            )
            severity = comparisons.Paired.of({case: fmean(values) for case, values in gaps.items()}, families)
            pairs.append(
                Pair(
                    first,
                    second,
                    verdicts,
                    severity.within(possible),
                    len(both),
                    comparisons.reversals(means[first], means[second], families),
                )
            )

    leanings = []
    makers = {run.name: run.maker.casefold() for run in candidates if run.maker}
    for judge in (judge for judge in judged if judge.maker):
        own = [run for run, maker in makers.items() if maker == judge.maker.casefold()]
        others = [means[other] for other in judged if other.maker.casefold() != judge.maker.casefold()]
        if found := comparisons.favouritism(
            {run: by for run, by in means[judge].items() if run in makers}, others, own, families
        ):
            # It is a difference of two differences.
            leanings.append((judge, found.within(ranges.Range(2 * possible.lowest, 2 * possible.highest))))
    return pairs, leanings
