"""How often is a new judge called better, when it is and when it is not?

`python -m tests.perf.taught_judges [REPLICATIONS]`
"""

import sys

from benchmark.stats.intervals import ALPHA
from tests.population.taught_judges import GAINS, NO_GAIN, simulate

SIZES = ((70, 60), (120, 60), (300, 300))  # graded answers, and cases


def main(replications=2000):
    print(f"Called better / interval held the truth, in % of {replications}, by graded answers and cases")
    print(f"{'':44}" + "".join(f"{size!s:>14}" for size in SIZES))
    most = 0
    for name, judges in (NO_GAIN | GAINS).items():
        rates = [simulate(judges, graded, replications, cases) for graded, cases in SIZES]
        print(
            f"{name:44}" + "".join(f"{100 * better:7.1f} /{100 * held:5.1f}" for better, held in rates),
            flush=True,
        )
        most = max(most, *(better * (name in NO_GAIN) for better, _held in rates))
    # The interval may miss 5% of the time. Half of that would be its lower limit's even share.
    for level in (ALPHA, ALPHA / 2):
        print(f"False claims of at most {level:.1%} in every cell: {'met' if most <= level else 'MISSED'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
