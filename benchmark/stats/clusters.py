"""Variants of one case tend to score alike, so an interval over cases counts their family as one cluster.

With no family, each formula here is the usual one for independent cases.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from types import MappingProxyType

Families = Mapping[str, str]  # the id of each variant's original, by its own
NO_FAMILIES: Families = MappingProxyType({})


def sizes(cases: Iterable[str], families: Families) -> Counter[str]:
    """How many of these cases each cluster has. A case with no family is a cluster of its own."""
    return Counter(families.get(case, case) for case in set(cases))


def count(cases: Iterable[str], families: Families) -> int:
    return len(sizes(cases, families) if families else set(cases))


def effective_count(cases: Iterable[str], families: Families) -> float:
    """How many independent cases these are worth if a family's cases always score the same."""
    if not families:
        return float(len(set(cases)))
    each = sizes(cases, families).values()
    return sum(each) ** 2 / sum(size**2 for size in each)


def errors(values: Mapping[str, float], families: Families) -> dict[str, float]:
    """Each cluster's part in the error of the mean over cases. Their squares add up to its variance.

    A large family pulls the mean towards itself, and the root allows for that (Bell and McCaffrey's CR2).
    One cluster alone tells nothing of the error, and gives none.
    """
    cases, by_cluster = len(values), defaultdict(list)
    mean = math.fsum(values.values()) / cases
    if not families and cases > 1:  # the same, with each case a cluster
        root = math.sqrt(cases * (cases - 1))
        return {case: (value - mean) / root for case, value in values.items()}
    for case, value in values.items():
        by_cluster[families.get(case, case)].append(value - mean)
    if len(by_cluster) < 2:
        return {}
    return {name: math.fsum(own) / math.sqrt(cases * (cases - len(own))) for name, own in by_cluster.items()}


def variance(parts: Mapping[str, float]) -> float:
    return math.fsum([part**2 for part in parts.values()])
