"""Keeping one chatbot's answers, from a file that has several."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from benchmark.formats.records import EVERY_VALUE, ChoiceNeeded

T = TypeVar("T")

MODEL_FIELDS = ("model", "model_name", "model_id", "chatbot", "provider")
HEADERS = ("provider", "prompt", "model")  # what the JSON formats' answers can be chosen by
_SHOWN = 10


def chosen(
    answers: Sequence[T], header: str, value_of: Callable[[T], str], only: Mapping[str, str]
) -> tuple[list[T], list[str]]:
    """The answers with the value that `only` has under `header`, and what to tell the user."""
    values = list(dict.fromkeys(map(value_of, answers)))
    wanted = next((value for name, value in only.items() if name.casefold() == header.casefold()), None)
    shown = ", ".join(f"“{value}”" for value in values[:_SHOWN]) + ", …" * (len(values) > _SHOWN)
    if wanted is None and len(values) > 1:
        raise ChoiceNeeded(
            f"The file has answers under {len(values)} values of “{header}”: {shown}. A run holds one"
            " chatbot's answers. Choose which to load, or say that they belong together.",
            header=header,
            values=values,
        )
    if wanted not in (None, EVERY_VALUE, *values):
        raise ChoiceNeeded(
            f"The file has no answers whose “{header}” is “{wanted}”. Choose which to load: {shown}.",
            header=header,
            values=values,
        )
    if len(values) <= 1:
        return list(answers), []
    if wanted == EVERY_VALUE:
        return list(answers), [f"The answers under every “{header}” are taken as one chatbot's: {shown}."]
    kept = [answer for answer in answers if value_of(answer) == wanted]
    return kept, [f"Only the answers whose “{header}” is “{wanted}” were read."]


def model_in(fields: Mapping[str, object]) -> str:
    """The chatbot that a row names, under one of the usual names for that."""
    names = (fields.get(key) for key in MODEL_FIELDS)
    return " ".join(name.strip() for name in names if isinstance(name, str)).strip() or "(not named)"
