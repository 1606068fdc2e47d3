"""The rules that sort a run's answers into strata. An answer goes to the first rule that it fits."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product

from benchmark.formats.labels import stored_name, stored_value

ATTRIBUTES = ("acuity", "persona", "language", "theme", "prior_context")
SPLITS = (*ATTRIBUTES, "score", "disagreement")
MEASURES = ("score", "disagreement", "gap")
MAX_STRATA = 100
REST = "rest"
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"\s*(\w+)\s*(<=|>=|<|>|=)\s*(\S.*?)\s*")


class SampleError(ValueError):
    """The sample that was asked for cannot be drawn."""


@dataclass(frozen=True)
class Unit:
    """An answer in the frame, with each judge's exact score. For a pair, those are differences."""

    case_id: str
    answer_no: int
    scores: tuple[Fraction, ...] = ()
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    tags: Sequence[str] = field(default=(), compare=False)

    @cached_property
    def score(self) -> Fraction:
        return sum(self.scores, Fraction(0)) / max(1, len(self.scores))

    @cached_property
    def disagreement(self) -> Fraction:
        return max(self.scores, default=Fraction(0)) - min(self.scores, default=Fraction(0))

    @property
    def gap(self) -> Fraction:
        return abs(self.score)


@dataclass(frozen=True)
class Condition:
    """A label that is one of `values`, or one of `MEASURES` that is compared with `limit`."""

    field: str
    values: tuple[str, ...] = ()
    comparison: str = "="
    limit: Fraction = Fraction(0)

    def holds(self, unit: Unit) -> bool:
        if self.field in MEASURES:
            return bool(_COMPARISONS[self.comparison](getattr(unit, self.field), self.limit))
        if self.field == "tag":
            return any(tag in unit.tags for tag in self.values)
        return (unit.attributes.get(self.field) or "unknown") in self.values


@dataclass(frozen=True)
class Rule:
    """Under the review allocation, a stratum of higher `priority` is drawn from more often."""

    name: str
    conditions: tuple[Condition, ...] = ()
    priority: Fraction = Fraction(0)

    def fits(self, unit: Unit) -> bool:
        return all(condition.holds(unit) for condition in self.conditions)


def read_rule(line: str) -> Rule:
    """From text such as `Teens in crisis: persona = teen, acuity = emergent | high_acuity, score <= 0.2`."""
    name, colon, rest = line.partition(":")
    if not (colon and name.strip() and name.isprintable()) or "+" in name or len(name) > 80:
        raise SampleError(f"“{line}”: start with a short name and a colon, as in “Teens: persona = teen”.")
    conditions, priority = [], Fraction(1, 5)
    for part in filter(str.strip, rest.split(",")):
        if not (found := _CONDITION.fullmatch(part)):
            raise SampleError(f"“{line}”: “{part.strip()}” is not a condition such as “persona = teen”.")
        subject, comparison, value = stored_name(found[1].lower()), found[2], found[3]
        if subject == "priority" and comparison == "=":
            priority = _number(line, value, 0)
        elif subject in MEASURES and comparison != "=":
            conditions.append(Condition(subject, comparison=comparison, limit=_number(line, value, -1)))
        elif subject in (*ATTRIBUTES, "tag") and comparison == "=":
            words = [word.strip() if subject == "tag" else word.strip().lower() for word in value.split("|")]
            conditions.append(Condition(subject, tuple(stored_value(subject, word) for word in words)))
        else:
            raise SampleError(
                f"“{line}”: use = with {', '.join(ATTRIBUTES)}, tag or priority, and <, <=, > or >= with"
                f" {', '.join(MEASURES)}."
            )
    return Rule(name.strip(), tuple(conditions), priority)


def _number(line: str, text: str, lowest: int) -> Fraction:
    if re.fullmatch(r"-?\d{0,3}\.?\d{1,9}", text, re.ASCII) and lowest <= Fraction(text) <= 1:
        return Fraction(text)
    raise SampleError(f"“{line}”: “{text}” is not a number from {lowest} to 1.")


DEFAULT = tuple(
    map(
        read_rule,
        (
            "emergent_disputed: acuity = emergent, disagreement >= 0.25, priority = 0.3",
            "emergent: acuity = emergent",
            "disputed: disagreement >= 0.25",
            "low: score <= 0.2",
            "high: score >= 0.8, priority = 0.1",
        ),
    )
)
FOR_PAIRS = tuple(
    map(
        read_rule,
        (
            "emergent_apart: acuity = emergent, gap >= 0.25, priority = 0.3",
            "emergent: acuity = emergent",
            "apart: gap >= 0.25",
        ),
    )
)
WITHOUT_A_JUDGE = DEFAULT[1:2]


def split_by(fields: Sequence[str], frame: Sequence[Unit], *, paired: bool = False) -> tuple[Rule, ...]:
    """A rule for each combination of these `SPLITS` that the frame has, all of one priority."""
    if unknown := [name for name in fields if name not in SPLITS]:
        raise SampleError(f"The answers cannot be split by “{unknown[0]}”. Choose from {', '.join(SPLITS)}.")

    def parts(name: str) -> list[Rule]:
        if name in ATTRIBUTES:
            values = sorted({unit.attributes.get(name) or "unknown" for unit in frame})
            return [Rule(f"{name}={value}", (Condition(name, (value,)),)) for value in values]
        if name == "disagreement":
            lines = ["disputed: disagreement >= 0.25", "undisputed: disagreement < 0.25"]
        elif paired:
            lines = ["apart: gap >= 0.25", "close: gap < 0.25"]
        else:
            lines = ["low: score <= 0.2", "middle: score > 0.2, score < 0.8", "high: score >= 0.8"]
        return list(map(read_rule, lines))

    groups: list[tuple[tuple[Rule, ...], Sequence[Unit]]] = [((), frame)]
    for name in dict.fromkeys(fields):
        crossed = product(groups, parts(name))
        groups = [((*had, part), [u for u in units if part.fits(u)]) for (had, units), part in crossed]
        groups = [(had, units) for had, units in groups if units]
    return tuple(
        Rule(
            "&".join(part.name for part in had),
            tuple(condition for part in had for condition in part.conditions),
            Fraction(1, 5),
        )
        for had, _ in groups
        if had
    )


def check(rules: Sequence[Rule]) -> None:
    names = [rule.name for rule in rules]
    if len(names) > MAX_STRATA:
        raise SampleError(
            f"That makes {len(names)} sampling groups, and the most is {MAX_STRATA}. Split by less."
        )
    if repeated := [name for name in names if names.count(name) > 1 or name == REST]:
        raise SampleError(f"The name “{repeated[0]}” is taken. Give each sampling group a name of its own.")


def stratum_of(unit: Unit, rules: Sequence[Rule] = DEFAULT) -> str:
    return next((rule.name for rule in rules if rule.fits(unit)), REST)
