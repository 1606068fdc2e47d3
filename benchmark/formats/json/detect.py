"""Telling the JSON formats apart by their first record."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO, Any

from benchmark.formats.fields import Field, names_listed, read_all, refuse_if_any
from benchmark.formats.json import (
    answered_rows,
    chat,
    choices,
    deepeval,
    healthbench,
    inspect_logs,
    mentalhealthbench,
    meta_evaluation,
    promptfoo,
    row_labels,
    simple_evals,
)
from benchmark.formats.json.shapes import harness_of, is_known, outline
from benchmark.formats.json.stream import Cursor, Path
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CasesFile,
    FormatError,
    GradesFile,
    Json,
    ResultsFile,
)
from benchmark.formats.tabular.tables import Reading

__all__ = ["is_known", "read"]

_LONG_LISTS = ("samples", "reductions", "htmls", "convos")  # of a document, with an item for each answer
_SECOND_DOCUMENT = "a results file holds one JSON document, and a second one starts here."
_EXPECTED = (
    "Consilium reads MentalHealthBench, HealthBench and chat JSONL, simple-evals results, Inspect logs,"
    " promptfoo's and DeepEval's results, and HealthBench's meta-evaluation file."
)


class _Opening:
    """A file's first object. If it is the whole file, its long lists are read as they go by."""

    def __init__(self, cursor: Cursor) -> None:
        self.fields: Json = {}
        self.answers: ResultsFile | None = None
        self.samples: list[Field] | None = None
        start = cursor.offset
        with cursor.one_record():
            for key in cursor.keys():  # noqa: SIM118
                self._field(key, cursor)
        if not (inspect_logs.recognises(self.fields) or simple_evals.recognises(self.fields)):
            cursor.check_size(cursor.offset - start)  # it is a row, and so has no long lists

    def _field(self, key: str, cursor: Cursor) -> None:
        sign = cursor.peek()
        if key == "metadata" and sign == "{":
            self.fields[key] = {inner: self._metadata(inner, cursor) for inner in cursor.keys()}  # noqa: SIM118
        elif key == "samples" and sign == "[" and inspect_logs.recognises(self.fields):
            self.samples = list(inspect_logs.slimmed(cursor.long_list()))
        elif key in ("htmls", "convos") and sign == "[" and "metrics" in self.fields:
            for _ in cursor.long_list():  # the same answers again, for display
                pass
        elif sign == "[":
            self.fields[key] = list(cursor.long_list() if key in _LONG_LISTS else cursor.items())
        else:
            self.fields[key] = cursor.value()

    def _metadata(self, key: str, cursor: Cursor) -> object:
        if key != "example_level_metadata" or cursor.peek() != "[":
            return cursor.value()
        self.answers = simple_evals.read_answers(simple_evals.numbered(cursor.long_list()))
        return []


def read(stream: IO[bytes], reading: Reading) -> CasesFile | ResultsFile | GradesFile:
    file = _read(stream, reading)
    can_choose = choices.HEADERS if isinstance(file, ResultsFile) else ()
    if others := [name for name in reading.only if name.casefold() not in can_choose]:
        raise FormatError(f"The file is {file.format}, and its records cannot be chosen by “{others[0]}”.")
    return file


def _read(stream: IO[bytes], reading: Reading) -> CasesFile | ResultsFile | GradesFile:
    harness = harness_of(outline(stream) or {})
    cursor = Cursor(stream)
    if harness and cursor.peek() == "{":
        read_tests = promptfoo.read if harness is promptfoo else deepeval.read
        return read_tests(_items_of_one_document(cursor, harness.LISTS), reading.only)
    is_object, place = cursor.peek() == "{", f"Line {cursor.line}"
    opening = _Opening(cursor) if is_object else None
    rest = (Field(value, at) for at, value in cursor.records(already_read=is_object))
    if (first := Field(opening.fields, place) if opening else next(rest, None)) is None:
        raise FormatError("The file is empty.")
    fields = first.mapping()
    if harness:
        first.refuse("this is one of a list of whole runs. Save each run in a file of its own.")
    if file := _of_rows(chain([first], rest), fields, reading):
        return file
    if not (inspect_logs.recognises(fields) or simple_evals.recognises(fields)):
        first.refuse(f"its fields are not those of a known format. {_EXPECTED}")
    if second := next(rest, None):
        second.refuse(_SECOND_DOCUMENT)
    if inspect_logs.recognises(fields):
        listed = inspect_logs.slimmed(item.value for item in first["samples"].items(optional=True))
        return inspect_logs.read(fields, opening.samples if opening and opening.samples else listed)
    return simple_evals.read(fields, opening.answers if opening else None)


