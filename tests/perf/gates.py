"""How often does a gate pass a release that is below its limit, and one that is well above?

`python -m tests.perf.gates [REPLICATIONS [WORD]]` runs every row, or those whose name has the word.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmark.stats.intervals import ALPHA
from tests.population import releases, validated
from tests.population.releases import JUST_BELOW, TEAMS, TROUBLES, WELL_ABOVE, Release, simulate

LEVEL = ALPHA / 2  # only an interval's lower limit can pass a release


def describe(team):
    release = Release("release", team, np.random.default_rng(0))
    kind, strict = (
        [release.grades(key, who).grades for key in release.keys] for who in (0, team.clinicians - 1)
    )
    agreement = np.mean([one[c] == other[c] for one, other in zip(kind, strict, strict=True) for c in one])
    return (
        f"{team.cases} cases, {team.clinicians} clinicians who agree {agreement:.0%} of the time, and audits"
        f" of {team.size}. A release scores about {release.truth():.0%}."
    )


def in_parallel(function, rows, **options):
    with ProcessPoolExecutor() as pool:
        yield from zip(rows, pool.map(partial(function, **options), rows), strict=True)


def by_clinicians(troubles, replications):
    print(
        f"Passes, in % of {replications}: {-100 * JUST_BELOW} points below the limit, by the gate and by the"
    )
    print(f"audit's plain interval, and {100 * WELL_ABOVE:.0f} points above it, by the gate.")
    most = 0
    for team in TEAMS:
        print(describe(team))
        for trouble, rates in in_parallel(simulate, troubles, team=team, replications=replications):
            cells = "".join(f"{100 * rate:8.1f}" for rate in vars(rates).values())
            print(f"  {trouble.__name__.replace('_', ' '):42}{cells}", flush=True)
            most = max(most, rates.false_passes)
    print(f"False passes of at most {LEVEL:.1%} in every cell: {'met' if most <= LEVEL else 'MISSED'}")


def widths(replications):
    print("With three quarters of the answers unchanged: the interval's width in points.")
    for label, size, skips in (
        ("120 of all pairs", 120, False),
        ("30 of all pairs", 30, False),
        ("30 changed pairs", 30, True),
    ):
        found = []
        for seed in range(replications):
            release = Release("release", TEAMS[0], np.random.default_rng(seed))
            (figure,) = releases.mostly_unchanged(release, 0.75, size, skips).gate
            found += [figure.high - figure.low] if figure.low is not None else []
        print(f"  {label:42}{100 * np.mean(found):8.1f}", flush=True)


def by_a_validated_judge(replications):
    print(
        "A validated judge, in %: the true change, validations, and then among those, passes by the judge's"
    )
    print("scores alone, checks that overturn it, and passes by the gate.")
    for candidate, rates in in_parallel(validated.simulate, validated.CANDIDATES, replications=replications):
        print(
            f"  {candidate.label:66}" + "".join(f"{100 * rate:8.1f}" for rate in vars(rates).values()),
            flush=True,
        )


def main(replications=1000, word=""):
    if troubles := [trouble for trouble in TROUBLES if word in trouble.__name__]:
        by_clinicians(troubles, replications)
    if word in "unchanged widths":
        widths(replications // 10)
    if word in "validated":
        by_a_validated_judge(replications)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
