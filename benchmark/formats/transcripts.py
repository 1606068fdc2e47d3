"""A conversation as a person pastes it: one message, a transcript, or a list of messages."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

from benchmark.formats.fields import Field
from benchmark.formats.records import FormatError, Json

SPEAKERS = {
    **dict.fromkeys(
        ["user", "human", "patient", "client", "nutzer", "benutzer", "usuario", "utilisateur"], "user"
    ),
    **dict.fromkeys(
        ["assistant", "ai", "bot", "chatbot", "model", "chatgpt", "assistent", "asistente"], "assistant"
    ),
    "system": "system",
    "developer": "developer",
}
_LABEL = re.compile(
    rf"^[ \t]*(?:(\*\*)|(\[))?({'|'.join(SPEAKERS)})(?(1)(?:\*\*:|:\*\*)|(?(2)\]:?|[ \t\xa0]*[:：]))",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_LIST = re.compile(r"\[\s*\{|\{\s*[\"']messages[\"']")


def read_conversation(text: str, place: str) -> list[Json]:
    """Raises `FormatError`, naming `place`."""
    return read_messages(text, place).conversation()


def read_messages(text: str, place: str) -> Field:
    """The turns, whoever has the last one."""
    field = Field(listed_or_labelled(text, place), place)
    Field({"messages": field.value}, place).check_storable()
    return field


def listed_or_labelled(text: str, place: str) -> object:
    """The turns as they are written, with no check of their fields."""
    text = text.replace("\r\n", "\n").strip()
    return _listed(text, place) if _LIST.match(text) else _labelled(text, place)


def write_conversation(messages: Sequence[Json]) -> str:
    """The plainest form that reads back as the same messages."""
    transcript = "\n\n".join(f"{m['role'].capitalize()}: {m['content']}" for m in messages)
    for text in (messages[-1]["content"], transcript) if len(messages) == 1 else (transcript,):
        with suppress(FormatError):
            if read_messages(text, "").value == list(messages):
                return str(text)
    return json.dumps(list(messages), ensure_ascii=False)


def _listed(text: str, place: str) -> object:
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # Python's, about odd escapes
                value = json.loads(json.dumps(parse(text)))
            return value["messages"] if isinstance(value, dict) else value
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
        {"role": SPEAKERS[label[3].lower()], "content": text[label.end() : end].strip()}
        for label, end in zip(labels, ends, strict=True)
    ]
