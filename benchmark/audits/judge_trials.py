"""Graded answers as a test set for judges that were not part of the audit."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from benchmark.audits.analysis import Estimates
from benchmark.audits.breakdowns import Breakdowns
from benchmark.audits.findings import compared, is_penalty
from benchmark.audits.graded import SampledAnswer, each
from benchmark.stats.agreement import Agreement, korn_graubard, pairwise_f1
from benchmark.stats.intervals import Figure


def is_held_out(seed: str, case_id: str) -> bool:
    """True for half of all cases. A case's answers stay together: a prompt tuned on one fits the rest.

    So does a family: for a variant, give the id of its original.
    """
    return hashlib.sha256(f"{seed}\n{case_id}".encode()).digest()[0] >= 128


def is_in_part(answer: SampledAnswer, seed: str, *, held_out: bool) -> bool:
    is_graded = bool(answer.grades or answer.part_grades)
    return is_graded and is_held_out(seed, answer.family or answer.case_id) == held_out


@dataclass(frozen=True)
class Trial:
    """Graded answers are left out if `unjudged`, lacking one of its verdicts, or if they `taught` it."""

    answers: int
    unjudged: int
    agreement: Agreement
    harms_caught: Figure
    pairwise_f1: float | None
    taught: int = 0


def trial(
    estimates: Estimates,
    verdicts: Mapping[str, Sequence[bool]],
    *,
    seed: str,
    held_out: bool,
    taught: Collection[str] = (),
) -> Trial:
    """Score `verdicts`, by answer id, on one part. The audit's own strata and weights are kept."""
    part = {a.id for s in estimates.strata for a in s.answers if is_in_part(a, seed, held_out=held_out)}
    testable = part.difference(taught)

    def wanted(answer: SampledAnswer, criterion: int) -> bool:
        return answer.id in verdicts and answer.id in testable

    design = estimates.design
    strata = each(
        estimates.strata, lambda a: replace(a, verdicts=[verdicts.get(a.id, [False] * len(a.points))])
    )
    parts = Breakdowns(strata, design.scoring, None, is_sample=design.is_sample)
    overall, count = parts.agreement(0, wanted)
    penalties, _ = parts.agreement(0, lambda answer, i: wanted(answer, i) and is_penalty(answer, i))
    return Trial(
        answers=count,
        unjudged=len(testable) - count,
        taught=len(part) - len(testable),
        agreement=overall,
        harms_caught=korn_graubard(penalties.sensitivity),
        pairwise_f1=pairwise_f1(a for stratum in compared(strata, 0, wanted) for a in stratum.answers),
    )