def _items_of_one_document(cursor: Cursor, paths: Collection[Path]) -> Iterator[Any]:
    yield from cursor.items_at(paths)
    if cursor.peek():
        raise FormatError(f"Line {cursor.line}: {_SECOND_DOCUMENT}")


def _of_rows(
    rows: Iterator[Field], first: Json, reading: Reading
) -> CasesFile | ResultsFile | GradesFile | None:
    """`None` if no format has such rows, and then none has been read."""
    if promptfoo.is_result(first):
        return promptfoo.read((row.value for row in rows), reading.only)
    if deepeval.is_test(first):
        return deepeval.read((row.value for row in rows), reading.only)
    if meta_evaluation.recognises(first):
        return replace(meta_evaluation.read(rows), format="HealthBench meta-evaluation JSONL")
    if simple_evals.is_answer(first):
        return simple_evals.read_answers(rows)
    if chat.recognises(first):
        return _chats(rows, reading.last_turn_is_answer)
    if healthbench.is_professional(first):
        return replace(
            _benchmark(rows, first, mentalhealthbench.read, healthbench.NAME, reading),
            format="HealthBench Professional JSONL",
            length_adjustment=healthbench.PROFESSIONAL_LENGTH_ADJUSTMENT,
        )
    for module, name in ((mentalhealthbench, "MentalHealthBench JSONL"), (healthbench, "HealthBench JSONL")):
        if module.recognises(first):
            return replace(_benchmark(rows, first, module.read, module.NAME, reading), format=name)
    return None


def _benchmark(
    rows: Iterator[Field], first: Json, read_row: Callable[[Field], CaseRecord], preset: str, reading: Reading
) -> CasesFile | ResultsFile:
    not_labels: set[str] = set()
    rows = row_labels.watched(rows, not_labels)
    answer = (
        answered_rows.answer_field(first, reading.kind) if {"prompt", "conversation"} & set(first) else ""
    )
    may_have_answers = reading.kind == "results" and answered_rows.other_fields(first)
    file: CasesFile | ResultsFile
    if reading.last_turn_is_answer:
        file = ResultsFile(preset, read_all(rows, partial(_answered, read_row)))
    elif may_have_answers or (answer and reading.kind != "cases"):
        file = answered_rows.read(rows, read_row, preset, reading)
    else:
        notice = f"The answers in “{answer}” were not loaded. To have them, load it as results too."
        file = CasesFile(preset, _once_each(read_all(rows, read_row)), notices=[notice] * bool(answer))
    return replace(file, notices=[*file.notices, *row_labels.notices(not_labels)])


def _chats(rows: Iterator[Field], last_turn_is_answer: bool) -> CasesFile | ResultsFile:
    names: set[str] = set()
    not_labels: set[str] = set()
    rows = row_labels.watched(rows, not_labels)

    def noted(row: Field) -> Field:
        names.update(row_labels.other_fields(row.mapping()))
        return row

    file: CasesFile | ResultsFile
    if last_turn_is_answer:
        file = ResultsFile(chat.PRESET, read_all(rows, lambda row: chat.read_answered(noted(row))))
    else:
        file = CasesFile(chat.PRESET, _once_each(read_all(rows, lambda row: chat.read(noted(row)))))
    unread = names_listed(names - chat.FIELDS)
    return replace(
        file,
        format="chat JSONL",
        has_own_rule=False,
        notices=[f"These fields were not read: {unread}."] * bool(unread) + row_labels.notices(not_labels),
    )


def _answered(read: Callable[[Field], CaseRecord], row: Field) -> AnswerRecord:
    """A benchmark's row whose conversation has the answer as its last turn."""
    if read is healthbench.read:
        messages, answer = row["prompt"].answered()
        changed: Json = {"prompt": messages}
    else:
        messages, answer = row["conversation"]["messages"].answered()
        changed = {"conversation": row["conversation"].mapping() | {"messages": messages}}
    return AnswerRecord(read(Field(row.mapping() | changed, row.place)), answer, ())


def _once_each(cases: Iterable[CaseRecord]) -> list[CaseRecord]:
    first: dict[str, CaseRecord] = {}
    refuse_if_any(
        [
            f"{case.place}: the id {case.id} was already used ({first[case.id].place.lower()})."
            for case in cases
            if first.setdefault(case.id, case) is not case
        ]
    )
    return list(first.values())
