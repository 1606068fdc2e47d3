"""When criteria in different cases are one and the same."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any


def wording_key(text: str) -> str:
    """Texts that differ only in capitals, spacing or a closing full stop are one wording."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")


def cluster_of(extra: Mapping[str, Any]) -> str:
    """The tag with which HealthBench marks a consensus criterion, from the rest of its row."""
    tags = extra.get("tags")
    found = (tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else ()
    return next((tag for tag in found if tag.startswith("cluster:")), "")


def cluster_in_words(tag: str) -> str:
    return tag.removeprefix("cluster:").replace("_", " ")


@dataclass(frozen=True)
class Use:
    """A criterion in one case's rubric."""

    case: Hashable
    text: str
    points: int
    axis: str = ""
    cluster: str = ""


@dataclass(frozen=True)
class Group:
    """Uses that are one criterion. Its points and axis are the commonest, and so is the first wording."""

    uses: Sequence[Use]

    @property
    def cases(self) -> int:
        return len({use.case for use in self.uses})

    @property
    def wordings(self) -> list[str]:
        by_key: dict[str, str] = {}
        for text, _count in Counter(use.text.strip() for use in self.uses).most_common():
            by_key.setdefault(wording_key(text), text)
        return list(by_key.values())

    @property
    def points(self) -> int:
        return mode(use.points for use in self.uses)

    @property
    def axis(self) -> str:
        return mode(use.axis for use in self.uses)

    @property
    def cluster(self) -> str:
        return next((use.cluster for use in self.uses if use.cluster), "")


def recurring(uses: Iterable[Use]) -> list[Group]:
    """Criteria with a cluster tag, or with one wording in several cases. Those in most cases come first."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to load, and work pages need only `wording_key`

    by_wording: dict[str, list[Use]] = defaultdict(list)
    for use in uses:
        if key := wording_key(use.text):
            by_wording[key].append(use)
    # A wording that has two tags joins them, so the groups are the connected parts of a graph.
    parts = DisjointSet([("wording", key) for key in by_wording])
    for key, alike in by_wording.items():
        for cluster in {use.cluster for use in alike} - {""}:
            parts.add(("cluster", cluster))
            parts.merge(("wording", key), ("cluster", cluster))
    joined: dict[object, list[Use]] = defaultdict(list)
    for key, alike in by_wording.items():
        joined[parts["wording", key]] += alike
    groups = (Group(alike) for alike in joined.values())
    return sorted((group for group in groups if group.cluster or group.cases > 1), key=lambda g: -g.cases)
