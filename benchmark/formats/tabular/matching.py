"""Which column holds which field, by its header or by what a person has said."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from benchmark.formats import limits
from benchmark.formats.tabular import names as loose_names
from benchmark.formats.tabular.columns import GIVES, Header, position
from benchmark.formats.tabular.grids import Grid
from benchmark.formats.tabular.tables import Reading, header_key

Fields = Mapping[str, Collection[str]]  # each field's other names
_OWN, _FIRM, _LOOSE = range(3)  # how well a header names a field
_OF_ONE_CRITERION = ("criterion", "criterion_no", "points", "axis", "explanation", "comment", "flawed")
# With a column for each of these, the fields that would not say which of the columns they are about.
_UNCLEAR = {
    "clinician": ("comment", "flawed", "serious_failure"),
    "criterion": _OF_ONE_CRITERION,
    "criterion_no": _OF_ONE_CRITERION,
}


def _positions(patterns: Iterable[str], names: Sequence[str]) -> list[int]:
    """In the order of the patterns, in which "*" stands for any text."""
    found: list[int] = []
    for pattern in patterns:
        if "*" in pattern and pattern.strip() not in names:
            escaped = re.sub(r"[\[?]", r"[\g<0>]", pattern.strip().casefold())
            found += [i for i, name in enumerate(names) if name and fnmatchcase(name.casefold(), escaped)]
        elif (at := position(pattern, names)) is not None:
            found.append(at)
    return list(dict.fromkeys(found))


class Matcher:
    """Tells which of a row's cells name which fields."""

    def __init__(self, fields: Fields, reading: Reading) -> None:
        self.fields = fields
        self.each = {name: headers for name, headers in reading.column_for_each.items() if headers}
        given = {other for name in self.each for other in (name, *GIVES.get(name, ()))}
        if "met" in fields or "grade" in fields:
            given |= {other for name in self.each for other in _UNCLEAR.get(name, ())}
        self.chosen = {name: h for name, h in reading.columns.items() if h and name not in given}
        free = [name for name in fields if name not in reading.columns and name not in given]
        self.known = {
            header_key(other): (name, _LOOSE) for name in free for other in loose_names.LOOSE.get(name, ())
        }
        self.known |= {header_key(other): (name, _FIRM) for name in free for other in fields[name]}
        self.known |= {header_key(name): (name, _OWN) for name in free}

    def header(self, grid: Grid, number: int) -> Header:
        cells = grid.top[number - 1] if number else []
        names = Header(grid, number, cells, {}).names if self.chosen or self.each else []
        chosen = {name: at for name, h in self.chosen.items() if (at := position(h, names)) is not None}
        each = {name: _positions(patterns, names) for name, patterns in self.each.items()}
        each = {name: columns for name, columns in each.items() if columns}
        ranked = {name: [(_OWN, at)] for name, at in chosen.items() if name in self.fields}
        taken = set(chosen.values()).union(*each.values())
        for i, cell in enumerate(cells[: limits.MAX_COLUMNS]):
            if i not in taken and (named := self._named_by(cell[:200])):
                ranked.setdefault(named[0], []).append((named[1], i))
        found = {name: [i for rank, i in at if rank == min(at)[0]] for name, at in ranked.items()}
        loose = {name for name, at in ranked.items() if min(at)[0] == _LOOSE}
        unsure = {name for name in loose if len(found[name]) > 1}
        unsure |= loose_names.out_of_place(found.keys() - loose, loose - unsure, self.fields)
        in_order = sorted(found.keys() - unsure, key=lambda name: found[name][0])
        return Header(grid, number, cells, {name: found[name] for name in in_order}, each, loose - unsure)

    def _named_by(self, cell: str) -> tuple[str, int] | None:
        wrapper, _, inner = cell.partition(".")
        if inner and wrapper.lower() in loose_names.WRAPPERS and header_key(inner) in self.known:
            return self.known[header_key(inner)][0], _LOOSE
        return self.known.get(header_key(cell))


def not_found(header: Header, reading: Reading) -> list[str]:
    """The headers that a person has named, and that the table lacks."""
    named = [*filter(None, reading.columns.values()), *reading.only]
    missing = [wanted for wanted in named if header.named(wanted) is None]
    patterns = (pattern for patterns in reading.column_for_each.values() for pattern in patterns)
    missing += [pattern for pattern in patterns if not _positions([pattern], header.names)]
    return [f"No column is headed “{wanted}”." for wanted in dict.fromkeys(missing)]
