"""Telling the kinds of table apart by their headers, and showing a person what was recognised."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchmark.formats.advice import Advice
from benchmark.formats.logs import headers as log_headers
from benchmark.formats.logs import sources as log_sources
from benchmark.formats.records import CasesFile, FormatError, GradesFile, LogsFile, ResultsFile
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular import criteria as criterion_tables
from benchmark.formats.tabular import grades as grade_tables
from benchmark.formats.tabular import members as member_tables
from benchmark.formats.tabular import preparation, wide
from benchmark.formats.tabular import results as result_tables
from benchmark.formats.tabular.columns import Header
from benchmark.formats.tabular.criteria import CriteriaFile
from benchmark.formats.tabular.grids import Book
from benchmark.formats.tabular.headers import (
    find_headers,
    nearest_header,
    only_sheet,
    refuse_header,
    sheets_to_read,
)
from benchmark.formats.tabular.matching import Fields, not_found
from benchmark.formats.tabular.members import MembersFile
from benchmark.formats.tabular.tables import MEANINGS, Problems, Reading, Row, plain
from benchmark.notices import some_of

File = CasesFile | ResultsFile | GradesFile | MembersFile | CriteriaFile | LogsFile


@dataclass(frozen=True)
class _Kind:
    """A table has one field from each of `needs`."""

    fields: Fields
    needs: Sequence[Sequence[str]]

    def suffices(self, has: Collection[str]) -> bool:
        return all(any(name in has for name in names) for names in self.needs)


_KINDS = {
    "cases": _Kind(case_tables.FIELDS, [["conversation", "text"]]),
    "results": _Kind(result_tables.FIELDS, [["answer"], ["case_id", "conversation"]]),
    "grades": _Kind(
        grade_tables.COLUMNS, [["grade"], ["clinician", "item"], ["criterion_no", "criterion", "item"]]
    ),
    "members": _Kind(member_tables.COLUMNS, [["email"]]),
    "criteria": _Kind(criterion_tables.COLUMNS, [["criterion"]]),
}
TABLES: Mapping[str, Sequence[str]] = {name: tuple(kind.fields) for name, kind in _KINDS.items()} | {
    "logs": tuple(log_headers.FIELDS)
}
# What the columns of a table of no known kind are matched with.
_ANY: Fields = {**grade_tables.COLUMNS, **result_tables.FIELDS, **case_tables.FIELDS}
_SHOWN = 5


@dataclass(frozen=True)
class Survey:
    """What a table looks like. `kind` is "" if it is not known, and `columns` maps fields to headers."""

    sheets: Sequence[str]
    sheet: str
    encoding: str
    kind: str
    headers: Sequence[str]
    columns: Mapping[str, str]
    rows: Sequence[Sequence[str]]
    header_row: int = 0
    column_for_each: Mapping[str, Sequence[str]] = field(default_factory=dict)


def _recognise(book: Book, reading: Reading) -> tuple[str, list[Header]]:
    """The kind, or "", and its header in each sheet that has one."""
    if reading.kind == "logs":
        return "logs", log_sources.find_headers(book, reading)
    if reading.kind and reading.kind not in _KINDS:
        raise FormatError(f"“{reading.kind}” is not a kind of table. Choose from {', '.join(TABLES)}.")
    asked = "cases" if reading.last_turn_is_answer and reading.kind in ("", "results") else reading.kind
    if asked:
        candidates = [(asked, header) for header in _headers_of(asked, book, reading)]
    else:
        candidates = _of_any_kind(book, reading)
    sheets: dict[str, tuple[str, Header]] = {}
    for name, header in candidates:
        _, earlier = sheets.setdefault(header.grid.sheet, (name, header))
        if earlier.number != header.number and len(header.found) > len(earlier.found):
            sheets[header.grid.sheet] = name, header
    found = list(sheets.values())
    # A sheet of notes may hold one word that is also a header.
    found = [pair for pair in found if len(pair[1].read) > 1] or found
    return found[0][0] if found else asked, [header for _, header in found]


def _headers_of(name: str, book: Book, reading: Reading) -> list[Header]:
    return find_headers(book, _KINDS[name].fields, reading, _KINDS[name].suffices)


def _of_any_kind(book: Book, reading: Reading) -> list[tuple[str, Header]]:
    """The likeliest first. A table of results also has the columns of a table of cases."""
    found = {name: _headers_of(name, book, reading) for name in _KINDS}
    # Results may name a reviewer too, so grades come first only if their headers leave no doubt.
    plainly_grades = [
        header
        for header in found["grades"]
        if header.each
        or ({"criterion_no", "item"} & header.has and not {"grade", "clinician"} & {*header.loose})
    ]
    with_points = [header for header in found["criteria"] if "points" in header.found]
    # A survey's export has its respondents' addresses too, among much else.
    of_people = [
        h for h in found["members"] if {"roles", "languages"} & h.has or len(h.unread) <= len(h.read) + 2
    ]
    in_order = [
        ("grades", plainly_grades),
        *((name, found[name]) for name in ("results", "grades", "cases")),
        ("members", of_people),
        ("criteria", [] if _is_about_cases(book, reading) else with_points),
    ]
    return [(name, header) for name, headers in in_order for header in headers]


def _is_about_cases(book: Book, reading: Reading) -> bool:
    """Such a table has criteria and points too. A column “ID” may just number a list of criteria."""
    headers = find_headers(book, case_tables.FIELDS, reading, lambda has: "criterion" in has)
    return any(
        "conversation" in columns or plain(columns.get("case_id", "id")) != "id"
        for columns in (header.columns for header in headers)
    )


def refuse_if_json(data: bytes) -> None:
    """As when it was copied from a chat with its code fence, or has a comment above it."""
    if found := re.search(rb'(?m)^(\[\s*)?\{\s*"', data[:2000]):
        line = data.count(b"\n", 0, found.start()) + 1
        raise FormatError(f"Line 1: JSON starts at line {line}. Remove the text before it, and any after it.")


def _check_choices(reading: Reading, name: str) -> None:
    fields = _KINDS[name].fields if name else {*_ANY, *member_tables.COLUMNS, *criterion_tables.COLUMNS}
    problems = [
        f"“{chosen}” is not a field of this table. Its fields are {', '.join(fields)}."
        for chosen, header in reading.columns.items()
        if chosen not in fields and (header or chosen not in _ANY)
    ]
    allowed = wide.FOR_EACH.get(name, ()) if name else wide.FOR_EACH["grades"]
    problems += [
        f"This table cannot have several columns of “{chosen}”. It can have several of:"
        f" {', '.join(allowed) or 'none'}."
        for chosen in reading.column_for_each
        if chosen not in allowed
    ]
    problems += [
        f"“{word}” cannot mean “{meaning}”. A word can mean: {', '.join(MEANINGS)}."
        for word, meaning in reading.meanings.items()
        if meaning not in MEANINGS
    ]
    if problems:
        raise FormatError(*problems)


def _refuse_unless_whole(header: Header | None, name: str, book: Book, reading: Reading) -> None:
    """Names every column that is missing, and the headers that are there."""
    has = header.has if header else set()
    needs = [*_KINDS[name].needs]
    if name == "grades" and ("item" not in has or "case_id" in has):
        needs = [["grade"], ["case_id"], ["clinician"], ["criterion_no", "criterion"]]
    if name == "results" and "met" in has:
        needs.append(["criterion", "criterion_no"])
    lacking = [names for names in needs if not has.intersection(names)]
    problems = [*not_found(header, reading), *header.ties()] if header else []
    problems += [
        f"No column is headed {' or '.join(f'“{one}”' for one in names)}."
        for names in lacking
        if not any(reading.columns.get(one) for one in names)
    ]
    advice = ""
    if name == "grades" and ["grade"] in lacking:
        advice = "If it has a column for each clinician or each criterion, say which those are."
    if name == "results" and ["answer"] in lacking and _headers_of("cases", book, reading):
        advice = "If it has no answers, load it as cases, or take the last turn as the answer."
    refuse_header(header, problems or ["The table's columns could not be matched."] * bool(lacking), advice)


def _header(book: Book, reading: Reading, text: bytes) -> tuple[str, Header]:
    if text.startswith(b"```"):
        refuse_if_json(text)
    name, headers = _recognise(book, reading)
    if not headers:
        refuse_if_json(text)
    _check_choices(reading, name)
    if not headers:
        near = nearest_header(book, _KINDS[name].fields if name else _ANY, reading)
        if near is None and reading.header_row:
            raise FormatError(f"The table has no row {reading.header_row}. Say which row is the header.")
        if name:
            _refuse_unless_whole(near, name, book, reading)
        unknown = (
            "This is not a table with headers that Consilium knows. Cases need a column “conversation”,"
            " results “answer”, grades “grade” and members “email”."
        )
        refuse_header(near, [unknown, *(not_found(near, reading) if near else ())])
    header = preparation.settled(only_sheet(headers), name, reading)
    _refuse_unless_whole(header, name, book, reading)
    here = replace(reading, sheet=header.grid.sheet)
    if name == "cases" and find_headers(book, result_tables.FIELDS, here, {"answer", "met"}.issubset):
        raise FormatError("This table holds answers and verdicts. Load it as results.")
    if name == "criteria" and _is_about_cases(book, here):
        raise FormatError(
            "This table gives criteria case by case. Load it as cases, and say which column is the"
            " conversation if none is headed so."
        )
    return name, header


def read(book: Book, reading: Reading, text: bytes = b"") -> File:
    """`text` is how a CSV file starts, which may turn out to be JSON with something above it."""
    name, header = _header(book, reading, text)
    problems = Problems()
    rows, notices = preparation.prepared(header, name, reading, problems)
    try:
        file = _read_rows(name, rows, reading, problems)
    except FormatError as error:
        # What is wrong may well be in a row that its author has removed.
        error.add(notice for notice in notices if Advice.REMOVED_ROWS in notice)
        raise
    others = [g.sheet for g in book.grids if g.sheet != header.grid.sheet and any(map(any, g.top))]
    if others and not reading.sheet and "item" not in header.found:
        notices.append(f"The sheet “{header.grid.sheet}” was read, and these were not: {some_of(others)}.")
    return replace(file, format=f"table of {name}", notices=[*book.notices, *file.notices, *notices])


def _read_rows(name: str, rows: list[Row], reading: Reading, problems: Problems) -> File:
    if name == "members":
        return member_tables.read(rows)
    if name == "criteria":
        return criterion_tables.read(rows)
    if name == "grades":
        return grade_tables.read(rows, reading, problems)
    return (case_tables.read if name == "cases" else result_tables.read)(rows, reading, problems)


def survey(book: Book, reading: Reading) -> Survey:
    if book.sheets and not sheets_to_read(book, reading):
        reading = replace(reading, sheet="")
    name, headers = _recognise(book, reading)
    fields = _KINDS[name].fields if name in _KINDS else {} if name else _ANY
    header = headers[0] if headers else nearest_header(book, fields, reading)
    if header is None:
        return Survey(book.sheets, reading.sheet, book.encoding, name, [], {}, [])
    header = preparation.settled(header, name, reading)
    names = list(header.names)
    while names and not names[-1]:
        names.pop()
    rows = [(row + [""] * len(names))[: len(names)] for row in header.first_rows[:_SHOWN]]
    columns = preparation.columns_in_use(header, name, reading)
    return Survey(
        book.sheets, header.grid.sheet, book.encoding, name, names, columns, rows, header.number,
        header.column_for_each,
    )  # fmt: skip
