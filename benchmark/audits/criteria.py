"""What clinicians found on one criterion that many cases share, and how often a judge differs from them."""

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


def criterion_findings(
    strata: Sequence[SampledStratum],
    readings: Mapping[str, Reading],
    wanted: Sequence[Finding],
    *,
    is_sample: bool = True,
) -> CriterionFindings:
    """`readings` are by the id of each answer whose rubric has the criterion.

    As in any part of an audit, there is no interval below 30 graded answers, or 2 in any stratum, and no
    estimate if a stratum has none. The limits are Korn and Graubard's, since these are claims about safety.
    """
    graded = [[a.id for a in stratum.answers if a.grades or a.part_grades] for stratum in strata]
    definite = {id: reading for id, reading in readings.items() if reading.definite}
    has_interval = is_sample and len(definite) >= MINIMUM_GRADED

    def figure(finding: Finding) -> Figure:
        if not (definite and all(graded)):
            return Figure()
        shares = {id: reading.count(finding) / reading.definite for id, reading in definite.items()}
        # An answer without the criterion stays in as an empty row, so that the weights hold.
        tables = [
            np.array([(shares[id], 1 - shares[id]) if id in shares else (0.0, 0.0) for id in ids])
            for ids in graded
        ]
        weights = [stratum.size / len(ids) for stratum, ids in zip(strata, graded, strict=True)]
        found = proportion(tables, weights)
        return korn_graubard(found) if has_interval else found.figure.without_interval()

    return CriterionFindings(
        answers=len(definite),
        grades=sum(reading.definite for reading in definite.values()),
        cannot_tell=sum(reading.grades.count(None) for reading in readings.values()),
        shares={
            finding: Share(sum(reading.count(finding) for reading in definite.values()), figure(finding))
            for finding in wanted
        },
    )
