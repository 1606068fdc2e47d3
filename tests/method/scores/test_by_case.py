"""Answers that are gathered by case give the very figures that they give one at a time."""

import random
from dataclasses import replace

import pytest

from benchmark.scores import comparisons, lengths
from benchmark.scores.by_case import CaseAnswers, Marking, RunByCase
from benchmark.scores.missing import Expected
from benchmark.scores.scoring import UNKNOWN, JudgedAnswer, Scoring, axis_score, clusters_in
from benchmark.stats import ranges


def blanks(chance):
    for n in range(chance.randint(1, 25)):
        points = [chance.randint(1, 10), *chance.choices([-10, -3, 1, 7], k=chance.randint(0, 6))]
        axes = chance.choices(["advice", "tone", ""], k=len(points))
        labels, family = {"acuity": chance.choice("ab")}, chance.choice(["", "", "", "k0"])
        yield JudgedAnswer(f"k{n}", points, axes, [None] * len(points), labels, family=family)


def run_on(cases, chance, scoring):
    """The same answers in both forms."""
    answers, by_case = [], {}
    for blank in chance.sample(cases, chance.randint(1, len(cases))):
        given = [
            replace(
                blank,
                met=chance.choices([True, False, None], [10, 10, 1], k=len(blank.points)),
                length=chance.randint(0, 5000),
            )
            for _ in range(chance.randint(0, 4))
        ]
        lacking = chance.choice([0, 0, 2]) if given else 1
        answers += [*given, *[blank] * lacking]
        own = CaseAnswers.of(Marking(blank, scoring), [a.met for a in given], [a.length for a in given])
        by_case[blank.case_id] = own.lacking(lacking)
    return Expected(answers, scoring), RunByCase(by_case, scoring)


@pytest.mark.parametrize("scoring", Scoring)
def test_every_figure_is_the_same_to_the_last_digit(scoring):
    for seed in range(150):
        chance = random.Random(seed)
        cases = list(blanks(chance))
        (whole, gathered), (baseline, gathered_baseline) = (run_on(cases, chance, scoring) for _ in range(2))
        assert gathered.bounds_less(gathered_baseline) == whole.bounds_less(baseline)
        for expected, run in ((whole, gathered), (whole.where("acuity", "a"), gathered.where("acuity", "a"))):
            scored = [answer for answer in expected.answers if answer.is_scored]
            assert (run.missing, run.total) == (expected.missing, len(expected.answers))
            assert (run.score, run.clusters) == (comparisons.score_of(scored, scoring), clusters_in(scored))
            assert (run.bounds, run.case_means) == (expected.bounds, comparisons.case_means(scored, scoring))
            assert run.range_of_differences == ranges.of_difference(scored, scoring)
            terms = {"per_500": 0.03, "reference": 2000}
            assert run.length_adjusted(**terms) == ranges.ranged(
                lengths.adjusted(scored, scoring, **terms),
                ranges.of_length_adjusted(scored, scoring, **terms),
            )
            for axis in ("advice", UNKNOWN):
                assert run.axis_bounds(axis) == expected.axis_bounds(axis)
                assert run.axis_score(axis) == ranges.ranged(
                    axis_score(scored, axis, scoring), ranges.of_axis(scored, axis, scoring)
                )
