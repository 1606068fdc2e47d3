"""Who is compared with whom in an audit, and which comparisons have enough answers for an interval."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations

from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.stats.agreement import Comparison, Grade, confusion_table
from benchmark.stats.raters import (
    Cells,
    RatedStratum,
    RaterAgreement,
    cells_of_group,
    cells_of_pair,
    rater_agreement,
)

ALL = ""  # in place of a clinician's name: all of them, pooled


@dataclass(frozen=True)
class RatedAnswer:
    """Each judge's verdicts, and each clinician's grades by name, on the criteria that are compared."""

    verdicts: Sequence[Sequence[bool]]
    grades: Mapping[str, Sequence[Grade]]


@dataclass(frozen=True)
class Pair:
    """A judge, by its place in the design, and a clinician. Or, with no `judge`, two clinicians."""

    judge: int | None
    clinician: str
    colleague: str = ALL

    @property
    def is_pooled(self) -> bool:
        return self.clinician == ALL


class NoInterval(Enum):
    AUDIT_HAS_NONE = auto()
    FEW_ANSWERS = auto()
    THIN_STRATUM = auto()


@dataclass(frozen=True)
class PairAgreement:
    """`answers` and `criteria` count what both gave a definite rating, with no weights."""

    pair: Pair
    answers: int
    criteria: int
    agreement: RaterAgreement
    no_interval: NoInterval | None


Strata = Sequence[tuple[int, Sequence[RatedAnswer]]]  # each one's size, and its graded answers


def _cells_by_pair(answer: RatedAnswer) -> Iterator[tuple[Pair, Cells]]:
    rows = list(answer.grades.values())
    for judge, verdicts in enumerate(answer.verdicts):
        yield Pair(judge, ALL), confusion_table(Comparison(verdicts, rows))
        for name, grades in answer.grades.items():
            yield Pair(judge, name), cells_of_pair(verdicts, grades)
    yield Pair(None, ALL), cells_of_group(rows)
    for one, other in combinations(sorted(answer.grades), 2):
        yield Pair(None, one, other), cells_of_pair(answer.grades[one], answer.grades[other])


def _why_no_interval(strata: Sequence[RatedStratum], has_intervals: bool) -> NoInterval | None:
    if not has_intervals:
        return NoInterval.AUDIT_HAS_NONE
    if sum(len(stratum.answers) for stratum in strata) < MINIMUM_GRADED:
        return NoInterval.FEW_ANSWERS
    return NoInterval.THIN_STRATUM if any(stratum.sampled < 2 for stratum in strata) else None


def pair_agreements(strata: Strata, *, has_intervals: bool) -> list[PairAgreement]:
    """Every pair that rated some criterion in common: the pooled ones first, and then the largest.

    A judge is compared on the graded answers. Clinicians are compared on those that were graded more than
    once, which are a smaller sample of each stratum, and so have larger weights.
    """
    cells: dict[Pair, list[list[Cells]]] = defaultdict(lambda: [[] for _ in strata])
    for place, (_size, answers) in enumerate(strata):
        for answer in answers:
            for pair, counted in _cells_by_pair(answer):
                if any(counted):
                    cells[pair][place].append(counted)
    graded = [len(answers) for _size, answers in strata]
    graded_twice = [sum(len(answer.grades) > 1 for answer in answers) for _size, answers in strata]

    found = []
    for pair, by_stratum in cells.items():
        are_peers = pair.judge is None
        sampled = graded_twice if are_peers else graded
        rated = [
            RatedStratum(size, count, own)
            for (size, _answers), count, own in zip(strata, sampled, by_stratum, strict=True)
        ]
        no_interval = _why_no_interval(rated, has_intervals)
        found.append(
            PairAgreement(
                pair=pair,
                answers=sum(map(len, by_stratum)),
                criteria=round(sum(sum(counted) for own in by_stratum for counted in own)),
                agreement=rater_agreement(rated, are_peers=are_peers, with_intervals=no_interval is None),
                no_interval=no_interval,
            )
        )
    return sorted(found, key=_order)


def _order(found: PairAgreement) -> tuple[object, ...]:
    pair = found.pair
    judge = -1 if pair.judge is None else pair.judge
    return not pair.is_pooled, judge, -found.answers, pair.clinician, pair.colleague
