"""Scores against the length of answers, in characters. Longer answers may really be better."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from benchmark.scores.comparisons import Paired, headline, score_of, value_of
from benchmark.scores.scoring import JudgedAnswer, Scoring, families_of
from benchmark.stats.intervals import Figure

ALIKE = 1.1  # the longer of two matched answers is at most this many times the shorter


def adjusted_values(
    values: Iterable[float], lengths: Iterable[int], per_500: float, reference: int
) -> list[float]:
    """Each answer loses `per_500` for every 500 characters over `reference`, and gains as much under it."""
    return [
        value - per_500 * (length - reference) / 500 for value, length in zip(values, lengths, strict=True)
    ]


def adjusted(answers: Sequence[JudgedAnswer], scoring: Scoring, *, per_500: float, reference: int) -> Figure:
    """The headline of their `adjusted_values`."""
    scored = [answer for answer in answers if answer.is_scored]
    values = adjusted_values(
        (value_of(a, scoring) for a in scored), (a.length for a in scored), per_500, reference
    )
    return headline(zip((a.case_id for a in scored), values, strict=True), scoring, families_of(answers))


@dataclass(frozen=True)
class Band:
    shortest: int
    longest: int
    median: float
    answers: int
    score: Figure


def bands(answers: Sequence[JudgedAnswer], scoring: Scoring, count: int = 5) -> list[Band]:
    """About equally many answers each. Those of one length stay together."""
    scored = sorted((answer for answer in answers if answer.is_scored), key=lambda answer: answer.length)
    groups, band_of = defaultdict(list), dict[int, int]()
    for rank, answer in enumerate(scored):
        groups[band_of.setdefault(answer.length, rank * count // len(scored))].append(answer)
    return [
        Band(
            some[0].length,
            some[-1].length,
            median(a.length for a in some),
            len(some),
            score_of(some, scoring),
        )
        for some in groups.values()
    ]


def matched_difference(
    first: Sequence[JudgedAnswer], second: Sequence[JudgedAnswer], scoring: Scoring
) -> Paired:
    """The second less the first, over pairs of answers to one case that are about equally long."""
    earlier, gaps = defaultdict(list), defaultdict(list)
    for a in (answer for answer in first if answer.is_scored):
        earlier[a.case_id].append(a)
    for b in (answer for answer in second if answer.is_scored):
        for a in earlier[b.case_id]:
            if max(a.length, b.length) <= ALIKE * min(a.length, b.length):
                gaps[b.case_id].append(value_of(b, scoring) - value_of(a, scoring))
    return Paired.of({case: fmean(values) for case, values in gaps.items()}, families_of(second))
