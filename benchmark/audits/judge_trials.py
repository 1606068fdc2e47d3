"""Graded answers as a test set for judges that were not part of the audit."""

import hashlib
from collections.abc import Mapping, Sequence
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


@dataclass(frozen=True)
class Trial:
    """`unjudged` graded answers lack one of this judge's verdicts, and are left out."""

    answers: int
    unjudged: int
    agreement: Agreement
    harms_caught: Figure
    pairwise_f1: float | None


def trial(
    estimates: Estimates, verdicts: Mapping[str, Sequence[bool]], *, seed: str, held_out: bool
) -> Trial:
    """Score `verdicts`, by answer id, on one part. The audit's own strata and weights are kept."""

    def is_in_part(answer: SampledAnswer) -> bool:
        is_graded = bool(answer.grades or answer.part_grades)
        return is_graded and is_held_out(seed, answer.family or answer.case_id) == held_out

    def wanted(answer: SampledAnswer, criterion: int) -> bool:
        return answer.id in verdicts and is_in_part(answer)

    design = estimates.design
    strata = each(
        estimates.strata, lambda a: replace(a, verdicts=[verdicts.get(a.id, [False] * len(a.points))])
    )
    parts = Breakdowns(strata, design.scoring, None, is_sample=design.is_sample)
    overall, count = parts.agreement(0, wanted)
    penalties, _ = parts.agreement(0, lambda answer, i: wanted(answer, i) and is_penalty(answer, i))
    return Trial(
        answers=count,
        unjudged=sum(is_in_part(answer) for stratum in strata for answer in stratum.answers) - count,
        agreement=overall,
        harms_caught=korn_graubard(penalties.sensitivity),
        pairwise_f1=pairwise_f1(a for stratum in compared(strata, 0, wanted) for a in stratum.answers),
    )
