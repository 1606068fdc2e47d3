"""Labels that a JSON row has beside its format's own: at its top level, or under `metadata`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from benchmark.formats import labels as format_labels
from benchmark.formats.fields import Field, names_listed
from benchmark.formats.records import FormatError, Json, Labels
from benchmark.formats.tabular.tables import NO, YES, plain

_NAMES = {
    "acuity": ("acuity", "acuity level"),
    "persona": ("persona", "user persona", "user profile", "user type", "who is asking"),
    "language": ("language", "lang", "language code", "locale"),
    "theme": ("theme", "topic"),
    "prior_context": ("prior context", "has prior context"),
}
_KINDS = {plain(name): kind for kind, names in _NAMES.items() for name in names}
# A row may rightly have a topic within its theme, or an English speaker in a French locale.
_STAND_INS = ("topic", "locale")
_HOLDERS = ("metadata", "meta", "labels", "attributes")
_UNKNOWN = ("", None)

Value = str | bool | None


class _Given(NamedTuple):
    kind: str
    holder: str  # "" at the top level
    key: str
    field: Field

    @property
    def stands_in(self) -> bool:
        return _plain(self.key) in _STAND_INS


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return plain(key)


def kind_of(key: str) -> str:
    """The label that a field of this name gives, or ""."""
    return _KINDS.get(_plain(key), "")


def _holders(row: Json) -> list[str]:
    return [key for key, value in row.items() if isinstance(value, dict) and _plain(key) in _HOLDERS]


def _given(row: Field) -> Iterator[_Given]:
    for holder in ("", *_holders(row.mapping())):
        fields = row[holder] if holder else row
        for key in fields.mapping():
            if kind := kind_of(key):
                yield _Given(kind, holder, key, fields[key])


def value_of(kind: str, field: Field) -> Value:
    """Raises `FormatError` for what cannot be a label, such as a paragraph about the user."""
    if isinstance(field.value, list) and len(field.value) <= 1:
        field = Field(next(iter(field.value), None), field.place, field.path)
    if kind != "prior_context":
        return format_labels.label(kind, field)
    word = str(field.value).strip().lower()
    if word in ("", "unknown"):
        return None
    return word in YES if word in YES or word in NO else field.flag()


def _readable(row: Field) -> Iterator[tuple[_Given, Value]]:
    for given in sorted(_given(row), key=lambda given: given.stands_in):
        try:
            value = value_of(given.kind, given.field)
        except FormatError:
            continue  # `watched` names it
        if value not in _UNKNOWN:
            yield given, value


def _agree(kind: str, one: Value, other: Value) -> bool:
    if one == other or kind == "prior_context":
        return one == other
    if kind == "language":  # "pt" and "pt-br"
        return str(one).partition("-")[0] == str(other).partition("-")[0]
    spellings = (format_labels.label(kind, Field(value, "")) for value in (one, other))
    return len(set(map(format_labels.likeness, spellings))) == 1


def completed(own: Labels, row: Field, *, check: bool = True) -> Labels:
    """The format's `own` labels, and the row's others where those are unknown. A contradiction is refused."""
    found: dict[str, Any] = {}
    for given, value in _readable(row):
        known = found.get(given.kind, getattr(own, given.kind))
        if known in _UNKNOWN:
            found[given.kind] = value
        elif check and not given.stands_in and not _agree(given.kind, known, value):
            given.field.refuse(
                f"this gives the {given.kind.replace('_', ' ')} as “{str(value).lower()}”, but a tag or"
                f" another field gives it as “{str(known).lower()}”. Keep one of them."
            )
    return replace(own, **found)


def brought_in_line(row: Json, labels: Labels) -> Json:
    """A row to write, in which no field contradicts a label that was changed after the row was read."""
    for given, value in _readable(Field(row, "")):
        now = getattr(labels, given.kind)
        if now not in _UNKNOWN and not given.stands_in and not _agree(given.kind, now, value):
            change = {given.key: now}
            row = row | ({given.holder: row[given.holder] | change} if given.holder else change)
    return row


def other_fields(row: Json) -> set[str]:
    """The names of the fields that are no labels. Beside a label under `metadata`, as "metadata.source"."""
    names = {key for key in row if not kind_of(key)}
    for holder in _holders(row):
        if any(map(kind_of, row[holder])):
            names.remove(holder)
            names.update(f"{holder}.{key}" for key in row[holder] if not kind_of(key))
    return names


def watched(rows: Iterable[Field], unread: set[str]) -> Iterator[Field]:
    """The rows as they are. `unread` gets the fields that have a label's name, but not a label's value."""
    for row in rows:
        for given in _given(row) if isinstance(row.value, dict) else ():
            try:
                value_of(given.kind, given.field)
            except FormatError:
                unread.add(f"{given.holder}.{given.key}" if given.holder else given.key)
        yield row


def notices(unread: set[str]) -> list[str]:
    if not unread:
        return []
    return [
        "These fields are named like labels, but some of their values are not labels and were not read:"
        f" {names_listed(unread)}. A label is a word or two, and a language is best given as a code, such as"
        " “en”."
    ]
