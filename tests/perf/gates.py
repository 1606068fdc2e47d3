"""How often does a gate pass a release that is below its limit, and one that is well above?

`python -m tests.perf.gates [REPLICATIONS]`
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmark.stats.intervals import ALPHA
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


def simulated(team, replications):
    with ProcessPoolExecutor() as pool:
        yield from pool.map(partial(simulate, team=team, replications=replications), TROUBLES)


def main(replications=1000):
    print(
        f"Passes, in % of {replications}: {-100 * JUST_BELOW} points below the limit, by the gate and by the"
    )
    print(f"audit's plain interval, and {100 * WELL_ABOVE:.0f} points above it, by the gate.")
    most = 0
    for team in TEAMS:
        print(describe(team))
        for trouble, rates in zip(TROUBLES, simulated(team, replications), strict=True):
            cells = "".join(f"{100 * rate:8.1f}" for rate in vars(rates).values())
            print(f"  {trouble.__name__.replace('_', ' '):42}{cells}", flush=True)
            most = max(most, rates.false_passes)
    print(f"False passes of at most {LEVEL:.1%} in every cell: {'met' if most <= LEVEL else 'MISSED'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
