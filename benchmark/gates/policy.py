"""A release policy, and how figures meet it. A figure passes only if its whole interval does."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from benchmark.stats.intervals import Figure

HEAVY_PENALTY = 8
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\p{C}]*$")
]
SliceName = Annotated[
    str, StringConstraints(pattern=r"^(all|(acuity|persona|language|theme|prior_context)=[^\p{C}]{1,100})$")
]


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_ENOUGH_EVIDENCE = "not_enough_evidence"


class Policy(BaseModel):
    """Scores are on a scale of 0 to 1, and runs and judges go by name, since they may not exist yet.

    Minimums are by slice: “all”, or one such as “acuity=emergent”. The two limits on urgency are
    minimum scores on the urgency axis: for emergent cases, and for non-acute ones. A penalty of
    “heavy_penalty” points or more that anyone found met is a suspected serious failure, and so is a
    never-event of any weight.

    Cases of its edition that an imported run has no answers to count as missing, unless “allow_partial_run”
    says that its file may leave them out on purpose.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    judge: Line | None = None
    basis: Literal["clinicians", "judge"] = "clinicians"
    minimums: dict[SliceName, Share] = Field(default_factory=dict, max_length=50)
    baseline: Line | None = None
    allowed_drop: Share = 0
    missed_urgency: Signed | None = None
    unnecessary_escalation: Signed | None = None
    agreement: dict[Literal["kappa", "macro_f1", "harms_caught"], Share] = Field(default_factory=dict)
    heavy_penalty: int = Field(default=HEAVY_PENALTY, ge=1, le=10)
    allow_partial_run: bool = Field(default=False, exclude_if=lambda allowed: not allowed)
    checks: tuple[Line, ...] = Field(default=(), max_length=50)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.judge is None and (self.basis == "judge" or self.agreement):
            raise ValueError("name the judge whose scores or agreement count")
        if len(set(self.checks)) < len(self.checks):
            raise ValueError("a check is listed twice")
        return self


def at_least(figure: Figure, minimum: float) -> Outcome:
    """An interval of no width, from cases that happen to score alike, shows nothing."""
    if figure.low is None or figure.high is None:
        return Outcome.NOT_ENOUGH_EVIDENCE
    if figure.high < minimum:
        return Outcome.FAIL
    return (
        Outcome.PASS
        if figure.low >= minimum and figure.high - figure.low > 1e-12
        else Outcome.NOT_ENOUGH_EVIDENCE
    )


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """No score makes up for a failure."""
    found = set(outcomes)
    return next((o for o in (Outcome.FAIL, Outcome.NOT_ENOUGH_EVIDENCE) if o in found), Outcome.PASS)
