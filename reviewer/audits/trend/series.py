"""One figure across runs: the score, a slice's score, or how often a shared criterion is met."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext as _

from benchmark.notices import some_of
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.criteria import Rate, rate_of_cases
from benchmark.scores.scoring import UNKNOWN, slices_of
from benchmark.stats.intervals import Figure
from reviewer.projects.errors import Refused
from reviewer.projects.models import EMERGENT, Member
from reviewer.runs.reports.charts import slice_label, slice_titles
from reviewer.runs.reports.entrants import Entrant
from reviewer.runs.reports.shared_criteria import uses_in, verdicts_on
from reviewer.runs.reports.shared_uses import Criterion
from reviewer.runs.reports.shortfalls import ASKED_FOR, Shortfall, between, in_brief

MOST_SERIES = 12
NEVER_EVENTS_AT_FIRST = 3


@dataclass(frozen=True)
class Reading:
    """A series' figure in one run. Two are of the same thing only if they have the same `rubrics`.

    `missing` says which answers it leaves out.
    """

    figure: Figure
    rubrics: frozenset[Any]
    clusters: int
    missing: Sequence[str]

    @property
    def cases(self) -> int:
        return len(self.rubrics)

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self.figure), "cases": self.cases, "missing": list(self.missing)}


@dataclass(frozen=True)
class Series:
    """It has a reading for each run, which is `None` if the judge has not scored that run."""

    key: str
    title: str
    readings: Sequence[Reading | None]
    criterion: Criterion | None = None

    @property
    def public_title(self) -> str:
        """For a file or a log, which never has a holdout's words."""
        return self.criterion.to_pass_on().label if self.criterion else self.title


def score_reading(entrant: Entrant, cases: Collection[str] | None = None) -> Reading:
    """On all its cases, or on some."""
    part = entrant.compared if cases is None else entrant.compared.on_cases(cases)
    missing, counted = [], 0
    for kind in (shortfall.kind for shortfall in entrant.shortfalls()):
        expected = entrant.expected[kind] if cases is None else entrant.expected[kind].on_cases(cases)
        if expected.missing > counted:
            missing.append(in_brief(Shortfall(kind, expected.missing - counted, expected), expected.bounds))
            counted = expected.missing
    rubrics = frozenset(map(entrant.rubric_of.__getitem__, part.values))
    return Reading(part.score, rubrics, part.clusters, missing)


class Catalogue:
    """The series that these runs offer. A slice's key is as in "acuity=emergent"."""

    def __init__(self, entrants: Sequence[Entrant | None], reader: Member) -> None:
        self._entrants, self._project = entrants, reader.project
        judged = [entrant for entrant in entrants if entrant]
        self.uses = uses_in([entrant.run for entrant in judged], reader, with_recurring=True)
        of_case = {case: own for one in judged for case, own in one.expected[ASKED_FOR].cases.items()}
        self._cases_in: dict[str, set[str]] = defaultdict(set)
        for case, own in of_case.items():
            for attribute, value in slices_of(own.marking.blank):
                self._cases_in[f"{attribute}={value}"].add(case)
        self._case_count = len(of_case)

    @property
    def slices(self) -> dict[str, str]:
        """Their titles by key, without any that has every case and would only repeat the score."""
        partial = (key for key, cases in self._cases_in.items() if len(cases) < self._case_count)
        order = list(slice_titles())
        keys = sorted(
            partial, key=lambda key: (order.index(key.partition("=")[0]), key.endswith(UNKNOWN), key)
        )
        return {key: self._slice_title(key) for key in keys}

    def _slice_title(self, key: str) -> str:
        attribute, _equals, value = key.partition("=")
        return f"{slice_titles()[attribute]}: {slice_label(self._project, attribute, value)}"

    def score(self) -> Series:
        return Series("score", _("Score"), [score_reading(one) if one else None for one in self._entrants])

    def usual(self) -> list[Series]:
        """For a reader who has chosen none: the emergent cases, and the first never-events."""
        never_events = [key for key, criterion in self.uses.criteria.items() if criterion.is_never_event]
        return self.chosen({f"acuity={EMERGENT}"} & self.slices.keys(), never_events[:NEVER_EVENTS_AT_FIRST])

    def chosen(self, slices: Collection[str], criteria: Collection[str]) -> list[Series]:
        """A criterion is named by its key or by its wording."""
        if len(slices) + len(criteria) > MOST_SERIES:
            raise Refused(_("Choose at most %d groups of cases and criteria.") % MOST_SERIES)
        named = {criterion.key: criterion for name in criteria for criterion in self._named(name)}
        return [*map(self._of_slice, dict.fromkeys(slices)), *map(self._of_criterion, named.values())]

    def _named(self, name: str) -> list[Criterion]:
        """Two, if some cases reward it and others penalise it."""
        found = [
            criterion
            for criterion in self.uses.criteria.values()
            if name == criterion.key
            or (name.strip() and wording_key(name) in map(wording_key, (criterion.text, criterion.label)))
        ]
        if not found:
            message = _("These runs have no shared criterion “%s”. Give its whole wording, or its key.")
            raise Refused(message % name)
        return found

    def _of_slice(self, key: str) -> Series:
        if key not in self._cases_in:
            message = _("These runs have no group of cases “%(key)s”. There are: %(keys)s.")
            raise Refused(message % {"key": key, "keys": some_of(self.slices) or _("none")})
        readings = [score_reading(one, self._cases_in[key]) if one else None for one in self._entrants]
        return Series(key, self._slice_title(key), readings)

    def _of_criterion(self, criterion: Criterion) -> Series:
        readings = [self._rate_reading(one, criterion) if one else None for one in self._entrants]
        return Series(criterion.key, criterion.label, readings, criterion)

    def _rate(self, entrant: Entrant, criterion: Criterion) -> Rate:
        asked, key = entrant.expected[ASKED_FOR], criterion.key
        by_case = {}
        for case, own in asked.cases.items():
            if use := self.uses.of(entrant.rubric_of[case]).get(key):
                by_case[case] = verdicts_on((*own.scored, *own.unscored), use, criterion)
        families = {case: family for case in by_case if (family := asked.cases[case].marking.blank.family)}
        return rate_of_cases(by_case, families)

    def _rate_reading(self, entrant: Entrant, criterion: Criterion) -> Reading:
        rate, missing = self._rate(entrant, criterion), []
        if rate.bounds:
            said = _("Missing verdicts: %(n)d. Depending on how they went, it could be %(bounds)s.")
            missing.append(said % {"n": rate.missing, "bounds": between(rate.bounds)})
        return Reading(
            rate.figure, frozenset(map(entrant.rubric_of.get, rate.by_case)), rate.clusters, missing
        )
