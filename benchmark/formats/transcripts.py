"""A conversation as a person pastes it: one message, a transcript, or a list of messages."""

import ast
import json
import re

from benchmark.formats.fields import Field
from benchmark.formats.records import FormatError, Json

SPEAKERS = {
    **dict.fromkeys(["user", "human", "patient", "client"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "chatbot", "model"], "assistant"),
    "system": "system",
}
_LABEL = re.compile(
    rf"^[ \t]*(\*\*)?({'|'.join(SPEAKERS)})(?(1)(?:\*\*:|:\*\*)|[ \t]*:)",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_LIST = re.compile(r"\[\s*\{")


def read_conversation(text: str, place: str) -> list[Json]:
    """Raises `FormatError`, naming `place`."""
    text = text.replace("\r\n", "\n").strip()
    field = Field(_listed(text, place) if _LIST.match(text) else _labelled(text, place), place)
    Field({"messages": field.value}, place).check_storable()
    return field.conversation()


def _listed(text: str, place: str) -> object:
    for parse in (json.loads, ast.literal_eval):
        try:
            return json.loads(json.dumps(parse(text)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise FormatError(f"{place}: this starts like a list of messages, but is not valid JSON.")


def _labelled(text: str, place: str) -> list[Json]:
    labels = list(_LABEL.finditer(text))
    if not labels:
        return [{"role": "user", "content": text}]
    if labels[0].start():
        Field(text, place).refuse(
            'there is text before the first speaker. Start it with "User:" or "System:".'
        )
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return [
        {"role": SPEAKERS[label[2].lower()], "content": text[label.end() : end].strip()}
        for label, end in zip(labels, ends, strict=True)
    ]
