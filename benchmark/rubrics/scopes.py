"""The cases that a standing criterion applies to, by their labels."""

from collections.abc import Mapping, Sequence

from benchmark.formats.records import Labels
from benchmark.scores.scoring import UNKNOWN

LABELS = ("acuity", "persona", "language", "theme", "prior_context", "tag")

# For each label that it names, the values of which a case must have one. An empty scope is every case.
Scope = Mapping[str, Sequence[str]]


def reaches(scope: Scope, labels: Labels) -> bool:
    return all(not _values_of(name, labels).isdisjoint(wanted) for name, wanted in scope.items())


def _values_of(name: str, labels: Labels) -> set[str]:
    if name == "tag":
        return set(labels.tags)
    if name == "prior_context":
        return {{True: "true", False: "false", None: UNKNOWN}[labels.prior_context]}
    value = getattr(labels, name) or UNKNOWN
    # A criterion for Portuguese is for Brazilian Portuguese too.
    return {value, value.partition("-")[0]} if name == "language" else {value}


def in_order(scope: Scope) -> dict[str, list[str]]:
    """One form for each scope, so that two can be compared."""
    return {name: sorted(set(scope[name])) for name in LABELS if scope.get(name)}
