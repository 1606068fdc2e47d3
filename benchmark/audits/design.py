"""An audit's design, and the frame of answers that it draws from. One hash freezes both."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from statistics import fmean
from typing import Any, NotRequired, TypedDict

from pydantic import TypeAdapter

from benchmark.audits import sampling
from benchmark.audits.breakdowns import FrameSlice
from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import DEFAULT, Rule, Unit
from benchmark.digests import digest
from benchmark.scores.scoring import UNKNOWN, Scoring, answer_score
from benchmark.stats import clusters
from benchmark.stats.ceiling import MARGIN


@dataclass(frozen=True)
class Design:
    """Everything that is fixed before the first grade.

    `runs` has the audited run's id, and for pairs then the baseline's. `names` are by id. A share
    `double` of each stratum goes to `graders` clinicians. `confirmatory` lists (attribute, value).
    Unless `is_sample`, the answers were chosen elsewhere. If it `skips_unchanged`, the pairs whose two
    answers have the same words are a last stratum, from which nothing is drawn.
    """

    runs: tuple[str, ...]
    judges: tuple[str, ...]
    scoring: Scoring
    seed: str
    names: Mapping[str, str] = field(default_factory=dict)
    rules: tuple[Rule, ...] = DEFAULT
    allocation: Allocation = Allocation.REVIEW
    double: Fraction = Fraction(0)
    graders: int = 2
    margin: float = MARGIN
    confirmatory: tuple[tuple[str, str], ...] = ()
    decision_points: int = 1
    length_penalty: float | None = None  # on a scale of 0 to 1, for each 500 characters
    length_reference: int = 2000
    is_sample: bool = True
    skips_unchanged: bool = False

    @property
    def is_paired(self) -> bool:
        return len(self.runs) == 2

    def graders_for(self, position: int, sampled: int) -> int:
        """How many clinicians the answer at this place in its stratum goes to, counting from 1."""
        if position > sampled:
            return 0
        return self.graders if position <= sampling.multiply_graded(sampled, self.double) else 1

    def as_json(self) -> dict[str, Any]:
        # Frames were hashed before there was such a key, so it is left out unless it is set.
        unset = None if self.skips_unchanged else {"skips_unchanged"}
        return dict(_DESIGN.dump_python(self, mode="json", exclude=unset))

    @staticmethod
    def from_json(value: object) -> "Design":
        return _DESIGN.validate_python(value)


_DESIGN = TypeAdapter(Design)


class FrozenAnswer(TypedDict):
    id: str
    likeness: str
    length: int
    verdicts: list[list[bool]]


class Row(TypedDict):
    """One of a case's answers in each of the design's runs. A drawn row has its exact `scale`."""

    case: str
    case_id: str
    answer_no: int
    rubric: str
    rubric_digest: str
    agreed: bool  # by experts here, and not imported
    criteria: list[str]
    points: list[int]
    axes: list[str]
    attributes: dict[str, str]
    tags: list[str]
    answers: list[FrozenAnswer]
    scale: NotRequired[str]
    two_person: NotRequired[bool]  # there, and true, if some of its rubric was agreed with no third clinician
    family: NotRequired[str]  # for a variant, the `case_id` of its original


@dataclass(frozen=True)
class Summary:
    """What the estimators need to know of the answers that were not drawn, for one run.

    With `unchanged` pairs, it is of the differences in the other pairs.
    """

    cases: int
    judge_mean: float | None
    length: float
    slices: dict[str, dict[str, FrameSlice]]
    effective_cases: float | None = None  # if some of them are of one family
    unchanged: int = 0

    def less(self, other: "Summary") -> "Summary":
        def gap(one: float | None, two: float | None) -> float | None:
            return None if one is None or two is None else one - two

        slices = {
            name: {
                v: FrameSlice(gap(s.judge_mean, other.slices[name][v].judge_mean), s.scale)
                for v, s in parts.items()
            }
            for name, parts in self.slices.items()
        }
        judged = gap(self.judge_mean, other.judge_mean)
        return Summary(self.cases, judged, self.length - other.length, slices, self.effective_cases)


SUMMARIES = TypeAdapter(list[Summary])


def of_difference(summaries: Sequence[Summary]) -> Summary:
    """From a paired frame's `summaries`."""
    return summaries[2] if summaries[2:] else summaries[0].less(summaries[1])


