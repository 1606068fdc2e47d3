"""Reading and writing benchmark files. A file is recognised by its content, never by its name.

Start at `read`, below. It opens the file with `containers`, and hands it to `json` or `tabular`. Both
return the dataclasses of `records`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from json import dumps  # not `import json`: the subpackage of that name would replace it

from benchmark.formats import containers
from benchmark.formats.answers import set_reasoning_apart
from benchmark.formats.containers import Source
from benchmark.formats.fields import ENDS_WITH_ANSWER, Field
from benchmark.formats.json import detect as json_formats
from benchmark.formats.json import healthbench, inspect_logs, mentalhealthbench
from benchmark.formats.records import CaseRecord, CasesFile, FormatError, GradesFile, ResultsFile
from benchmark.formats.tabular import detect as table_formats
from benchmark.formats.tabular.criteria import CriteriaFile
from benchmark.formats.tabular.detect import TABLES, File, Survey, template
from benchmark.formats.tabular.encodings import ENCODINGS
from benchmark.formats.tabular.members import MembersFile
from benchmark.formats.tabular.tables import Reading

__all__ = [
    "CASE_FORMATS",
    "ENCODINGS",
    "ENDS_WITH_ANSWER",
    "TABLES",
    "CasesFile",
    "CriteriaFile",
    "File",
    "FormatError",
    "GradesFile",
    "MembersFile",
    "Reading",
    "ResultsFile",
    "Survey",
    "read",
    "survey",
    "template",
    "write_cases",
]

CASE_FORMATS = (mentalhealthbench.NAME, healthbench.NAME)


def read(source: Source, reading: Reading | None = None) -> File:
    """Read cases, results, grades, members or criteria from bytes, a path or a binary file.

    Raises `FormatError`.
    """
    file = _read(source, reading or Reading())
    if isinstance(file, ResultsFile):
        answers, notices = set_reasoning_apart(file.answers)
        return replace(file, answers=answers, notices=[*file.notices, *notices])
    return file


def _read(source: Source, reading: Reading) -> File:
    with containers.opened(source) as content:
        if isinstance(content, containers.Table):
            return table_formats.read(content.data, reading)
        if isinstance(content, containers.InspectLog):
            header = Field(content.header(), "The archive's header").mapping()
            return inspect_logs.read(header, inspect_logs.slimmed(content.samples()))
        return json_formats.read(content.stream, reading.last_turn_is_answer)


def survey(source: Source, reading: Reading | None = None) -> Survey | None:
    """What a table looks like, even one that `read` cannot understand. `None` if the file is no table.

    Raises `FormatError` only if the file cannot be opened at all.
    """
    with containers.opened(source) as content:
        if not isinstance(content, containers.Table):
            return None
        return table_formats.survey(content.data, reading or Reading())


def write_cases(cases: Iterable[CaseRecord], format: str) -> Iterator[str]:
    """The lines of a JSONL file in one of `CASE_FORMATS`."""
    write = {mentalhealthbench.NAME: mentalhealthbench.write, healthbench.NAME: healthbench.write}[format]
    for case in cases:
        # ASCII, as both benchmarks are released: some readers break lines at U+2028.
        yield dumps(write(case)) + "\n"
