"""Reading and writing benchmark files. A file is recognised by its content, never by its name."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain

from benchmark.formats import grade_tables, healthbench, mentalhealthbench, meta_evaluation, simple_evals
from benchmark.formats.fields import Field, read_all, refuse_if_any
from benchmark.formats.records import CaseRecord, CasesFile, FormatError, GradesFile, ResultsFile
from benchmark.formats.tables import Reading, read_table
from benchmark.formats.unpacking import decode, json_values, unpack

__all__ = [
    "CASE_FORMATS",
    "CasesFile",
    "FormatError",
    "GradesFile",
    "Reading",
    "ResultsFile",
    "read",
    "write_cases",
]

CASE_FORMATS = (mentalhealthbench.NAME, healthbench.NAME)
_EXPECTED = "Consilium reads MentalHealthBench and HealthBench JSONL, and simple-evals results."


def read(data: bytes, reading: Reading | None = None) -> CasesFile | ResultsFile | GradesFile:
    """Read a file of cases, results or grades, plain, gzipped or zipped. Raises `FormatError`."""
    data = data if b"xl/workbook" in data[-(2**16) :] else unpack(data)
    if data.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] not in (b"", b"{", b"["):
        try:
            table = read_table(data, grade_tables.COLUMNS, required="grade", reading=reading or Reading())
        except FormatError as error:
            raise FormatError(
                f"Line 1: this is not a JSON or JSONL file, or a table of grades. {error}"
            ) from None
        return grade_tables.read(table)
    text = decode(data)
    rows = (Field(value, place) for place, value in json_values(text))
    first = next(rows, None)
    if first is None:
        raise FormatError("The file is empty.")
    if meta_evaluation.recognises(first.mapping()):
        return meta_evaluation.read(chain([first], rows))
    for module in (mentalhealthbench, healthbench):
        if module.recognises(first.mapping()):
            cases = read_all(chain([first], rows), module.read)
            refuse_if_any(_repeated_ids(cases))
            return CasesFile(module.NAME, cases)
    if not simple_evals.recognises(first.mapping()):
        first.refuse(f"its fields are not those of a known format. {_EXPECTED}")
    if second := next(rows, None):
        second.refuse("a results file holds one JSON document, and a second one starts here.")
    return simple_evals.read(first.mapping())


def _repeated_ids(cases: Iterable[CaseRecord]) -> list[str]:
    first: dict[str, CaseRecord] = {}
    return [
        f"{case.place}: the id {case.id} was already used ({first[case.id].place.lower()})."
        for case in cases
        if first.setdefault(case.id, case) is not case
    ]


def write_cases(cases: Iterable[CaseRecord], format: str) -> Iterator[str]:
    """The lines of a JSONL file in one of `CASE_FORMATS`."""
    write = {mentalhealthbench.NAME: mentalhealthbench.write, healthbench.NAME: healthbench.write}[format]
    for case in cases:
        # ASCII, as both benchmarks are released: some readers break lines at U+2028.
        yield json.dumps(write(case)) + "\n"
