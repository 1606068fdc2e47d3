"""`{{placeholders}}` and `${VARIABLES}`. Both are filled in one pass, so no value is read as a template."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

PATTERN = re.compile(r"\$\{(?P<variable>[A-Za-z_]\w*)\}|\{\{\s*(?P<placeholder>[\w.-]+)\s*\}\}")


def texts_in(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, with the name of the field that holds it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for field, inner in value.items():
            yield from texts_in(inner, field)
    elif isinstance(value, list):
        for inner in value:
            yield from texts_in(inner, name)


def with_texts(value: object, change: Callable[[str, str], object], name: str = "") -> Any:
    """A copy of a JSON value, in which each string is `change(its field's name, the string)`."""
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, Mapping):
        return {field: with_texts(inner, change, field) for field, inner in value.items()}
    if isinstance(value, list):
        return [with_texts(inner, change, name) for inner in value]
    return value


def _names_in(value: object, kind: str) -> set[str]:
    return {found[kind] for _, text in texts_in(value) for found in PATTERN.finditer(text) if found[kind]}


def placeholders_in(value: object) -> set[str]:
    return _names_in(value, "placeholder")


def variables_in(value: object) -> set[str]:
    return _names_in(value, "variable")


def only_placeholder(text: str) -> str | None:
    """The name of the placeholder that is the whole of `text`."""
    found = PATTERN.fullmatch(text)
    return found["placeholder"] if found else None


def filled(text: str, variable: Callable[[str], str], placeholder: Callable[[str], str]) -> str:
    """Each function gives the text for a name."""
    return PATTERN.sub(
        lambda found: variable(found["variable"]) if found["variable"] else placeholder(found["placeholder"]),
        text,
    )
