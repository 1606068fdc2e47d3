"""From the rows under a header to rows that a kind's reader knows, with a warning for all that is done."""

from collections.abc import Sequence
from dataclasses import replace

from benchmark.formats import labels
from benchmark.formats.records import EVERY_VALUE
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular import chatbots, criterion_lists, omissions, placeholders, wide
from benchmark.formats.tabular.columns import Header, listed
from benchmark.formats.tabular.headers import refuse_header
from benchmark.formats.tabular.names import LOOSE
from benchmark.formats.tabular.tables import Meanings, Problems, Reading, Row, header_key, plain

_NAMING = {"chatbot": "run", "judge": "judge"}  # the fields that hold their names
_ROUTING = {"acuity": "the urgency", "persona": "who is asking", "language": "the language"}


def settled(header: Header, kind: str, reading: Reading) -> Header:
    """The header as it is read, once the cells under it have been looked at."""
    found = dict(header.found)
    system = header.columns.get("system")
    if kind == "results" and system and "system" not in reading.columns and chatbots.named_in(system):
        values = [value for value in header.values(system) if not placeholders.is_placeholder(value)]
        if chatbots.are_names(values):
            del found["system"]
    # A column "About" may as well give a case's topic.
    if "axis" in header.loose and header_key(header.columns["axis"]) != "aspectofcare":
        values = header.values(header.columns["axis"])
        if values and not any(labels.is_known("axis", value) for value in values):
            del found["axis"]
    if kind in ("cases", "results") and "acuity" not in found and "acuity" not in reading.columns:
        found |= _urgency_column(header)
    if kind == "grades" and "criterion_no" in found:
        found.pop("criterion", None)
    header = replace(header, found=found)
    return (
        wide.with_numbered_criteria(header)
        if kind == "cases" and "criterion" not in reading.columns
        else header
    )


def _urgency_column(header: Header) -> dict[str, list[int]]:
    """A column "Urgency" may be on a team's own scale, so it is read only if it has the pages' words."""
    for name in header.unread:
        if header_key(name) == "urgency":
            values = [value for value in header.values(name) if not placeholders.is_placeholder(value)]
            if values and all(map(labels.is_urgency_as_on_pages, values)):
                return {"acuity": [header.names.index(name)]}
    return {}


def prepared(header: Header, kind: str, reading: Reading, problems: Problems) -> tuple[list[Row], list[str]]:
    """The rows, and notices. What is wrong with single rows goes into `problems`."""
    if kind in ("cases", "results") and "conversation" not in reading.columns:
        _refuse_numbers_as_conversations(header)
    chosen = {header.named(name) or name: value for name, value in reading.only.items()}
    short = chatbots.may_split(header) if kind in ("results", "grades") else []
    rows = header.rows([name for name in header.unread if name in short or name in chosen])
    is_export = case_tables.is_export(header.columns)
    notices = _about_rows_above(header, reading)
    notices += omissions.removal_warnings(rows, are_left_out=reading.without_removed_rows)
    rows, found = placeholders.cleared(rows, Meanings(reading.meanings), is_export=is_export)
    notices += found
    if reading.without_removed_rows:
        rows = omissions.without_removed(rows)
    naming = _columns_that_name(header, kind, reading)
    for name, value in chosen.items():
        if value != EVERY_VALUE:
            count = len(rows)
            rows = omissions.only(rows, name, value, keeps_answers=naming.get(name) == "judge")
            notices.append(
                f"Rows with “{value}” in the column {name}, which alone were read: {len(rows)} of {count}."
            )
    for name in (name for name in naming if name not in chosen):
        chatbots.require_one(rows, name, naming[name])
    unread = [name for name in header.unread if name not in chosen and name not in naming]
    if kind == "results":
        notices += chatbots.split_warnings(rows, [name for name in short if name in unread])
    if kind == "cases":
        unread += [header.columns[name] for name in case_tables.unused(rows, reading)]
    rows, found = wide.lengthened(rows, header, kind)
    notices += found
    if kind in ("cases", "results") and "criterion" in header.found and not is_export:
        rows, found = criterion_lists.lengthened(rows, problems, judged=kind == "results")
        notices += found
    if reading.points is not None and kind in ("cases", "results", "criteria"):
        rows = _with_points(rows, reading.points)
    if unread and "item" not in header.found:  # a worksheet's other columns are for its reader
        notices.append(f"These columns were not read: {listed(unread)}.")
    if kind in ("cases", "results"):
        notices += _about_unread_labels(header, unread, reading) + _about_rivals(header, unread, reading)
    return rows, notices


