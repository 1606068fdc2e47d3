"""Checked reading of one record's fields. Every refusal names the place and the cause."""

import json
import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

from benchmark.formats.limits import MAX_DEPTH, MAX_TEXT
from benchmark.formats.records import CaseRecord, CriterionRecord, FormatError, Json

T = TypeVar("T")

ROLES = ("system", "developer", "user", "assistant")
MAX_ID_LENGTH = 200
MAX_LABEL_LENGTH = 100
MAX_PROBLEMS = 20
GIVE_UP = 1000  # problems, after which the rest of a file is not read
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
ENDS_WITH_ANSWER = (
    "This one ends with the assistant. To grade that turn, load it as results and take the last turn as the"
    " answer. To pick the message to test, load it as a chatbot's logs."
)
_GAPS = re.compile(r"[\s-]+")
LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")


class Field:
    """A JSON value that knows where it was found."""

    __slots__ = ("path", "place", "value")

    def __init__(self, value: Any, place: str, path: str = "") -> None:
        self.value, self.place, self.path = value, place, path

    def refuse(self, cause: str) -> NoReturn:
        raise FormatError(f"{self.place}, {self.path}: {cause}" if self.path else f"{self.place}: {cause}")

    def expected(self, what: str) -> NoReturn:
        if self.value is None:
            self.refuse(f"this is missing. It must be {what}.")
        shown = json.dumps(self.value, ensure_ascii=False).encode(errors="replace").decode()
        self.refuse(f"{shown[:40]}{'…' * (len(shown) > 40)} is not {what}.")

    def __getitem__(self, key: str) -> "Field":
        return Field(self.mapping().get(key), self.place, f"{self.path}.{key}" if self.path else key)

    def mapping(self) -> Json:
        if not isinstance(self.value, dict):
            self.expected("an object with named fields")
        return self.value

    def without(self, *keys: str) -> Json:
        return {key: value for key, value in self.mapping().items() if key not in keys}

    def items(self, *, optional: bool = False) -> list["Field"]:
        if optional and self.value is None:
            return []
        if not isinstance(self.value, list):
            self.expected("a list")
        return [Field(item, self.place, f"{self.path} item {n}") for n, item in enumerate(self.value, 1)]

    def text(self, *, optional: bool = False, blank: bool = False) -> str:
        if optional and self.value is None:
            return ""
        if not isinstance(self.value, str):
            self.expected("text")
        if not (optional or blank or self.value.strip()):
            self.refuse("this is empty.")
        return self.value

    def identifier(self) -> str:
        key = str(self.value) if type(self.value) is int else self.text().strip()
        if len(key) > MAX_ID_LENGTH or not key.isprintable():
            self.refuse(f"an id is one line of at most {MAX_ID_LENGTH} visible characters.")
        return key

    def label(self) -> str:
        """A category, so that "High acuity" and "high_acuity" are one. Unknown is the empty string."""
        label = _GAPS.sub("_", self.text(optional=True).strip().lower())
        if len(label) > MAX_LABEL_LENGTH:
            self.refuse(f"this is longer than {MAX_LABEL_LENGTH} characters.")
        return "" if label == "unknown" else label

    def language(self) -> str:
        code = self.label().replace("_", "-")
        if code and not LANGUAGE.fullmatch(code):
            self.expected('a language code such as "en" or "pt-BR"')
        return code

    def flag(self) -> bool | None:
        if self.value is not None and not isinstance(self.value, bool):
            self.expected("true or false")
        return self.value

    def points(self) -> int:
        if type(self.value) not in (int, float) or self.value % 1:
            self.expected("a whole number")
        if self.value == 0:
            self.refuse("a criterion cannot be worth 0 points.")
        if not -10 <= self.value <= 10:
            self.refuse(f"{self.value} is outside -10 to 10.")
        return int(self.value)

    def message(self) -> Json:
        fields = self.mapping()
        if (role := fields.get("role")) not in ROLES:
            if not isinstance(role, str) or role.strip().lower() not in ROLES:
                self["role"].expected('"system", "user" or "assistant"')
            fields = {**fields, "role": role.strip().lower()}
        if isinstance(fields.get("content"), str):
            return fields
        content = self["content"]
        if not isinstance(content.value, list):
            content.expected("text")
        return {**fields, "content": "\n".join(part._text_part() for part in content.items())}

    def _text_part(self) -> str:
        if isinstance(self.value, str):
            return self.value
        if self["text"].value is None and self["type"].value not in (None, "text"):
            self["type"].expected("text, which is all that a message can hold here")
        return self["text"].text(blank=True)

    def conversation(self) -> list[Json]:
        messages = [item.message() for item in self.items()]
        if not messages or messages[-1]["role"] != "user" or not messages[-1]["content"].strip():
            offer = f" {ENDS_WITH_ANSWER}" if messages and messages[-1]["role"] == "assistant" else ""
            self.refuse(f"a conversation must end with a message from the user.{offer}")
        return messages

    def answered(self) -> tuple[list[Json], str]:
        """A conversation, and its last turn, which is the assistant's answer to it."""
        messages = [item.message() for item in self.items()]
        if [message["role"] for message in messages[-2:]] != ["user", "assistant"]:
            self.refuse(
                "this does not end with the user and then the assistant, so it has no answer to grade. Load"
                " it as cases."
            )
        return Field(messages[:-1], self.place, self.path).conversation(), messages[-1]["content"]

    def rubric(self, read: Callable[["Field"], CriterionRecord]) -> list[CriterionRecord]:
        criteria = [read(item) for item in self.items(optional=True)]
        if criteria and all(criterion.points < 0 for criterion in criteria):
            self.refuse("no criterion has positive points, so an answer could not be scored.")
        return criteria

    def check_storable(self) -> None:
        """Refuse what JSON allows and a database would reject or change."""
        if _unstorable(self.value, 0) is None:
            return
        for key, value in self.mapping().items():
            if cause := _unstorable(key, 0):
                self.refuse(f"a field's name {cause}")
            if cause := _unstorable(value, 1):
                self[key].refuse(f"this {cause}")


