"""The options with which a command is told how to read a file."""

from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark import formats
from benchmark.formats.advice import Advice, advice_in
from benchmark.formats.labels import stored_name
from benchmark.formats.tabular.wide import FOR_EACH
from reviewer.portal.uploads import mappings
from reviewer.projects.models import Project

# Messages are the same in the browser, so they name no option. A command adds these where it finds the words.
_OPTIONS = {
    Advice.COLUMN: "--column FIELD=HEADER",
    Advice.COLUMN_FOR_EACH: "--column-for-each FIELD=HEADER",
    Advice.HEADER_ROW: "--header-row N",
    Advice.SHEET: "--sheet NAME",
    Advice.ENCODING: "--encoding NAME",
    Advice.MEANING: "--meaning WORD=MEANING",
    Advice.ONE_VALUE: "--only HEADER=VALUE",
    Advice.ALL_VALUES: "--only HEADER=*",
    Advice.POINTS: "--points N",
    Advice.REMOVED_ROWS: "--without-removed-rows",
    Advice.AS_CASES: "import_cases",
    Advice.AS_RESULTS: "import_results",
    Advice.LAST_TURN: "--last-turn-is-answer",
    Advice.AS_LOGS: "import_logs",
    "load logs into the inbox": "import_logs",
    "choose the healthbench rule": "--scoring healthbench",
    "choose the mentalhealthbench rule": "--scoring mentalhealthbench",
}
_OF_THIS_FILE = ("kind", "last_turn_is_answer", "only", "without_removed_rows")


def with_options(messages: Iterable[str]) -> list[str]:
    """Each message with the options or commands that do what it advises, the first time that it does."""
    told, named = [], set[str]()
    for message in messages:
        options = [
            option for words, option in _OPTIONS.items() if words in message.lower() and option not in named
        ]
        named.update(options)
        told.append(f"{message} (See {', '.join(options)}.)" if options else message)
    return told


def _field_and_header(text: str) -> tuple[str, str]:
    field, sign, header = text.partition("=")
    if not sign:
        raise ArgumentTypeError(f"write “{text}” as FIELD=HEADER")
    return stored_name(field.strip()), header if header.strip() else ""


def _header_and_value(text: str) -> tuple[str, str]:
    header, _, value = text.partition("=")
    if not (header.strip() and value.strip()):
        raise ArgumentTypeError(f"write “{text}” as HEADER=VALUE")
    return header.strip(), value.strip()


def _word_and_meaning(text: str) -> tuple[str, str]:
    word, _, meaning = text.rpartition("=")
    if not word.strip() or meaning.strip().lower() not in formats.MEANINGS:
        raise ArgumentTypeError(f"write “{text}” as WORD=MEANING, with one of {', '.join(formats.MEANINGS)}")
    return word.strip(), meaning.strip().lower()


def add_arguments(parser: ArgumentParser, kind: str) -> None:
    def repeated(option: str, read: Any, metavar: str, help: str) -> None:
        parser.add_argument(option, type=read, action="append", default=[], metavar=metavar, help=help)

    parser.add_argument("--sheet", default="", metavar="NAME", help="the sheet of a workbook to read")
    parser.add_argument(
        "--encoding",
        default="",
        metavar="NAME",
        help="the encoding of a CSV file that is not UTF-8, such as cp1256",
    )
    parser.add_argument(
        "--header-row",
        type=int,
        metavar="N",
        help="the row that has the headers, counting from 1, or 0 if there is no header",
    )
    repeated("--column", _field_and_header, "FIELD=HEADER", "the column that holds a field; FIELD= for none")
    if kind in FOR_EACH:
        about = f"one of the columns for each {' or '.join(FOR_EACH[kind])}; * stands for any text"
        repeated("--column-for-each", _field_and_header, "FIELD=HEADER", about)
    about = f"what a speaker's label or a grade means: {', '.join(formats.MEANINGS)}"
    repeated("--meaning", _word_and_meaning, "WORD=MEANING", about)
    if kind == "logs":
        return
    about = "read only the rows that have this value in this column; HEADER=* reads them all as one chatbot's"
    repeated("--only", _header_and_value, "HEADER=VALUE", about)
    parser.add_argument(
        "--without-removed-rows",
        action="store_true",
        help="leave out a workbook's hidden and struck-out rows",
    )
    if kind != "grades":
        parser.add_argument(
            "--points", type=int, metavar="N", help="the points to give criteria that have none"
        )


def reading_of(options: dict[str, Any], kind: str) -> formats.Reading:
    # A field that is given several columns has a column for each of its values.
    times = Counter(field for field, _header in set(options["column"]))
    several = [pair for pair in options["column"] if times[pair[0]] > 1 and pair[0] in FOR_EACH.get(kind, ())]
    column_for_each: dict[str, list[str]] = {}
    for field, header in (*several, *options.get("column_for_each", ())):
        column_for_each.setdefault(field, []).append(header)
    return formats.Reading(
        sheet=options["sheet"],
        encoding=options["encoding"],
        columns=dict(pair for pair in options["column"] if pair not in several),
        kind=kind,
        last_turn_is_answer=options.get("last_turn_is_answer", False),
        only=dict(options.get("only", ())),
        column_for_each=column_for_each,
        header_row=options["header_row"],
        meanings=dict(options["meaning"]),
        points=options.get("points"),
        without_removed_rows=options.get("without_removed_rows", False),
    )


def read(path: Path, reading: formats.Reading, project: Project | None) -> formats.File:
    """A remembered mapping is the last resort, so that it never changes what a working script loads."""
    try:
        return formats.read(path, reading)
    except formats.FormatError as error:
        may_help = advice_in(error.problems) and not _has_own_mapping(reading)
        survey = _survey(path) if project and may_help else None
        recalled = mappings.recalled(project.id, survey) if project and survey else None
        if recalled is None or recalled.kind not in ("", reading.kind):
            raise
    of_this_file = {name: getattr(reading, name) for name in _OF_THIS_FILE}
    of_this_file |= {
        name: getattr(reading, name) or getattr(recalled, name) for name in ("sheet", "encoding")
    }
    file = formats.read(path, replace(recalled, **of_this_file))
    notice = "It was read with the settings of the project's last file that had the same headers."
    return replace(file, notices=[notice, *file.notices])


def remember(path: Path, reading: formats.Reading, project: Project) -> None:
    if _has_own_mapping(reading) and (survey := _survey(path)):
        mappings.remember(project.id, mappings.key_of(survey.headers), reading)


def _has_own_mapping(reading: formats.Reading) -> bool:
    return mappings.is_a_mapping(replace(reading, last_turn_is_answer=False))


def _survey(path: Path) -> formats.Survey | None:
    with suppress(formats.FormatError):
        if path.is_file():  # a pipe cannot be read twice
            return mappings.surveyed(path, formats.Reading())[1]
    return None
