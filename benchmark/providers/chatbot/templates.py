"""Filling in a request. Each value is encoded for the place where it goes."""

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from benchmark.providers.calls import Turns
from benchmark.providers.chatbot.definition import FORM, Definition, Template
from benchmark.providers.chatbot.placeholders import filled, only_placeholder, with_texts

SYSTEM_ROLES = ("system", "developer")
Values = Mapping[str, Any]  # by placeholder. A session that the server has yet to name is `None`.


def values_for(
    definition: Definition, variables: Mapping[str, str], conversation: Turns, session: object
) -> Values:
    system = [text for role, text in conversation if role in SYSTEM_ROLES]
    if "system" in definition.placeholders:
        conversation = [turn for turn in conversation if turn[0] not in SYSTEM_ROLES]
    last = max(at for at, (role, _) in enumerate(conversation) if role == "user")
    names: dict[str, str] = {str(role): name for role, name in definition.roles.items()}
    turns = [
        _json(definition.turn, variables, {"role": names.get(role, role), "content": text, "null": None})
        for role, text in conversation
    ]
    return {
        "message": conversation[last][1],
        "messages": turns,
        "history": [*turns[:last], *turns[last + 1 :]],
        "system": "\n\n".join(system),
        "session": session,
        "request": str(uuid.uuid4()),
        "null": None,
    }


def request_arguments(template: Template, variables: Mapping[str, str], values: Values) -> dict[str, Any]:
    """For httpx2's `build_request`."""
    headers = {
        name: filled(text, variables.__getitem__, lambda name: _in_header(name, values[name])).strip()
        for name, text in template.headers.items()
        if not _awaits_session(text, values)
    }
    arguments = {"method": template.method, "url": address(template, variables, values), "headers": headers}
    body = _json(template.body, variables, values)
    if template.body is None:
        return arguments
    if template.content_type == FORM:
        return arguments | {"data": {name: _as_text(value) for name, value in body.items()}}
    if isinstance(template.body, str):
        return arguments | {"content": _as_text(body)}
    return arguments | {"json": body}


def address(template: Template, variables: Mapping[str, str], values: Values) -> str:
    """Before the query, a variable is put in as it is, so that it can be the host or the whole address."""
    path, mark, query = template.url.partition("?")

    def placeholder(name: str) -> str:
        return _escaped(_as_text(values[name]))

    path = filled(path, variables.__getitem__, placeholder)
    return path + mark + filled(query, lambda name: _escaped(variables[name]), placeholder)


def _json(template: object, variables: Mapping[str, str], values: Values) -> Any:
    def fill(_field: str, text: str) -> object:
        if name := only_placeholder(text):
            return values[name]  # with its own type, so that {{messages}} is a list
        return filled(text, variables.__getitem__, lambda name: _as_text(values[name]))

    return with_texts(_without_awaited_session(template, values), fill)


def _without_awaited_session(template: object, values: Values) -> object:
    """Until the server has named the session, a field that would hold only its name is left out."""
    if isinstance(template, dict):
        return {
            field: _without_awaited_session(inner, values)
            for field, inner in template.items()
            if not _awaits_session(inner, values)
        }
    if isinstance(template, Sequence) and not isinstance(template, str):
        return [_without_awaited_session(inner, values) for inner in template]
    return template


def _awaits_session(text: object, values: Values) -> bool:
    return isinstance(text, str) and only_placeholder(text) == "session" and values["session"] is None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _escaped(text: str) -> str:
    # A dot or two by themselves would be read as a step up the path.
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")


def _in_header(name: str, value: object) -> str:
    """A session's name goes back as the server gave it, if a header can hold it."""
    text = _as_text(value)
    return text if name == "session" and text.isascii() and text.isprintable() else quote(text, safe="")
