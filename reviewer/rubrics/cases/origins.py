"""How a case came to be written, where a study wrote it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from uuid import UUID

from benchmark.formats.records import Json

# Each is given cases and the names to use for members, and tells of those cases that are its own.
SOURCES: dict[str, Callable[[Collection[UUID], Mapping[UUID, str]], dict[UUID, Json]]] = {}


def of_cases(cases: Collection[UUID], names: Mapping[UUID, str]) -> dict[UUID, Json]:
    found: dict[UUID, Json] = defaultdict(dict)
    for name, source in SOURCES.items():
        for case, told in source(cases, names).items():
            found[case][name] = told
    return found
