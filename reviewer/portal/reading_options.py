"""The options with which a command is told how to read a file."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from typing import Any

from benchmark import formats

# Messages are the same in the browser, so they name no option. A command adds it after these words.
_OPTIONS = {
    "Load logs into the inbox": "import_logs",
    "choose the healthbench rule": "--scoring healthbench",
    "choose the mentalhealthbench rule": "--scoring mentalhealthbench",
}


def with_options(messages: Iterable[str]) -> list[str]:
    """Each message with the options or commands that do what it advises."""
    told = []
    for message in messages:
        for advice, option in _OPTIONS.items():
            message = message.replace(advice, f"{advice} ({option})")
        told.append(message)
    return told


def _mapping(text: str) -> tuple[str, str]:
    field, _, header = text.partition("=")
    if not header.strip():
        raise ArgumentTypeError(f"write “{text}” as FIELD=HEADER")
    return field.strip(), header


def add_arguments(parser: ArgumentParser, kind: str) -> None:
    parser.add_argument("--sheet", default="", metavar="NAME", help="of a workbook")
    parser.add_argument(
        "--encoding", default="", metavar="NAME", help="of a CSV file that is not UTF-8, such as cp1256"
    )
    parser.add_argument(
        "--column",
        type=_mapping,
        action="append",
        default=[],
        metavar="FIELD=HEADER",
        help="the column that holds a field",
    )


def read(options: dict[str, Any], kind: str) -> formats.File:
    reading = formats.Reading(
        options["sheet"],
        options["encoding"],
        dict(options["column"]),
        kind,
        options.get("last_turn_is_answer", False),
    )
    return formats.read(options["file"], reading)
