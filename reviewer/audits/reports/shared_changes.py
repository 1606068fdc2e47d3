"""A paired audit by shared criterion: how each changed from the baseline, by clinicians and by judges."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext as _

from benchmark.audits.criteria import Finding, Reading, paired_change
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.stats.intervals import Figure
from reviewer.audits.reports.shared_criteria import BETTER, WORSE, AuditCriteria
from reviewer.projects.web.formatting import shown
from reviewer.runs.reports.shared_uses import Criterion


@dataclass(frozen=True)
class PairedRow:
    """`pairs` have a definite grade on both answers, and the judges' figures are from the same ones.

    `moved` has the ids of the answers of each pair that clinicians found worse, and of each found better.
    """

    criterion: Criterion
    pairs: int
    moved: dict[str, list[tuple[str, str]]]
    by_clinicians: Figure
    by_judge: dict[str, Figure]

    @property
    def rank(self) -> tuple[bool, int]:
        return not self.criterion.is_never_event, len(self.moved[BETTER]) - len(self.moved[WORSE])

    @property
    def cells(self) -> list[tuple[str, dict[str, str]]]:
        """Whose each figure is, and its text. One with no interval is left out."""
        judged = ((_("By the judge “%(name)s”") % {"name": name}, one) for name, one in self.by_judge.items())
        too_few = {"value": _("too few pairs"), "interval": ""}
        return [
            (whose, too_few if figure.low is None else shown(figure, "difference"))
            for whose, figure in [(_("By clinicians"), self.by_clinicians), *judged]
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            **self.criterion.as_json(),
            "pairs": self.pairs,
            **{way: len(pairs) for way, pairs in self.moved.items()},
            "change": asdict(self.by_clinicians),
            "judges": {name: asdict(figure) for name, figure in self.by_judge.items()},
        }


def paired_rows(criteria: AuditCriteria) -> list[PairedRow]:
    """Never-events, and then by how many more pairs got worse than better. None unless it is paired."""
    difference = criteria.evidence.analysis.difference
    if difference is None:
        return []
    rows = (_row(criteria, criterion, difference.strata) for criterion in criteria.uses.criteria.values())
    return sorted((row for row in rows if row.pairs), key=lambda row: row.rank)


def _pairs(strata: Sequence[SampledStratum]) -> Iterator[tuple[SampledAnswer, SampledAnswer]]:
    return ((a, a.baseline) for stratum in strata for a in stratum.answers if a.baseline and a.is_graded)


def _row(criteria: AuditCriteria, criterion: Criterion, strata: Sequence[SampledStratum]) -> PairedRow:
    def differences(judge: int | None) -> dict[tuple[str, str], float]:
        """By the judge, or with none by clinicians."""

        def met(reading: Reading) -> float:
            return reading.count(Finding.MET) / reading.definite if judge is None else bool(reading.verdict)

        now, before = (dict(criteria.readings(criterion, side, judge)) for side in (0, 1))
        return {
            (own.id, other.id): met(now[own.id]) - met(before[other.id])
            for own, other in _pairs(strata)
            if own.id in now and now[own.id].definite and before[other.id].definite
        }

    def figure(by_pair: dict[tuple[str, str], float]) -> Figure:
        return paired_change(strata, {own: change for (own, _other), change in by_pair.items()})

    graded = differences(None)
    moved: dict[str, list[tuple[str, str]]] = {WORSE: [], BETTER: []}
    for pair, change in graded.items():
        if change:
            moved[WORSE if (change > 0) == criterion.is_penalty else BETTER].append(pair)
    by_judge = {judge.name: figure(differences(n)) for n, judge in enumerate(criteria.evidence.judges)}
    return PairedRow(criterion, len(graded), moved, figure(graded), by_judge)


def answers_that_moved(criteria: AuditCriteria, criterion: Criterion, way: str) -> set[str]:
    difference = criteria.evidence.analysis.difference
    pairs = _row(criteria, criterion, difference.strata).moved[way] if difference else []
    return {id for pair in pairs for id in pair}