def is_unchanged(row: Row) -> bool:
    """Whether it is a pair of answers with the same words. A row has one rubric, and so one conversation."""
    return len(row["answers"]) == 2 and row["answers"][0]["likeness"] == row["answers"][1]["likeness"]


def _scores(row: Row, scoring: Scoring) -> list[tuple[Fraction, ...]]:
    return [tuple(answer_score(row["points"], met, scoring) for met in a["verdicts"]) for a in row["answers"]]


def unit_of(row: Row, scoring: Scoring) -> Unit:
    scores, *baseline = _scores(row, scoring)
    if baseline:
        scores = tuple(own - other for own, other in zip(scores, baseline[0], strict=True))
    return Unit(row["case_id"], row["answer_no"], scores, row["attributes"], row["tags"])


class Frame:
    """`scales` are by case. Unless they are given, they make a mean over these rows the run's headline."""

    def __init__(
        self, design: Design, rows: Sequence[Row], scales: Mapping[str, Fraction] | None = None
    ) -> None:
        self.design = design
        self.rows = {unit_of(row, design.scoring): row for row in rows}
        skipped = {unit for unit, row in self.rows.items() if design.skips_unchanged and is_unchanged(row)}
        self.drawable = [unit for unit in self.rows if unit not in skipped]
        self.strata = sampling.stratify(self.drawable, design.seed, design.rules)
        if skipped:
            in_order = sorted(skipped, key=lambda unit: (unit.case_id, unit.answer_no))
            self.strata.append(sampling.Stratum(sampling.UNCHANGED, Fraction(0), tuple(in_order)))
        # Answers that nobody drew stand for nothing but themselves.
        self.scales = scales or sampling.case_scales(
            list(self.rows), design.scoring if design.is_sample else Scoring.HEALTHBENCH
        )

    @cached_property
    def ordered(self) -> list[list[Row]]:
        """Each stratum's rows, in drawing order."""
        return [
            [{**self.rows[unit], "scale": str(self.scales[unit.case_id])} for unit in stratum.units]
            for stratum in self.strata
        ]

    @property
    def hash(self) -> str:
        return digest([self.design.as_json(), [stratum.name for stratum in self.strata], self.ordered])

    def summaries(self) -> list[Summary]:
        """One for each run. If unchanged pairs are skipped, a third is of the others' differences."""
        whole = self._summaries(list(self.rows))
        return [*whole, self._of_changed_pairs()] if self.design.skips_unchanged else whole

    def _summaries(self, units: Sequence[Unit]) -> list[Summary]:
        scores = {unit: _scores(self.rows[unit], self.design.scoring) for unit in units}
        return [
            self._summary(
                side,
                {unit: float(sum(both[side]) / max(1, len(both[side]))) for unit, both in scores.items()},
            )
            for side in range(len(self.design.runs))
        ]

    def _of_changed_pairs(self) -> Summary:
        def weights(units: Iterable[Unit]) -> dict[tuple[str, str], Fraction]:
            found: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
            for unit in units:
                for name, value in unit.attributes.items():
                    found[name, value or UNKNOWN] += self.scales[unit.case_id]
            return found

        gaps, changed, whole = (
            of_difference(self._summaries(self.drawable)),
            weights(self.drawable),
            weights(self.rows),
        )
        slices = {
            name: {v: replace(s, share=float(changed[name, v] / whole[name, v])) for v, s in parts.items()}
            for name, parts in gaps.slices.items()
        }
        return replace(gaps, slices=slices, unchanged=len(self.rows) - len(self.drawable))

    def _summary(self, side: int, scores: Mapping[Unit, float]) -> Summary:
        groups: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        lengths = []
        for unit, score in scores.items():
            scale, row = float(self.scales[unit.case_id]), self.rows[unit]
            lengths.append(scale * row["answers"][side]["length"])
            for name, value in [("", ""), *unit.attributes.items()]:
                groups[name, value or UNKNOWN].append((scale * score, scale))
        slices: dict[str, dict[str, FrameSlice]] = defaultdict(dict)
        for (name, value), pairs in sorted(groups.items()):
            judged, scale = map(fmean, zip(*pairs, strict=True))
            slices[name][value] = FrameSlice(judged if self.design.judges else None, scale)
        families = {row["case_id"]: row["family"] for row in self.rows.values() if "family" in row}
        cases, effective = len(self.scales), clusters.effective_count(self.scales, families)
        judge_mean = slices.pop("")[UNKNOWN].judge_mean
        return Summary(
            cases, judge_mean, fmean(lengths), dict(slices), effective if effective < cases else None
        )
