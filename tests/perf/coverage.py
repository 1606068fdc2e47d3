"""Do 95% intervals hold the truth?

`python -m tests.perf.coverage [REPLICATIONS]`; `ppi-python` joins if installed.
"""

import sys
from importlib.util import find_spec

import numpy as np

from benchmark.stats.intervals import Figure
from tests.population import studies
from tests.population.runs import Cases, Run
from tests.population.studies import SIZES, clinicians_only, simulate

COVERAGE, SAVED = 0.935, 0.55
OTHERS = (
    studies.uneven,
    studies.designs,
    studies.rare_harm,
    studies.skips,
    studies.pairs,
    studies.family,
    studies.held_out,
)


def ppi_mean_ci(x, chosen, y):
    import ppi_py

    return Figure(
        None,
        *(float(limit[0]) for limit in ppi_py.ppi_mean_ci(y, x[chosen], np.delete(x, chosen), alpha=0.05)),
    )


def describe(judge):
    runs = [Run(Cases(seed), judge) for seed in range(8)]
    accuracy, bias = np.mean(
        [(run.agreement()["accuracy"], run.x.mean() - run.truth) for run in runs], axis=0
    )
    return f"The {judge} judge: {accuracy:.1%} accurate, with a bias of {bias:+.3f}"


def show(title, found):
    def text(cell):
        return f"{100 * cell.coverage:.1f} / {cell.width:.3f} ({cell.count})".replace(" / nan", "")

    print(title)
    for row in dict.fromkeys(row for row, _ in found):
        cells = (text(found[row, n]) if (row, n) in found else "–" for n in SIZES)
        print(f"  {row:30}" + "".join(f"{cell:>22}" for cell in cells), flush=True)


def verdict(is_met):
    return "met" if is_met else "MISSED"


def main(replications=2000):
    print(f"Coverage % / width (intervals counted), at {SIZES} answers")
    peers = (clinicians_only, ppi_mean_ci) if find_spec("ppi_py") else (clinicians_only,)
    for judge in ("weak", "strong"):
        show(describe(judge), found := simulate(studies.score, replications, judge=judge, peers=peers))
        lowest = min(found[row, n].coverage for row in ("review", "precision") for n in SIZES)
        print(f"  Coverage of {COVERAGE:.1%} in every cell: {verdict(lowest >= COVERAGE)}")
        for row in ("review", "precision", *(peer.__name__ for peer in peers[1:])):
            saved = {n: 1 - (found[row, n].width / found["clinicians_only", n].width) ** 2 for n in SIZES}
            target = f"; {SAVED:.0%} at 300: {verdict(saved[300] >= SAVED)}"
            is_ours = judge == "strong" and row != "ppi_mean_ci"
            print(f"  Work saved, {row}: {', '.join(f'{s:.1%}' for s in saved.values())}{target * is_ours}")
        # Slices lie nearest to the target, so they get the most replications.
        show("  Its parts", simulate(studies.parts, 2 * replications, judge=judge))
    for study in OTHERS:
        show(f"The strong judge: {study.__name__}", simulate(study, replications))
    show("The strong judge: agreement", simulate(studies.agreement, replications, judge="strong"))
    show(
        "A near perfect judge, and clinicians who never differ",
        simulate(studies.agreement, replications, judge="near perfect", noise=0),
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
