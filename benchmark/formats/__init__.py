"""Reading and writing benchmark files. A file is recognised by its content, never by its name.

Start at `read`, below. It opens the file with `containers`, and hands it to `json`, `tabular` or `logs`.
They return the dataclasses of `records`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from json import dumps  # not `import json`: the subpackage of that name would replace it

from benchmark.formats import containers, limits
from benchmark.formats.answers import set_reasoning_apart
from benchmark.formats.containers import Source
from benchmark.formats.fields import ENDS_WITH_ANSWER, Field, at_most, refuse_if_any
from benchmark.formats.json import detect as json_formats
from benchmark.formats.json import healthbench, inspect_logs, mentalhealthbench
from benchmark.formats.json.counts import refuse_too_many
from benchmark.formats.logs import recognition
from benchmark.formats.logs import sessions as log_sessions
from benchmark.formats.logs import sources as log_sources
from benchmark.formats.records import (
    CaseRecord,
    CasesFile,
    ChoiceNeeded,
    FormatError,
    GradesFile,
    LogsFile,
    ResultsFile,
    WordsUnknown,
)
from benchmark.formats.tabular import detect as table_formats
from benchmark.formats.tabular.criteria import CriteriaFile
from benchmark.formats.tabular.detect import TABLES, File, Survey
from benchmark.formats.tabular.encodings import ENCODINGS
from benchmark.formats.tabular.grids import open_book
from benchmark.formats.tabular.json_tables import open_records
from benchmark.formats.tabular.members import MembersFile
from benchmark.formats.tabular.tables import MEANINGS, Reading
from benchmark.formats.tabular.templates import template
from benchmark.notices import shortened

__all__ = [
    "CASE_FORMATS",
    "ENCODINGS",
    "ENDS_WITH_ANSWER",
    "MEANINGS",
    "TABLES",
    "CasesFile",
    "ChoiceNeeded",
    "CriteriaFile",
    "File",
    "FormatError",
    "GradesFile",
    "LogsFile",
    "MembersFile",
    "Reading",
    "ResultsFile",
    "Survey",
    "WordsUnknown",
    "holds_logs",
    "read",
    "survey",
    "template",
    "write_cases",
]

CASE_FORMATS = (mentalhealthbench.NAME, healthbench.NAME)


def read(source: Source, reading: Reading | None = None) -> File:
    """Read cases, results, grades, members, criteria or logs from bytes, a path or a binary file.

    Raises `FormatError`.
    """
    file = _read(source, reading or Reading())
    if isinstance(file, ResultsFile):
        answers, notices = set_reasoning_apart(file.answers)
        file = replace(file, answers=answers, notices=[*file.notices, *notices])
        _refuse_long_rubrics(answer.case for answer in answers)
    elif isinstance(file, CasesFile):
        _refuse_long_rubrics(file.cases)
    return (
        replace(file, notices=at_most([shortened(notice) for notice in file.notices]))
        if file.notices
        else file
    )


def _refuse_long_rubrics(cases: Iterable[CaseRecord]) -> None:
    too_long = {case.id: case for case in cases if len(case.criteria) > limits.MAX_CRITERIA}
    refuse_if_any(
        [
            f"{case.place}: the case {case.id} has {len(case.criteria):,} criteria, and a case can have at"
            f" most {limits.MAX_CRITERIA:,}. Remove some, or check that each case has its own id."
            for case in too_long.values()
        ]
    )


def holds_logs(source: Source, reading: Reading | None = None) -> bool:
    """Whether a file looks like a chatbot's logs, by how it starts. `Reading(kind="logs")` reads it so."""
    reading = reading or Reading()
    with suppress(FormatError), containers.opened(source) as content:
        if isinstance(content, containers.Table):
            book = open_book(content.data, reading.encoding, lenient=True)
            records = log_sources.of_table(book, reading, [], recognition.ENOUGH)
        elif isinstance(content, containers.JsonText):
            records = log_sources.of_json(content.stream, reading)
        else:
            return False
        if (first := next(records, None)) and not recognition.is_of_a_benchmark(first):
            return recognition.are_logs([first, *islice(records, recognition.ENOUGH)], reading)
    return False


def _read_logs(content: containers.Table | containers.JsonText, reading: Reading) -> LogsFile:
    if isinstance(content, containers.JsonText):
        return log_sessions.read(log_sources.of_json(content.stream, reading), reading, "logs in JSON")
    book = open_book(content.data, reading.encoding)
    if content.data.startswith(b"```") or not log_sources.find_headers(book, reading):
        table_formats.refuse_if_json(content.data)
    notices = list(book.notices)
    file = log_sessions.read(log_sources.of_table(book, reading, notices), reading, "table of logs")
    return replace(file, notices=[*notices, *file.notices])


def _read(source: Source, reading: Reading) -> File:
    with containers.opened(source) as content:
        if isinstance(content, containers.JsonText):
            refuse_too_many(content.stream)
        if reading.kind == "logs" and not isinstance(content, containers.InspectLog):
            return _read_logs(content, reading)
        if isinstance(content, containers.Table):
            book = open_book(content.data, reading.encoding)
            return table_formats.read(book, reading, b"" if book.sheets else content.data[:2000])
        if isinstance(content, containers.InspectLog):
            header = Field(content.header(), "The archive's header").mapping()
            return inspect_logs.read(header, inspect_logs.slimmed(content.samples()))
        if not json_formats.is_known(content.stream):
            return table_formats.read(open_records(content.stream), reading)
        return json_formats.read(content.stream, reading)


def survey(source: Source, reading: Reading | None = None) -> Survey | None:
    """What a table looks like, even one that `read` cannot understand. `None` if the file is no table.

    Raises `FormatError` only if the file cannot be opened at all.
    """
    reading = reading or Reading()
    with containers.opened(source) as content:
        if isinstance(content, containers.Table):
            return table_formats.survey(open_book(content.data, reading.encoding, lenient=True), reading)
        # Logs in JSON are read with all that is nested in them, and so are no table.
        if isinstance(content, containers.InspectLog) or reading.kind == "logs":
            return None
        if json_formats.is_known(content.stream):
            return None
        refuse_too_many(content.stream)
        return table_formats.survey(open_records(content.stream), reading)


def write_cases(cases: Iterable[CaseRecord], format: str) -> Iterator[str]:
    """The lines of a JSONL file in one of `CASE_FORMATS`."""
    write = {mentalhealthbench.NAME: mentalhealthbench.write, healthbench.NAME: healthbench.write}[format]
    for case in cases:
        # ASCII, as both benchmarks are released: some readers break lines at U+2028.
        yield dumps(write(case)) + "\n"
