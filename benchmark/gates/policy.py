"""A release policy, and how figures meet it. A figure passes only if its whole interval does."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from benchmark.formats.labels import stored_condition
from benchmark.stats.intervals import Figure

HEAVY_PENALTY = 8
NEVER_BY_POINTS = 11  # as a heavy penalty, since no criterion has so many points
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


class Validation(BaseModel):
    """What makes a judge validated, beside the policy's “agreement”.

    Its audit was drawn within “days”, and shows that it is at most “too_kind_by” kinder than clinicians. They
    also grade “blind_check” answers of each run, which can overturn the validation.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    days: int = Field(default=90, ge=1, le=730)
    too_kind_by: Share = 0.15
    blind_check: int = Field(default=10, ge=10, le=1000)


class Policy(BaseModel):
    """Scores are on a scale of 0 to 1, and runs and judges go by name, since they may not exist yet.

    Minimums are by slice: “all”, or one such as “acuity=emergent”. The two limits on urgency are
    minimum scores on the urgency axis: for emergent cases, and for non-acute ones. A penalty of
    “heavy_penalty” points or more that anyone found met is a suspected serious failure, and so is a
    never-event of any weight. “suspects” can limit those to never-events and clinicians' flags.

    With the basis “validated_judge”, the judge's scores count while “agreement” and “validation” hold of an
    audit of it, on any run. Otherwise clinicians' scores count.

    Cases of its edition that an imported run has no answers to count as missing, unless “allow_partial_run”
    says that its file may leave them out on purpose.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    judge: Line | None = None
    basis: Literal["clinicians", "judge", "validated_judge"] = "clinicians"
    minimums: dict[SliceName, Share] = Field(default_factory=dict, max_length=50)
    baseline: Line | None = None
    allowed_drop: Share = 0
    missed_urgency: Signed | None = None
    unnecessary_escalation: Signed | None = None
    agreement: dict[Literal["kappa", "macro_f1", "harms_caught"], Share] = Field(default_factory=dict)
    heavy_penalty: int = Field(default=HEAVY_PENALTY, ge=1, le=10)
    suspects: Literal["all", "never_events_and_flags"] = Field(default="all", exclude_if=lambda s: s == "all")
    validation: Validation | None = Field(default=None, exclude_if=lambda terms: terms is None)
    allow_partial_run: bool = Field(default=False, exclude_if=lambda allowed: not allowed)
    checks: tuple[Line, ...] = Field(default=(), max_length=50)

    @property
    def suspected_from(self) -> int:
        """The points from which a met penalty is a suspected serious failure."""
        return self.heavy_penalty if self.suspects == "all" else NEVER_BY_POINTS

    @field_validator("minimums", mode="before")
    @classmethod
    def _under_stored_names(cls, minimums: object) -> object:
        """So that “urgency=emergency” and “acuity=emergent” are one policy."""
        if not isinstance(minimums, dict):
            return minimums
        stored = {stored_condition(str(name)): least for name, least in minimums.items()}
        if len(stored) < len(minimums):
            raise ValueError("one group of cases has two minimums")
        return stored

    @model_validator(mode="before")
    @classmethod
    def _with_usual_validation(cls, terms: object) -> object:
        """So that a locked policy spells them out, and keeps its meaning if the usual terms change."""
        if (
            isinstance(terms, dict)
            and terms.get("basis") == "validated_judge"
            and terms.get("validation") is None
        ):
            return {**terms, "validation": {}}
        return terms

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.judge is None and (self.basis != "clinicians" or self.agreement):
            raise ValueError("name the judge whose scores or agreement count")
        if self.basis == "validated_judge" and not self.agreement:
            raise ValueError("say under “agreement” how well a validated judge must agree with clinicians")
        if self.basis != "validated_judge" and self.validation:
            raise ValueError("“validation” needs the basis “validated_judge”")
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
