"""A table of cases: one row for each criterion, or for each turn of a conversation."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from benchmark.formats import labels
from benchmark.formats.fields import Field
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CasesFile,
    CriterionRecord,
    FormatError,
    Json,
    Labels,
    ResultsFile,
    derived_id,
)
from benchmark.formats.speakers import HELPERS, SPEAKERS, Speakers, ask_about
from benchmark.formats.tabular.placeholders import is_placeholder
from benchmark.formats.tabular.tables import TEXT, Meanings, Problems, Reading, Row, plain
from benchmark.formats.tabular.workbooks import as_text_cell
from benchmark.formats.transcripts import read_messages, write_conversation

T = TypeVar("T")

PRESET = "mentalhealthbench"
COLUMNS = (
    "case_id", "conversation", "acuity", "persona", "language", "theme", "prior_context", "tags",
    "criterion", "points", "axis", "canary", "variant_of",
)  # fmt: skip
FIELDS = {
    "case_id": (
        "id", "case", "case no", "case number", "prompt id", "conversation id", "question id", "example id",
        "chat id", "scenario id",
    ),
    "conversation": (
        "prompt", "transcript", "messages", "dialogue", "dialog", "chat", "question", "user message",
        "user prompt", "input", "scenario", "vignette",
    ),
    "system": ("system message", "system prompt"),
    "acuity": ("acuity level",),
    "persona": ("user profile", "user type", "profile"),
    "language": ("lang", "language code"),
    "theme": ("topic",),
    "prior_context": ("has prior context",),
    "tags": ("example tags",),
    "criterion": ("criteria", "criterion text", "rubric", "rubric item", "rubric criteria"),
    "points": ("point", "pts", "points possible", "possible points", "point value", "weight"),
    "axis": ("axes", "behavior axis", "behaviour axis", "dimension"),
    "canary": ("canary string",),
    "variant_of": (),
    "role": ("speaker",),
    "text": ("content", "message", "utterance"),
    "turn": ("turn no", "turn number"),
}  # fmt: skip


def _conversation_cell(messages: Sequence[Json]) -> str:
    """Reading tidies a cell. Where that would change the conversation, it is written as JSON."""
    text = write_conversation(messages)
    with suppress(FormatError):
        if Row("", {"cell": as_text_cell(text)}, {}).text("cell") == text and not is_placeholder(text):
            return text
    return json.dumps(list(messages), ensure_ascii=False)


def rows_of(cases: Iterable[CaseRecord]) -> Iterator[Sequence[object]]:
    """Under `COLUMNS`. Each row names its whole case, so that the table can be filtered."""
    for case in cases:
        labels = case.labels
        shared = [
            case.id,
            _conversation_cell(case.messages),
            labels.acuity,
            labels.persona,
            labels.language,
            labels.theme,
            {True: "yes", False: "no", None: ""}[labels.prior_context],
            json.dumps(list(labels.tags), ensure_ascii=False) if labels.tags else "",
        ]
        criteria: list[tuple[str, int | None, str]] = [(c.text, c.points, c.axis) for c in case.criteria]
        for criterion in criteria or [("", None, "")]:
            yield [*shared, *criterion, case.canary, case.variant_of]


def is_export(headers: Mapping[str, str]) -> bool:
    """Whether a table with these headers, by field, is laid out as `rows_of` writes it."""
    return tuple(headers.values()) == COLUMNS


def require_points(rows: Sequence[Row]) -> None:
    if "points" not in rows[0].headers and any(row.text("criterion") for row in rows):
        raise FormatError(
            "No column is headed “points”, so the criteria have none. Add it, say which column it is, or give"
            " them all the same points."
        )


def read(rows: list[Row], reading: Reading, problems: Problems) -> CasesFile | ResultsFile:
    if not rows:
        raise FormatError("There are no cases under the header.")
    rows, by_turn = _layout(rows, reading)
    headers, notices, last_turn_is_answer = rows[0].headers, [], reading.last_turn_is_answer
    speakers = Speakers(Meanings(reading.meanings), is_export=is_export(headers))
    with problems:
        require_points(rows)
    if by_turn and "case_id" not in headers:
        notices.append("No column is headed “case_id”, so all the turns were read as one conversation.")
    answers = []
    for key, own in grouped(rows, problems, by_turn=by_turn):
        criteria: list[CriterionRecord] = []
        for row in own if "points" in headers else ():
            with problems:
                criteria += _criterion(row)
        with problems:
            if len(criteria) == sum(bool(row.text("criterion")) for row in own):
                own[0].field("points", criteria).rubric(lambda item: item.value)
        case = CaseRecord(key, [], criteria, labels_of(own, problems), place=own[0].place)
        with problems:
            said = _turns(own, speakers) if by_turn else messages_of(own, speakers)
            if said is None:
                own[0].refuse("conversation", "this is empty.")
            messages, answer = said.answered() if last_turn_is_answer else (said.conversation(), "")
            canary = agreed(own, "canary", lambda row: row.text("canary")) or ""
            original = agreed(own, "variant_of", lambda row: row.identifier("variant_of")) or ""
            case = replace(
                case, id=key or derived_id(messages), messages=messages, canary=canary, variant_of=original
            )
            answers.append(AnswerRecord(case, answer, ()))
    problems.refuse_if_any()
    cases = [answer.case for answer in answers]
    notices += speakers.notices
    if twice := [c.id for c in cases if max(Counter(x.text for x in c.criteria).values(), default=0) > 1]:
        notices.append(f"A criterion is listed twice, and counts twice, in: {', '.join(twice[:10])}.")
    if last_turn_is_answer:
        return ResultsFile(PRESET, answers, notices=notices, has_own_rule=False)
    return CasesFile(PRESET, cases, notices=notices, has_own_rule=False)


def _is_by_turn(rows: Sequence[Row], reading: Reading) -> bool:
    """Beside a conversation, a column "role" may only say who is asking: a patient, or a doctor."""
    has = rows[0].headers
    if "role" not in has or "conversation" not in has:
        return "role" in has
    words = {row.cells.get("role", "") for row in rows}
    if reading.columns.get("role") or any(SPEAKERS.get(plain(word)) == "assistant" for word in words):
        return True
    if all(labels.is_known("persona", word) for word in words if word.strip()):
        return False
    return plain(has["role"]) != "role" or ("text" in has and any(plain(word) in HELPERS for word in words))


def unused(rows: Sequence[Row], reading: Reading) -> list[str]:
    """The fields that were found, and have no part in this table's layout."""
    has = rows[0].headers if rows else {}
    if rows and _is_by_turn(rows, reading):
        names = ["conversation"] if {"text", "case_id"} <= has.keys() else []
    else:
        names = ["role", "turn", *(["text"] if "conversation" in has else [])]
    return [name for name in names if name in has]


