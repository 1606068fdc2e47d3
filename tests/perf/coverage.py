"""Do 95% intervals hold the truth?

`python -m tests.perf.coverage [REPLICATIONS]`; `ppi-python` joins if installed.
"""

import sys
from fractions import Fraction
from itertools import product

import numpy as np

from benchmark.sampling import Allocation
from tests.population import JUDGES, clinicians_only, coverage

SIZES = (60, 150, 300, 600)


def ppi(x, chosen, y):
    from ppi_py import ppi_mean_ci

    return [float(limit[0]) for limit in ppi_mean_ci(y, x[chosen], np.delete(x, chosen), alpha=0.05)]


def show(title, found, accuracy):
    print(
        f"{title} (it agrees with clinicians on {accuracy:.1%} of criteria); coverage % / width at {SIZES}",
        flush=True,
    )
    for method in dict.fromkeys(name for name, _ in found):
        cells = (
            f"{100 * found[method, n][0]:.1f} / {found[method, n][1]:.3f}" if (method, n) in found else "–"
            for n in SIZES
        )
        print(f"  {method:16}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    from importlib.util import find_spec

    replications = int(sys.argv[1]) if sys.argv[1:] else 1000
    peers = {"simple random": clinicians_only} | ({"ppi_mean_ci": ppi} if find_spec("ppi_py") else {})
    for judge, allocation in product(JUDGES, Allocation):
        found, accuracy = coverage(judge, SIZES, replications, allocation=allocation, peers=peers)
        show(f"The {judge} judge, {allocation} allocation", found, accuracy)
        for peer in peers:
            print(
                f"  Clinicians' work saved at 300 against {peer}:"
                f" {1 - (found['score', 300][1] / found[peer, 300][1]) ** 2:.0%}"
            )
    show(
        "The strong judge, with 30% graded twice and unequal answers a case",
        *coverage("strong", SIZES, replications, double=Fraction(3, 10), unscored=0.25),
    )