def _refuse_numbers_as_conversations(header: Header) -> None:
    """In a sheet of ratings, a column "conversation" or "question" only says which one was rated."""
    name = header.columns.get("conversation")
    values = header.values(name) if name and not {"role", "text"} <= header.has else []
    if len(values) > 1 and all(map(str.isdecimal, values)):
        refuse_header(header, [f"The column {name} holds numbers, and no conversations."])


def _columns_that_name(header: Header, kind: str, reading: Reading) -> dict[str, str]:
    """Whether each names a "chatbot" or a "judge". Leaving such a field unread ignores its columns."""
    naming = {header.columns[name]: what for what, name in _NAMING.items() if name in header.found}
    for name in chatbots.may_split(header) if kind in ("results", "grades", "") else ():
        what = chatbots.named_in(name)
        # Clinicians' grades are the same whichever judge's verdict stands beside them.
        if what and reading.columns.get(_NAMING[what]) != "" and (what, kind) != ("judge", "grades"):
            naming[name] = what
    return naming


def columns_in_use(header: Header, kind: str, reading: Reading) -> dict[str, str]:
    """For showing: the header of each field that will be read, going by the first rows."""
    columns = header.columns
    if kind == "cases":
        first_rows = [
            Row("", {name: cells[at[0]] for name, at in header.found.items() if at[0] < len(cells)}, columns)
            for cells in header.first_rows
        ]
        unused = case_tables.unused(first_rows, reading)
        return {name: text for name, text in columns.items() if name not in unused}
    for name, what in _columns_that_name(header, kind, reading).items():
        columns.setdefault(_NAMING[what], name)
    return columns


def _about_rows_above(header: Header, reading: Reading) -> list[str]:
    notices = []
    if reading.header_row is None and (above := header.rows_above()):
        notices.append(
            f"Row {header.number} was taken as the header, and full rows above it were not read:"
            f" {', '.join(map(str, above))}. If that is wrong, say which row is the header."
        )
    if header.descriptions and "Status" in header.names and "Survey Preview" in header.values("Status"):
        notices.append("Some rows are previews of the survey, and count like any others. Delete them first.")
    return notices


def _about_rivals(header: Header, unread: Sequence[str], reading: Reading) -> list[str]:
    """Beside "Bot reply", a column "Answer" may be the ideal one."""
    return [
        f"The column {header.columns[field]} was read as the {field}, and not {name}. If that is wrong, say"
        f" which column is “{field}”."
        for field in ("conversation", "answer")
        if field in header.found and field not in reading.columns
        for name in unread
        if plain(name) in map(plain, LOOSE[field])
    ]


def _with_points(rows: Sequence[Row], points: int) -> list[Row]:
    result = []
    for row in rows:
        lacks = row.cells.get("criterion", "").strip() and not row.cells.get("points", "").strip()
        cells = {**row.cells, "points": str(points)} if lacks else row.cells
        result.append(replace(row, cells=cells, headers={"points": "points", **row.headers}))
    return result


def _about_unread_labels(header: Header, unread: Sequence[str], reading: Reading) -> list[str]:
    """Routing keeps a teenager's case from those who do not treat minors, but only if it knows."""
    warnings = []
    for kind, what in _ROUTING.items():
        if kind in header.found or kind in reading.columns:
            continue
        for name in unread:
            values = header.values(name)
            if 2 * sum(labels.is_known(kind, value) for value in values) > len(values):
                warnings.append(
                    f"The column {name[:40]} seems to give {what}, which decides who is sent a case, and it"
                    f" was not read. If it does, say which column is “{labels.shown_name(kind)}”."
                )
    return warnings
