"""Telling from the start of a JSON file whether it is in a known format, or is records of some other kind."""

from itertools import islice
from types import ModuleType
from typing import IO, Any

from benchmark.formats.fields import ROLES
from benchmark.formats.json import deepeval, inspect_logs, meta_evaluation, promptfoo, simple_evals
from benchmark.formats.json.stream import Cursor, Path
from benchmark.formats.records import FormatError, Json

_HARNESS_LISTS = (*promptfoo.LISTS, *deepeval.LISTS)
_LONG_LISTS = (*_HARNESS_LISTS, ("metadata", "example_level_metadata"), ("htmls",), ("convos",), ("samples",))
_PARENTS = {path[:end] for path in _LONG_LISTS for end in range(1, len(path))}
_ENOUGH = 1000  # items of any other list
# A tool's message is refused, but as part of a chat: no table would have it.
_CHAT_ROLES = (*ROLES, "tool", "function")
_FLAT_CRITERION = ("criterion", "criteria", "criterion_text", "rubric", "met", "criteria_met", "grade")
_FLAT_ANSWER = ("answer", "response", "completion", "output", "model_response", "reply")


def outline(stream: IO[bytes]) -> Json | None:
    """The first record, with its long lists cut short, and only as far as it takes to recognise it.

    `None` if the file does not start with a sound one. The stream is left at its start.
    """
    stream.seek(0)
    try:
        cursor = Cursor(stream)
        if cursor.peek() != "{":
            first = next(cursor.records(), ("", None))[1]
            return first if isinstance(first, dict) else None
        document: Json = {}
        with cursor.one_record():
            _fill(cursor, document, document, ())
    except FormatError:
        return None
    finally:
        stream.seek(0)
    return document


def _fill(cursor: Cursor, document: Json, part: Json, path: Path) -> bool:
    """Return whether the document has been recognised, and the cursor left somewhere inside it."""
    for key in cursor.keys():  # noqa: SIM118
        inner, sign = (*path, key), cursor.peek()
        if sign == "{" and inner in _PARENTS:
            if _fill(cursor, document, part.setdefault(key, {}), inner):
                return True
        elif sign == "[":
            items = cursor.long_list() if inner in _LONG_LISTS else cursor.items()
            part[key] = list(islice(items, 1 if inner in _LONG_LISTS else _ENOUGH))
            if inner in _LONG_LISTS and _is_a_document(document):
                return True
            for _ in items:
                pass
        else:
            part[key] = cursor.value()
    return False


def _is_a_document(first: Json) -> bool:
    return bool(harness_of(first)) or inspect_logs.recognises(first) or simple_evals.has_its_shape(first)


def harness_of(first: Json) -> ModuleType | None:
    """`promptfoo` or `deepeval`, if the record is a whole file of theirs."""
    if promptfoo.recognises(first) or any(promptfoo.is_result(_head(first, at)) for at in promptfoo.LISTS):
        return promptfoo
    if deepeval.recognises(first) or any(deepeval.is_test(_head(first, at)) for at in deepeval.LISTS):
        return deepeval
    return None


def _head(value: Any, path: Path) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value[0] if isinstance(value, list) and value else None


def is_known(stream: IO[bytes]) -> bool:
    """Whether the file has the shape of a known format, so that its reader's errors are the helpful ones.

    So has a file that is empty, or whose first record is not valid JSON. The stream is left at its start.
    """
    if (first := outline(stream)) is None:
        return True
    if _is_a_document(first) or promptfoo.is_result(first) or deepeval.is_test(first):
        return True
    return meta_evaluation.recognises(first) or _is_a_case(first)


def _is_a_case(row: Json) -> bool:
    rubric = row.get("rubrics", row.get("rubric_items"))
    if rubric is not None and not (isinstance(rubric, list) and all(isinstance(c, dict) for c in rubric)):
        return False
    if not rubric and any(row.get(key) is not None for key in _FLAT_CRITERION):
        return False
    if "messages" in row and rubric is None:
        return _is_a_chat(row["messages"]) and not any(map(row.get, _FLAT_ANSWER))
    if isinstance(conversation := row.get("conversation"), dict):
        return bool(rubric) or ("id" in row and _is_a_chat(conversation.get("messages")))
    if "prompt_id" not in row or "conversation" in row or not isinstance(row.get("prompt"), list):
        return False
    return bool(rubric) or _is_a_chat(row["prompt"])


def _is_a_chat(messages: object) -> bool:
    return isinstance(messages, list) and all(
        isinstance(message, dict)
        and str(message.get("role")).strip().lower() in _CHAT_ROLES
        and ("content" in message or "tool_calls" in message)
        for message in messages
    )
