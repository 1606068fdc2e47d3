"""How often intervals hold the truth when a family's cases score alike: `python -m tests.perf.families`."""

import numpy as np
from scipy.stats import norm

from benchmark.audits.estimation import GradedStratum, corrected_score
from benchmark.scores import comparisons, variants
from benchmark.scores.scoring import JudgedAnswer, Scoring, mean_over_run
from benchmark.stats import clusters

RULE = Scoring.MENTALHEALTHBENCH
DESIGNS = {
    "40 families of 4": [4] * 40,
    "10 families of 6": [6] * 10,
    "100 cases, 20 families of 6": [1] * 100 + [6] * 20,
    "20 cases, 3 families of 8": [1] * 20 + [8] * 3,
}


def population(random, sizes, correlation=0.7):
    """Scores in tenths with a mean of a half, by case, and their families."""
    of = np.repeat(range(len(sizes)), sizes)
    shared, own = random.normal(size=len(sizes))[of], random.normal(size=len(of))
    scores = np.round(10 * norm.cdf(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)) / 10
    first = np.searchsorted(of, of)
    return {str(n): s for n, s in enumerate(scores)}, {str(n): str(f) for n, f in enumerate(first) if f != n}


def answers_of(scores, families):
    return [
        JudgedAnswer(
            case, [1] * 10, [""] * 10, [n < round(10 * s) for n in range(10)], family=families.get(case, "")
        )
        for case, s in scores.items()
    ]


def headline(random, scores, families):
    return mean_over_run(scores.items(), RULE, families), 0.5


def own_mix(random, scores, families):
    answers = answers_of(scores, families)
    return comparisons.reweighted({"a": answers[::2], "b": answers[1::2]}, {"a": 3, "b": 1}, RULE), 0.5


def cases_like_these(random, scores, families):
    """Four answers a case, of which 120 are graded."""
    y = np.clip(np.repeat(list(scores.values()), 4) + random.normal(0, 0.1, 4 * len(scores)), 0, 1)
    x, drawn = y + random.normal(0.05, 0.15, len(y)), random.permutation(len(y))[:120]
    found = corrected_score([GradedStratum(len(y), x[drawn], y[drawn])], x.mean())
    effective = clusters.effective_count(scores, families) if families else None
    return found.cases_like_these(len(scores), effective=effective), 0.5


def by_kind(random, scores, families):
    return variants.shift(answers_of(scores, families), families, RULE).difference, 0


def coverage(figure_of, sizes, replications, *, clustered):
    """`None` if no interval is given."""
    random, held = np.random.default_rng(1), []
    for _ in range(replications):
        scores, families = population(random, sizes)
        figure, truth = figure_of(random, scores, families if clustered else {})
        if figure.low is not None:
            held.append(figure.low <= truth <= figure.high)
    return float(np.mean(held)) if held else None


if __name__ == "__main__":
    for name, sizes in DESIGNS.items():
        for figure_of in (headline, own_mix, cases_like_these, by_kind):
            found = (coverage(figure_of, sizes, 2000, clustered=clustered) for clustered in (False, True))
            print(
                name,
                figure_of.__name__,
                *("none" if c is None else f"{100 * c:.1f}" for c in found),
                sep=" | ",
            )
