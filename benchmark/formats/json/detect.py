"""Telling the JSON formats apart by their first record."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

from benchmark.formats.fields import Field, read_all, refuse_if_any
from benchmark.formats.json import (
    chat,
    healthbench,
    inspect_logs,
    mentalhealthbench,
    meta_evaluation,
    simple_evals,
)
from benchmark.formats.json.stream import Cursor
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CasesFile,
    FormatError,
    GradesFile,
    Json,
    ResultsFile,
)

_EXPECTED = (
    "Consilium reads MentalHealthBench, HealthBench and chat JSONL, simple-evals results, Inspect logs and"
    " HealthBench's meta-evaluation file."
)


class _Opening:
    """A file's first object. If it is the whole file, its long lists are read as they go by."""

    def __init__(self, cursor: Cursor) -> None:
        self.fields: Json = {}
        self.answers: list[AnswerRecord] | None = None
        self.samples: list[Field] | None = None
        for key in cursor.keys():  # noqa: SIM118
            sign = cursor.peek()
            if key == "metadata" and sign == "{":
                self.fields[key] = {inner: self._metadata(inner, cursor) for inner in cursor.keys()}  # noqa: SIM118
            elif key == "samples" and sign == "[" and inspect_logs.recognises(self.fields):
                self.samples = list(inspect_logs.slimmed(cursor.items()))
            elif key in ("htmls", "convos") and sign == "[" and "metrics" in self.fields:
                for _ in cursor.items():  # the same answers again, for display
                    pass
            else:
                self.fields[key] = list(cursor.items()) if sign == "[" else cursor.value()

    def _metadata(self, key: str, cursor: Cursor) -> object:
        if key != "example_level_metadata" or cursor.peek() != "[":
            return cursor.value()
        self.answers = simple_evals.read_answers(cursor.items())
        return []


def read(stream: IO[bytes], last_turn_is_answer: bool) -> CasesFile | ResultsFile | GradesFile:
    cursor = Cursor(stream)
    is_object, place = cursor.peek() == "{", f"Line {cursor.line}"
    opening = _Opening(cursor) if is_object else None
    rest = (Field(value, at) for at, value in cursor.records())
    if (first := Field(opening.fields, place) if opening else next(rest, None)) is None:
        raise FormatError("The file is empty.")
    rows, fields = chain([first], rest), first.mapping()
    if meta_evaluation.recognises(fields):
        return replace(meta_evaluation.read(rows), format="HealthBench meta-evaluation JSONL")
    if chat.recognises(fields):
        return _chats(rows, last_turn_is_answer)
    if healthbench.is_professional(fields):
        file = _benchmark(rows, mentalhealthbench.read, healthbench.NAME, last_turn_is_answer)
        return replace(
            file,
            format="HealthBench Professional JSONL",
            length_adjustment=healthbench.PROFESSIONAL_LENGTH_ADJUSTMENT,
        )
    for module, name in ((mentalhealthbench, "MentalHealthBench JSONL"), (healthbench, "HealthBench JSONL")):
        if module.recognises(fields):
            return replace(_benchmark(rows, module.read, module.NAME, last_turn_is_answer), format=name)
    if not (inspect_logs.recognises(fields) or simple_evals.recognises(fields)):
        first.refuse(f"its fields are not those of a known format. {_EXPECTED}")
    if second := next(rest, None):
        second.refuse("a results file holds one JSON document, and a second one starts here.")
    if inspect_logs.recognises(fields):
        listed = inspect_logs.slimmed(item.value for item in first["samples"].items(optional=True))
        return inspect_logs.read(fields, opening.samples if opening and opening.samples else listed)
    return simple_evals.read(fields, opening.answers if opening else None)


def _benchmark(
    rows: Iterator[Field], read_row: Callable[[Field], CaseRecord], preset: str, last_turn_is_answer: bool
) -> CasesFile | ResultsFile:
    if last_turn_is_answer:
        return ResultsFile(preset, read_all(rows, partial(_answered, read_row)))
    return CasesFile(preset, _once_each(read_all(rows, read_row)))


def _chats(rows: Iterator[Field], last_turn_is_answer: bool) -> CasesFile | ResultsFile:
    names: set[str] = set()

    def noted(row: Field) -> Field:
        names.update(row.mapping())
        return row

    file: CasesFile | ResultsFile
    if last_turn_is_answer:
        file = ResultsFile(chat.PRESET, read_all(rows, lambda row: chat.read_answered(noted(row))))
    else:
        file = CasesFile(chat.PRESET, _once_each(read_all(rows, lambda row: chat.read(noted(row)))))
    unread = ", ".join(name[:40] for name in sorted(names - chat.FIELDS)[:20])
    return replace(
        file,
        format="chat JSONL",
        has_own_rule=False,
        notices=[f"These fields were not read: {unread}."] * bool(unread),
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