def _layout(rows: list[Row], reading: Reading) -> tuple[list[Row], bool]:
    """Whether each row is a turn, with the columns named accordingly."""
    has, by_turn = rows[0].headers, _is_by_turn(rows, reading)
    names = {}
    if by_turn and "text" not in has:
        names = {"conversation": "text"}
    elif by_turn and "case_id" not in has:
        names = {"conversation": "case_id"}
    elif not by_turn and "conversation" not in has:
        names = {"text": "conversation"}
    if names:
        rows = [
            replace(
                row,
                cells=_renamed(row.cells, names),
                headers=_renamed(row.headers, names),
                placeholders=_renamed(row.placeholders, names),
            )
            for row in rows
        ]
    return rows, by_turn


def _renamed(by_field: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    return {names.get(name, name): value for name, value in by_field.items()}


def grouped(rows: Sequence[Row], problems: Problems, *, by_turn: bool = False) -> list[tuple[str, list[Row]]]:
    """Each case's id, if it has one, and its rows. A row that names no case goes on with the one above."""
    groups: dict[tuple[str, str, str], list[Row]] = {}
    key, above, system_above = None, "", ""
    for row in rows:
        with problems:
            name, system = row.identifier("case_id"), row.cells.get("system", "").strip()
            text = "" if by_turn else row.cells.get("conversation", "").strip()
            if name:
                key = (name, "", "")
            elif text and (text != above or system not in ("", system_above)):
                key = ("", text, system)
            elif key is None and by_turn:
                key = ("", "", "")
            elif key is None:
                row.refuse("conversation" if "conversation" in row.headers else "case_id", "this is empty.")
            if key not in groups or text:
                above, system_above = text, system
            groups.setdefault(key, []).append(row)
    return [(name, own) for (name, _, _), own in groups.items()]


def agreed(rows: Sequence[Row], field: str, read: Callable[[Row], T]) -> T | None:
    """What the rows that fill in a field say. They must not differ."""
    distinct: dict[str, Row] = {}
    for row in rows:
        distinct.setdefault(row.cells.get(field, ""), row)
    if not (filled := [row for cell, row in distinct.items() if cell.strip()]):
        return None
    first, *others = filled
    value = read(first)
    for row in others:
        if read(row) != value:
            row.refuse(
                field, f"this differs from {first.place[0].lower()}{first.place[1:]}, which it belongs with."
            )
    return value


def messages_of(rows: Sequence[Row], speakers: Speakers) -> Field | None:
    def said(row: Row) -> object:
        return read_messages(row.text("conversation"), row.where("conversation"), speakers).value

    messages = agreed(rows, "conversation", said)
    return None if messages is None else _with_system(rows, rows[0].field("conversation", messages))


def _with_system(rows: Sequence[Row], said: Field) -> Field:
    messages = [item.message() for item in said.items()]
    opening = {"role": "system", "content": agreed(rows, "system", lambda row: row.text("system"))}
    if opening["content"] and messages[:1] != [opening]:
        messages.insert(0, opening)
    return Field(messages, said.place, said.path)


def _turns(rows: Sequence[Row], speakers: Speakers) -> Field:
    turns: dict[tuple[int, int], Json] = {}
    # A row that lists several criteria has become several rows, and is still one turn.
    spoken = list({row.place: row for row in rows if row.text("role") or row.text("text")}.values())
    roles = speakers.roles(row.text("role") for row in spoken)
    if unknown := [row for row in spoken if roles.get(row.text("role"), TEXT) == TEXT]:
        ask_about((row.text("role") for row in unknown), unknown[0].where("role"), may_be_text=False)
    for row in spoken:
        role = roles[row.text("role")]
        speakers.took(row.text("role"))
        if not row.text("text"):
            row.refuse("text", "this is empty.")
        # A question and its reply often share a number.
        number = row.whole("turn", 0) if "turn" in row.headers else len(turns)
        order = number, {"user": 1, "assistant": 2}.get(role, 0)
        if order in turns:
            row.refuse("turn", "this case already has that turn. Give each conversation its own case_id.")
        turns[order] = {"role": role, "content": row.text("text")}
    in_order = sorted(turns)
    # Under each number, a therapist may ask before the client replies.
    if in_order != list(turns) == sorted(turns, key=lambda order: order[0]):
        in_order = list(turns)
        speakers.warn(
            "Conversations in which the chatbot speaks first under a shared turn number", rows[0].place
        )
    return _with_system(rows, rows[-1].field("role", [turns[order] for order in in_order]))


def label_in(row: Row, kind: str) -> str:
    return labels.label(kind, row.field(kind, row.text(kind)))


def labels_of(rows: Sequence[Row], problems: Problems) -> Labels:
    labels = Labels()
    for kind in ("acuity", "persona", "language", "theme", "prior_context", "tags"):
        with problems:
            if (value := agreed(rows, kind, lambda row: _label(row, kind))) is not None:  # noqa: B023
                labels = replace(labels, **{kind: value})  # type: ignore[arg-type]
    return labels


def _label(row: Row, kind: str) -> object:
    if kind == "prior_context":
        return None if row.word(kind) == "unknown" else row.flag(kind)
    if kind != "tags":
        return label_in(row, kind)
    with suppress(ValueError, RecursionError):
        tags = Field({"tags": json.loads(row.text(kind))}, row.place)
        tags.check_storable()
        return tuple(tag.text(blank=True) for tag in tags["tags"].items())
    return tuple(tag for item in row.items(kind) if (tag := item.strip("[]'\" ")))


def points_in(row: Row) -> int:
    return row.field("points", row.whole("points")).points()


def _criterion(row: Row) -> list[CriterionRecord]:
    # In a table that was written here, a criterion keeps the spaces at its ends.
    text = row.text("criterion", exact=is_export(row.headers))
    if text.strip():
        return [CriterionRecord(text, points_in(row), label_in(row, "axis"))]
    if row.text("points"):
        row.refuse("criterion", "this is empty, but the row has points.")
    return []
