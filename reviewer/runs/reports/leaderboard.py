"""Several runs side by side.

They are compared only on cases that all were scored on, with the same rubric.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from benchmark.scores import comparisons
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.entrants import Entrant, entrants, on_shared_cases

COVERAGE = 0.9  # a run that has less of the cases than this would shrink everyone's comparison


@dataclass(frozen=True)
class Standings:
    """`gaps` has each ranked run's lead over the next.

    References are never ranked, and keep their own cases.
    """

    ranked: list[Entrant]
    gaps: list[comparisons.Paired]
    references: list[Entrant]
    left_out: list[Entrant]


def standings(runs: Sequence[Run], judge: Judge) -> Standings:
    everyone = entrants(runs, judge)
    candidates = [entrant for entrant in everyone if not entrant.run.reference]
    # Most runs have the very same rubrics, so each such set is gone through once.
    sets = Counter(entrant.rubrics for entrant in candidates)
    used: Counter[UUID] = Counter()
    for rubrics, runs_with in sets.items():
        used.update(dict.fromkeys(rubrics, runs_with))
    usual = max(sets, key=lambda own: sum(map(used.__getitem__, own)), default=frozenset())
    comparable = [
        entrant for entrant in candidates if usual and len(entrant.rubrics & usual) >= COVERAGE * len(usual)
    ]
    ranked = sorted(on_shared_cases(comparable), key=lambda entrant: -(entrant.score.value or 0))
    shared = ranked[0].rubrics if ranked else None
    return Standings(
        ranked=ranked,
        gaps=[upper.less(lower) for upper, lower in pairwise(ranked)],
        references=[
            entrant.only_on(shared) if shared else entrant for entrant in everyone if entrant.run.reference
        ],
        left_out=[entrant for entrant in candidates if all(entrant is not other for other in comparable)],
    )
