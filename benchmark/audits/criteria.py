"""What clinicians found on one criterion that many cases share, and how often a judge differs from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.scores.criteria import worst_of
from benchmark.stats.agreement import Grade, korn_graubard, proportion
from benchmark.stats.intervals import Figure


class Finding(StrEnum):
    """What a definite grade can show. All but the first need a judge."""

    MET = "met"
    DIFFER = "differ"
    TOO_KIND = "too_kind"  # the judge gave a reward, or spared a penalty, against the clinician
    TOO_HARSH = "too_harsh"


@dataclass(frozen=True)
class Reading:
    """One answer on the criterion: each clinician's grade, and the judge's verdict if there is a judge."""

    grades: Sequence[Grade]
    verdict: bool | None
    is_penalty: bool

    @classmethod
    def of(
        cls, answer: SampledAnswer, places: Sequence[int], judge: int | None, is_penalty: bool
    ) -> "Reading":
        """`places` are those of the criterion in the answer's rubric."""

        def read(row: Sequence[Grade]) -> Grade:
            return worst_of([row[place] for place in places], is_penalty)

        # A gap in a part-graded answer cannot be told from "Cannot tell", so neither is counted there.
        partial = [grade for grade in map(read, answer.part_grades) if grade is not None]
        verdict = None if judge is None else read(answer.verdicts[judge])
        return cls([*map(read, answer.grades), *partial], verdict, is_penalty)

    @property
    def definite(self) -> int:
        return sum(grade is not None for grade in self.grades)

    def count(self, finding: Finding) -> int:
        """How many of the grades show it."""
        if finding is Finding.MET:
            return self.grades.count(True)
        if self.verdict is None:
            return 0
        is_favourable = self.verdict != self.is_penalty
        direction = Finding.TOO_KIND if is_favourable else Finding.TOO_HARSH
        return self.grades.count(not self.verdict) if finding in (Finding.DIFFER, direction) else 0


@dataclass(frozen=True)
class Share:
    """`count` is of grades in the sample. `figure` is weighted, so that it describes the run."""

    count: int
    figure: Figure


@dataclass(frozen=True)
class CriterionFindings:
    """`answers` have a definite grade, of which there are `grades`. "Cannot tell" is in no share."""

    answers: int
    grades: int
    cannot_tell: int
    shares: Mapping[Finding, Share]


def _weighted(
    sizes: Sequence[int], graded: Sequence[Sequence[str]], shares: Mapping[str, float], is_sample: bool
) -> Figure:
    """The run's mean of these `shares`. `graded` has the ids of each stratum's graded answers.

    As in any part of an audit, there is no interval below 30 answers, or 2 in any stratum, and no estimate if
    a stratum has none. The limits are Korn and Graubard's, since these are claims about safety.
    """
    if not (shares and all(graded)):
        return Figure()
    # An answer without the criterion stays in as an empty row, so that the weights hold.
    tables = [
        np.array([(shares[id], 1 - shares[id]) if id in shares else (0.0, 0.0) for id in ids])
        for ids in graded
    ]
    found = proportion(tables, [size / len(ids) for size, ids in zip(sizes, graded, strict=True)])
    has_interval = is_sample and len(shares) >= MINIMUM_GRADED
    return korn_graubard(found) if has_interval else found.figure.without_interval()


def criterion_findings(
    strata: Sequence[SampledStratum],
    readings: Mapping[str, Reading],
    wanted: Sequence[Finding],
    *,
    is_sample: bool = True,
) -> CriterionFindings:
    """`readings` are by the id of each answer whose rubric has the criterion."""
    graded = [[a.id for a in stratum.answers if a.grades or a.part_grades] for stratum in strata]
    definite = {id: reading for id, reading in readings.items() if reading.definite}

    def share(finding: Finding) -> Share:
        counts = {id: reading.count(finding) for id, reading in definite.items()}
        shares = {id: count / definite[id].definite for id, count in counts.items()}
        return Share(sum(counts.values()), _weighted([s.size for s in strata], graded, shares, is_sample))

    return CriterionFindings(
        answers=len(definite),
        grades=sum(reading.definite for reading in definite.values()),
        cannot_tell=sum(reading.grades.count(None) for reading in readings.values()),
        shares={finding: share(finding) for finding in wanted},
    )


def paired_change(strata: Sequence[SampledStratum], differences: Mapping[str, float]) -> Figure:
    """How much more often it is met in a run than in its baseline, from each graded pair's difference.

    That is the share of pairs in which it rose, less the share in which it fell. Their limits are combined
    by Newcombe's method, so pairs that all stay the same do not look like certainty.
    """
    sizes, graded = [s.size for s in strata], [[a.id for a in s.answers if a.is_graded] for s in strata]
    rose, fell = (
        _weighted(sizes, graded, {id: max(0.0, sign * change) for id, change in differences.items()}, True)
        for sign in (1, -1)
    )
    if rose.value is None or fell.value is None:
        return Figure()
    value = rose.value - fell.value
    if rose.low is None or rose.high is None or fell.low is None or fell.high is None:
        return Figure(value)
    # A pair that rose did not fall, so the two shares err in opposite directions.
    both = rose.value * fell.value
    opposed = math.sqrt(both / ((1 - rose.value) * (1 - fell.value))) if both else 0.0

    def reach(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 + 2 * opposed * one * other)

    return Figure(
        value,
        value - reach(rose.value - rose.low, fell.high - fell.value),
        value + reach(rose.high - rose.value, fell.value - fell.low),
    )