def broken_character(text: str) -> str:
    """The code of the first character that `UNSTORABLE` finds, if any. Encoding is quicker than searching."""
    try:
        if "\0" not in text and (text.isascii() or text.encode()):
            return ""
    except UnicodeEncodeError:
        pass
    return f"U+{ord(UNSTORABLE.findall(text)[0]):04X}"


def _unstorable(value: Any, depth: int) -> str | None:
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            return f"holds a text of more than {MAX_TEXT:,} characters."
        return f"holds the broken character {code}." if (code := broken_character(value)) else None
    if isinstance(value, (dict, list)):
        if depth > MAX_DEPTH:
            return f"is nested more than {MAX_DEPTH} levels deep."
        for inner in ["".join(value), *value.values()] if isinstance(value, dict) else value:
            if cause := _unstorable(inner, depth + 1):
                return cause
    elif isinstance(value, float) and not math.isfinite(value):
        return "holds a number that is not finite."
    return None


def read_all(rows: Iterable[Field], read: Callable[[Field], T]) -> list[T]:
    """Read every row, and report their problems together."""
    records: list[T] = []
    problems: list[str] = []
    try:
        for row in rows:
            try:
                row.check_storable()
                records.append(read(row))
            except FormatError as error:
                problems += error.problems
                if len(problems) > GIVE_UP:
                    break
    except FormatError as error:
        problems += error.problems
    refuse_if_any(problems)
    return records


def at_most(problems: list[str]) -> list[str]:
    """The first few. What to do about a last turn by the assistant is said once."""
    more, shown = len(problems) - MAX_PROBLEMS, problems[:MAX_PROBLEMS]
    again = [n for n, problem in enumerate(shown) if problem.endswith(ENDS_WITH_ANSWER)][1:]
    for n in again:
        shown[n] = shown[n].removesuffix(ENDS_WITH_ANSWER).rstrip()
    rest = f"…and {'at least ' * (len(problems) > GIVE_UP)}{more} more."
    return [*shown, rest] if more > 0 else shown


def names_listed(names: Iterable[str]) -> str:
    """Fields' names, for a message."""
    return ", ".join(name[:40] for name in sorted(names)[:20])


def refuse_if_any(problems: list[str]) -> None:
    if problems:
        raise FormatError(*at_most(problems))


def variant_of(row: Field) -> str:
    """Neither benchmark has this field. It is written only for a variant."""
    return "" if row["variant_of"].value in (None, "") else row["variant_of"].identifier()


def with_variant_of(row: Json, case: CaseRecord) -> Json:
    if variant_of(Field(row, case.id)) == case.variant_of:
        return row
    rest = {name: value for name, value in row.items() if name != "variant_of"}
    return {**rest, "variant_of": case.variant_of} if case.variant_of else rest
