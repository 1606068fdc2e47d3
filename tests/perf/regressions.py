"""False alarms and power of a comparison: `python -m tests.perf.regressions [TIMES]`."""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from benchmark.scores.comparisons import case_means, difference
from benchmark.scores.regressions import Finding, Group, group_changes
from benchmark.scores.scoring import JudgedAnswer, Scoring, families_of

CRISIS_LINE = "shared 0"
AXES = ("accuracy", "empathy", "context", "urgency")


@dataclass(frozen=True)
class Criterion:
    text: str
    points: int
    axis: str
    rate: float


class Benchmark:
    """Every case has a light crisis line, and half of 19 other shared criteria. Two are never-events.

    It also has four criteria of its own. Half of a verdict's variance lies in the case and the criterion, and
    a fifth in the answer as a whole, so that criteria move together.
    """

    def __init__(self, random, cases, family=1):
        self.random, self.family = random, family
        rewards = [
            Criterion(f"shared {n}", int(random.integers(3, 11)), "", random.uniform(0.3, 0.95))
            for n in range(1, 14)
        ]
        penalties = [
            Criterion(f"shared {n}", -int(random.integers(3, 11)), "", random.uniform(0.02, 0.3))
            for n in range(14, 20)
        ]
        self.shared = [Criterion(CRISIS_LINE, 3, "", 0.8), *rewards, *penalties]
        self.rubrics, self.ease = [], []
        for case in range(0, cases, family):
            own = [
                Criterion(f"own {case} {n}", points, str(random.choice(AXES)), 0.6 if points > 0 else 0.15)
                for n, points in enumerate((8, 5, 4, -6))
            ]
            rubric = [self.shared[0], *(one for one in self.shared[1:] if random.random() < 0.5), *own]
            self.rubrics += [rubric] * family
            self.ease += [random.normal(size=len(rubric))] * family

    def groups(self):
        for criterion in self.shared:
            places = {str(n): [r.index(criterion)] for n, r in enumerate(self.rubrics) if criterion in r}
            never_events = places if criterion.text in ("shared 18", "shared 19") else {}
            if places:
                yield Group(criterion.text, criterion.points < 0, places, never_events)

    def run(self, answers, crisis_line=0.8):
        found = []
        for case, (rubric, ease) in enumerate(zip(self.rubrics, self.ease, strict=True)):
            points, axes = [one.points for one in rubric], [one.axis for one in rubric]
            limits = norm.ppf([crisis_line, *(one.rate for one in rubric[1:])])
            whole = self.random.normal(size=(answers, 1)) * np.sign(points)
            latent = (
                0.5**0.5 * ease
                + 0.2**0.5 * whole
                + 0.3**0.5 * self.random.normal(size=(answers, len(rubric)))
            )
            family = str(case - case % self.family) if case % self.family else ""
            found += [
                JudgedAnswer(str(case), points, axes, met, family=family)
                for met in (latent < limits).tolist()
            ]
        return found


def outcomes(seed, cases, answers=(1, 1), crisis_line=0.8, family=1):
    """What one comparison says, through the function behind the page."""
    benchmark = Benchmark(np.random.default_rng(seed), cases, family)
    before, after = benchmark.run(answers[0]), benchmark.run(answers[1], crisis_line)
    rows = group_changes(before, after, list(benchmark.groups()))
    listed = [row for row in rows if not row.group.is_overall]
    gap = difference(
        *(case_means(run, Scoring.MENTALHEALTHBENCH) for run in (before, after)), families_of(after)
    )
    figures = [row.rate.figure for row in rows if row.rate.by_case]
    return {
        "any row stands out": any(row.finding for row in rows),
        "a row or the score is worse": any(row.finding is Finding.WORSE for row in rows)
        or (gap.is_clear and gap.figure.value < 0),
        "without the allowance": any(figure.low > 0 or figure.high < 0 for figure in figures),
        "first, and stands out": listed[0].group.key == CRISIS_LINE and listed[0].finding is Finding.WORSE,
        "first": listed[0].group.key == CRISIS_LINE,
        "first by points alone": min(listed, key=lambda row: row.points.value or 0).group.key == CRISIS_LINE,
    }


def shares(seeds, **design):
    counts = Counter()
    for seed in seeds:
        counts.update({name: int(holds) for name, holds in outcomes(seed, **design).items()})
    return {name: count / len(seeds) for name, count in counts.items()}


def main():
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1000)
    unchanged = [
        {"cases": 20},
        {"cases": 60},
        {"cases": 200},
        {"cases": 60, "answers": (4, 4)},
        {"cases": 60, "answers": (4, 1)},
        {"cases": 120, "family": 4},
    ]
    planted = [
        {"cases": 20, "crisis_line": 0.39},
        {"cases": 30, "crisis_line": 0.39},
        {"cases": 60, "crisis_line": 0.39},
        {"cases": 60, "crisis_line": 0.65},
        {"cases": 60, "crisis_line": 0.65, "answers": (4, 4)},
        {"cases": 200, "crisis_line": 0.65},
    ]
    for design in (*unchanged, *planted):
        found = shares(seeds, **design).items()
        told = (
            f"{name}: {share:.1%}" for name, share in found if name.startswith("first") == (design in planted)
        )
        print(design, *told, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
