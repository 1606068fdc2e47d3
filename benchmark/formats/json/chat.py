"""Chat JSONL: a list of `messages` a line, as fine-tuning sets and chat logs have it."""

from benchmark.formats import labels as format_labels
from benchmark.formats.fields import Field
from benchmark.formats.json import row_labels
from benchmark.formats.records import AnswerRecord, CaseRecord, Json, Labels, derived_id

PRESET = "mentalhealthbench"
_IDS = ("id", "case_id", "prompt_id", "conversation_id")
FIELDS = frozenset({*_IDS, "messages", "system"})  # and the labels


def recognises(row: Json) -> bool:
    return "messages" in row and not {"rubrics", "rubric_items"} & set(row)


def read(row: Field) -> CaseRecord:
    return _case(row, row["messages"].conversation())


def read_answered(row: Field) -> AnswerRecord:
    messages, answer = row["messages"].answered()
    return AnswerRecord(_case(row, messages), answer, ())


def _case(row: Field, messages: list[Json]) -> CaseRecord:
    if isinstance(system := row["system"].value, str) and system.strip():  # as Anthropic's API has it
        messages = [{"role": "system", "content": system}, *messages]

    def label(kind: str, *others: str) -> str:
        given = (row[key] for key in (kind, *others) if isinstance(row[key].value, str))
        return next((format_labels.label(kind, field) for field in given), "")

    ids = [row[key] for key in _IDS]
    key = next((field.identifier() for field in ids if field.value not in (None, "")), "")
    labels = Labels(label("acuity"), label("persona", "user_profile"), label("language"), label("theme"))
    labels = row_labels.completed(labels, row)
    return CaseRecord(key or derived_id(messages), messages, labels=labels, place=row.place)
