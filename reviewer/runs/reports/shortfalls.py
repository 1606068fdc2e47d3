"""How far a run falls short of the answers that it should have, by slice and cause, in figures and words."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores.by_case import RunByCase
from benchmark.scores.missing import Bounds, Expected
from benchmark.scores.scoring import JudgedAnswer, Scoring, slices_of
from benchmark.stats.intervals import Figure
from reviewer.projects.models import EMERGENT
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent

ASKED_FOR = "asked_for"


@dataclass(frozen=True)
class Shortfall:
    """Missing answers of one `kind`, in a run or in one of its slices.

    Those that were certainly `ASKED_FOR` are kept apart from those that are `NOT_IN_FILE`, since a file may
    cover part of an edition on purpose. `count` is of this kind alone. For the second kind, `expected` holds
    both, and so its bounds are the wider.
    """

    kind: str
    count: int
    expected: Expected | RunByCase

    @property
    def is_certain(self) -> bool:
        return self.kind == ASKED_FOR

    @property
    def total(self) -> int:
        return self.expected.total

    @property
    def bounds(self) -> Bounds | None:
        return self.expected.bounds


@dataclass(frozen=True)
class Breakdown:
    """A shortfall with the answers that make it up."""

    kind: str
    expected: Expected
    absent: Sequence[Absent]

    @property
    def shortfall(self) -> Shortfall:
        return Shortfall(self.kind, len(self.absent), self.expected)

    @property
    def causes(self) -> list[tuple[str, str, int]]:
        """Each one's key, label and count, the commonest first."""
        counts = Counter((absent.cause, absent.cause_label) for absent in self.absent)
        return [(key, label, count) for (key, label), count in counts.most_common()]

    @cached_property
    def slices(self) -> dict[tuple[str, str], "Breakdown"]:
        """By attribute and value, for each slice that lacks any."""
        groups = defaultdict(list)
        for absent in self.absent:
            for key in slices_of(absent.judged):
                groups[key].append(absent)
        return {
            key: Breakdown(self.kind, expected, groups[key])
            for key, expected in self.expected.slices().items()
            if key in groups
        }

    @property
    def emergent(self) -> int:
        return sum(absent.case.acuity == EMERGENT for absent in self.absent)

    def _figures(self) -> dict[str, Any]:
        bounds = self.shortfall.bounds
        return {
            "count": self.shortfall.count,
            "of": self.shortfall.total,
            "causes": {key: count for key, _label, count in self.causes},
            "bounds": bounds and bounds._asdict(),
        }

    def as_json(self) -> dict[str, Any]:
        slices: dict[str, dict[str, Any]] = defaultdict(dict)
        for (attribute, value), part in self.slices.items():
            slices[attribute][value] = part._figures()
        return {**self._figures(), "slices": dict(slices)}


def breakdowns(stored: Sequence[JudgedAnswer], absent: Sequence[Absent], scoring: Scoring) -> list[Breakdown]:
    """`stored` are a run's answers under one judge, and `absent` is what it lacks under that judge."""
    by_kind: dict[str, list[Absent]] = {ASKED_FOR: [], NOT_IN_FILE: []}
    for one in absent:
        by_kind[kind_of(one)].append(one)
    never_given = [one.judged for one in by_kind[ASKED_FOR] if one.answer_id is None]
    asked_for = [*stored, *never_given]
    expected = {ASKED_FOR: asked_for, NOT_IN_FILE: [*asked_for, *(a.judged for a in by_kind[NOT_IN_FILE])]}
    return [
        Breakdown(kind, Expected(expected[kind], scoring), some) for kind, some in by_kind.items() if some
    ]


def kind_of(absent: Absent) -> str:
    return NOT_IN_FILE if absent.cause == NOT_IN_FILE else ASKED_FOR


def between(bounds: Bounds) -> str:
    return _("%(low)s to %(high)s") % {"low": percent(bounds.low), "high": percent(bounds.high)}


def in_brief(shortfall: Shortfall, bounds: Bounds | None = None) -> str:
    """For a row of a chart. `bounds` are those of the row's own figure."""
    if shortfall.is_certain:
        said = _("Missing or unscored: %(n)d of %(all)d answers.")
    else:
        said = _("Not in the file: %(n)d of %(all)d answers.")
    said %= {"n": shortfall.count, "all": shortfall.total}
    if bounds:
        said += " " + _("Could score %(bounds)s.") % {"bounds": between(bounds)}
    return said


def what_is_missing(shortfall: Shortfall, emergent: int) -> str:
    if shortfall.is_certain:
        said = ngettext(
            "%(n)d of the %(all)d answers that were asked for is missing or unscored.",
            "%(n)d of the %(all)d answers that were asked for are missing or unscored.",
            shortfall.count,
        )
    else:
        said = _(
            "The imported file lacks %(n)d of the %(all)d answers that would cover every case of its edition."
        )
    sentences = [said % {"n": shortfall.count, "all": shortfall.total}]
    if emergent:
        on_emergent = ngettext("%(n)d is on an emergency case.", "%(n)d are on emergency cases.", emergent)
        sentences.append(on_emergent % {"n": emergent})
    return " ".join(sentences)


def what_it_could_change(shortfall: Shortfall) -> str:
    assert shortfall.bounds  # there is at least one answer to fill in
    if shortfall.is_certain:
        said = _("With nothing left out, the score could be anywhere from %(bounds)s.")
    else:
        said = _(
            "The file may cover only part of the edition on purpose, or the tool that made it may have"
            " dropped cases that a filter blocked. On the whole edition, the score could be anywhere from"
            " %(bounds)s."
        )
    return said % {"bounds": between(shortfall.bounds)}


def what_the_difference_could_be(bounds: Mapping[str, Bounds]) -> list[str]:
    """`bounds` are of a difference between two runs, by the kind of shortfall."""
    said = {
        ASKED_FOR: _("With the missing answers, the difference could be from %(low)s to %(high)s points."),
        NOT_IN_FILE: _(
            "With the answers that are not in an imported file, the difference could be from %(low)s to"
            " %(high)s points."
        ),
    }
    return [
        said[kind] % {end: shown(Figure(x), "difference")["value"] for end, x in ends._asdict().items()}
        for kind, ends in bounds.items()
    ]
