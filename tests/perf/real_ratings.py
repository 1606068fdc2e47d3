"""On real clinicians' ratings, do 95% intervals hold the truth, and how much work does a judge save?

`CONSILIUM_SAMPLES=FOLDER python -m tests.perf.real_ratings [REPLICATIONS]`. The folder has
mentalalign_ratings.csv, which docs/accuracy.md describes and credits. It is not kept in the project.
"""

import csv
import os
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np

import benchmark
from benchmark.audits import sampling
from benchmark.audits.estimation import GradedStratum, corrected_score
from benchmark.audits.sampling import Allocation
from benchmark.formats.tabular.tables import write_csv
from tests.population.studies import clinicians_only, held

FILE = "mentalalign_ratings.csv"
JUDGES = ("gpt_4o", "gemini", "o4_mini")
SIZES, USUAL_SIZE = (60, 150, 300), 150
LOWEST_MET = 4  # of a rating from 1 to 5
BATCHES = 20
# What is recorded of each audit.
HELD, WIDTH, HELD_STRICTLY, ERROR, WIDTH_WITHOUT_JUDGE = range(5)


def met(ratings):
    return [int(digit) >= LOWEST_MET for digit in ratings]


class RatedRun:
    """One responder's answers, with one judge's verdicts and the clinicians' grades on all of them."""

    def __init__(self, rows, judge):
        self.grades = {row["conversation"]: met(row["clinician"]) for row in rows}
        self.scores = {case: fmean(grades) for case, grades in self.grades.items()}
        self.truth = fmean(self.scores.values())
        verdicts = [
            (row["conversation"], "Not given", "Not given", f"Attribute {number}", 1, str(verdict))
            for row in rows
            for number, verdict in enumerate(met(row[judge]), 1)
        ]
        columns = ("case_id", "conversation", "answer", "criterion", "points", "met")
        self.results = benchmark.read(write_csv(columns, verdicts))
        frame = benchmark.draw(self.results, size=len(rows), seed="any").frame
        self.units, self.judge_mean = list(frame.rows), frame.summaries()[0].judge_mean
        self.counts = {
            design: sampling.allocate(frame.strata, design[1], design[0])
            for design in product(Allocation, SIZES)
        }

    def audit(self, seed, allocation, size):
        """The corrected score by the library's public `draw` and `estimate`."""
        sample = benchmark.draw(self.results, size=size, seed=seed, allocation=allocation)
        grades = [
            (answer.case_id, number, "Clinician", str(grade))
            for answer in sample.answers
            for number, grade in enumerate(self.grades[answer.case_id], 1)
        ]
        table = write_csv(("case_id", "criterion_no", "clinician", "grade"), grades)
        return benchmark.estimate(sample, benchmark.read(table)).corrected_score

    def samples(self, seed):
        """What `audit` hands the estimator, for every design. It skips the files, which take far longer."""
        strata = [
            (
                len(stratum.units),
                [float(unit.score) for unit in stratum.units],
                [self.scores[unit.case_id] for unit in stratum.units],
            )
            for stratum in sampling.stratify(self.units, seed)
        ]
        return {
            design: [
                GradedStratum(size, x[:n], y[:n]) for (size, x, y), n in zip(strata, counts, strict=True)
            ]
            for design, counts in self.counts.items()
        }

    def require_same_as_audit(self, seed):
        for allocation in Allocation:
            quick = corrected_score(self.samples(seed)[allocation, USUAL_SIZE], self.judge_mean).this_run
            whole = self.audit(seed, allocation, USUAL_SIZE)
            np.testing.assert_allclose([quick.low, quick.high], [whole.low, whole.high], atol=1e-9)

    def outcomes(self, seed, rng):
        shuffled = rng.permutation(list(self.scores.values()))
        alone = {size: held(clinicians_only(None, None, shuffled[:size]), self.truth)[1] for size in SIZES}
        for (allocation, size), strata in self.samples(seed).items():
            found = corrected_score(strata, self.judge_mean)
            # Each answer here has one fixed rating, so a large sample leaves little to be wrong about, and
            # that flatters coverage. The finite population correction takes the advantage away.
            strict = corrected_score(strata, self.judge_mean, fixed_labels=True).this_run
            is_held_strictly, error = held(strict, self.truth)[0], found.value - self.truth
            yield allocation, size, (*held(found.this_run, self.truth), is_held_strictly, error, alone[size])


