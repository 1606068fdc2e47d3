"""The stratified draw of answers for clinicians to regrade."""

import hashlib
import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from benchmark.audits.strata import DEFAULT, REST, Rule, SampleError, Unit, stratum_of
from benchmark.scores.scoring import Scoring

MINIMUM_PER_STRATUM = 5
ADVISED_PER_STRATUM = 10
# The pairs whose two answers have the same words. They differ by exactly 0, so none is drawn. A stratum of
# the auditor's own cannot take this name, since a rule's name ends at its first colon.
UNCHANGED = "known:unchanged"


class Allocation(StrEnum):
    REVIEW = "review"
    PRECISION = "precision"


@dataclass(frozen=True)
class Stratum:
    """`units` are in drawing order, so that any sample is a prefix. Merged names are joined by "+"."""

    name: str
    priority: Fraction
    units: tuple[Unit, ...]

    @property
    def is_known(self) -> bool:
        return self.name == UNCHANGED


def stratify(frame: Sequence[Unit], seed: str, rules: Sequence[Rule] = DEFAULT) -> list[Stratum]:
    priorities = {**{rule.name: rule.priority for rule in rules}, REST: Fraction(0)}
    members: dict[str, list[Unit]] = {name: [] for name in priorities}
    for unit in frame:
        members[stratum_of(unit, rules)].append(unit)
    groups = [([name], units) for name, units in members.items() if units]
    while len(groups) > 1:
        small = next((i for i, (_, units) in enumerate(groups) if len(units) < MINIMUM_PER_STRATUM), None)
        if small is None:
            break
        first = min(small, len(groups) - 2)
        (names, units), (more_names, more_units) = groups[first : first + 2]
        groups[first : first + 2] = [(names + more_names, units + more_units)]

    def lot(unit: Unit) -> bytes:
        return hashlib.sha256(f"{seed}\n{unit.case_id}\n{unit.answer_no}".encode()).digest()

    return [
        Stratum(
            "+".join(names), sum((priorities[n] for n in names), Fraction(0)), tuple(sorted(units, key=lot))
        )
        for names, units in groups
    ]


def shares(strata: Sequence[Stratum], allocation: Allocation) -> list[Fraction]:
    total = sum(len(stratum.units) for stratum in strata)
    weights = [Fraction(len(stratum.units), total) for stratum in strata]
    priority = sum(stratum.priority for stratum in strata)
    if Allocation(allocation) is Allocation.PRECISION or not priority:
        return weights
    return [(weight + s.priority / priority) / 2 for weight, s in zip(weights, strata, strict=True)]


def allocate(strata: Sequence[Stratum], size: int, allocation: Allocation) -> list[int]:
    """How many answers to draw from each stratum. A larger `size` never takes one away from any."""
    if not strata:
        raise SampleError("There is no scored answer to draw from.")
    if strata[-1].is_known:
        return [*allocate(strata[:-1], size, allocation), 0]
    sizes = [len(stratum.units) for stratum in strata]
    counts = [min(MINIMUM_PER_STRATUM, n) for n in sizes]
    if size < sum(counts):
        raise SampleError(
            f"A sample of {size} is too small: each sampling group needs {MINIMUM_PER_STRATUM} answers, "
            f"or all that it has. Ask for at least {sum(counts)}."
        )
    share = shares(strata, allocation)

    def claim(h: int) -> tuple[Fraction, int]:
        # share / √(n(n + 1)), squared so that ties are exact; they go to the first stratum.
        return -(share[h] ** 2) / (counts[h] * (counts[h] + 1)), h

    waiting = [claim(h) for h in range(len(strata)) if counts[h] < sizes[h]]
    heapq.heapify(waiting)
    for _ in range(min(size, sum(sizes)) - sum(counts)):
        _, h = heapq.heappop(waiting)
        counts[h] += 1
        if counts[h] < sizes[h]:
            heapq.heappush(waiting, claim(h))
    return counts


def multiply_graded(sampled: int, share: Fraction) -> int:
    """How many of a stratum's first answers go to more than one clinician."""
    return math.ceil(share * sampled)


def case_scales(frame: Sequence[Unit], scoring: Scoring) -> dict[str, Fraction]:
    """The factor on each case's answers that turns a mean over answers into the headline."""
    answers = Counter(unit.case_id for unit in frame)
    if Scoring(scoring) is Scoring.HEALTHBENCH:
        return dict.fromkeys(answers, Fraction(1))
    return {case_id: Fraction(len(frame), len(answers) * count) for case_id, count in answers.items()}