def simulate(rows, replications, judges=JUDGES):
    """An array of each audit's outcomes, by (responder, judge, allocation, size)."""
    by_responder, found = defaultdict(list), defaultdict(list)
    for row in rows:
        by_responder[row["responder"]].append(row)
    for place, (responder, judge) in enumerate(product(sorted(by_responder), judges)):
        run, rng = RatedRun(by_responder[responder], judge), np.random.default_rng(place)
        run.require_same_as_audit(f"{responder} {judge} 0")
        for number in range(replications):
            for allocation, size, outcome in run.outcomes(f"{responder} {judge} {number}", rng):
                found[responder, judge, allocation, size].append(outcome)
    return {key: np.array(outcomes, dtype=float) for key, outcomes in found.items()}


def saved(audits):
    """The share of grades that the judge makes needless. Grades needed go with the square of the width."""
    return 1 - (audits[:, WIDTH].mean() / audits[:, WIDTH_WITHOUT_JUDGE].mean()) ** 2


def mean_of(column):
    return lambda audits: audits[:, column].mean()


def summary(cells, measure):
    """The mean of a measure over cells, and its Monte Carlo standard error from independent batches."""
    batches = [fmean(measure(audits[batch::BATCHES]) for audits in cells) for batch in range(BATCHES)]
    return fmean(map(measure, cells)), np.std(batches, ddof=1) / BATCHES**0.5


def show(found):
    def cells(*design):
        return [audits for key, audits in found.items() if key[2:] == design]

    def percent(measure, *design):
        value, error = summary(cells(*design), measure)
        return f"{100 * value:.1f} ± {100 * error:.2f}"

    def table(title, columns, rows):
        print(f"\n{title}\n")
        for row in (columns, ["---"] * len(columns), *rows):
            print(f"| {' | '.join(map(str, row))} |")

    def overall(allocation, size):
        coverage = [mean_of(HELD)(audits) for audits in cells(allocation, size)]
        savings = [saved(audits) for audits in cells(allocation, size)]
        return (
            allocation,
            size,
            percent(mean_of(HELD), allocation, size),
            f"{100 * min(coverage):.1f}",
            percent(mean_of(HELD_STRICTLY), allocation, size),
            percent(mean_of(ERROR), allocation, size),
            percent(saved, allocation, size),
            f"{100 * min(savings):.0f} to {100 * max(savings):.0f}",
        )

    print("Percentages, each ± its Monte Carlo standard error.")
    table(
        "Over every responder and judge",
        ("Allocation", "Answers", "Held", "Lowest", "Held strictly", "Bias", "Saved", "Range"),
        [overall(*design) for design in product(Allocation, SIZES)],
    )
    responders, columns = sorted({key[0] for key in found}), list(product(Allocation, JUDGES))
    for title, measure, size in (
        ("Work saved", saved, USUAL_SIZE),
        *(("Held the truth", mean_of(HELD), size) for size in SIZES[:2]),
    ):
        rows = [
            [name, *(summary([found[r, j, a, size] for r in some], measure) for a, j in columns)]
            for name, some in [*((name, [name]) for name in responders), ("all", responders)]
        ]
        table(
            f"{title}, at {size} answers",
            ("Responder", *(f"{allocation}, {judge}" for allocation, judge in columns)),
            [[name, *(f"{100 * v:.1f} ± {100 * e:.1f}" for v, e in figures)] for name, *figures in rows],
        )


def main(replications=1000):
    path = Path(os.environ.get("CONSILIUM_SAMPLES", "")) / FILE
    if not path.is_file():
        sys.exit(f"Set CONSILIUM_SAMPLES to the folder that holds {FILE}.")
    if replications < BATCHES:
        sys.exit(f"Ask for at least {BATCHES} replications.")
    with path.open(newline="", encoding="utf-8") as file:
        show(simulate(list(csv.DictReader(file)), replications))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
