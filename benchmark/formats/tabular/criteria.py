"""A table of shared criteria: one row for each, with the cases that it stands for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.formats import labels
from benchmark.formats.records import FormatError, SharedRecord
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular.tables import NO, YES, Problems, Row, plain
from benchmark.rubrics import scopes
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.scoring import UNKNOWN

MAX_CRITERIA = 2000
MAX_LENGTH = 10_000
COLUMNS = {
    **{name: case_tables.FIELDS[name] for name in ("criterion", "points", "axis")},
    "applies_to": ("applies", "apply to", "applies when", "scope", "which cases", "condition", "conditions"),
    "never_event": ("never events", "never", "is never event"),
}
_EVERY_CASE = ("", "all", "allcases", "everycase", "every", "any", "always")
_SUMS = ("total", "totals", "sum", "subtotal", "grandtotal", "totalpoints")
_NO_CASE = ("none", "nocase", "nocases")
_LABELS = {
    plain(word): name for name in scopes.LABELS for word in (name, *case_tables.FIELDS.get(name, ()))
} | {"tags": "tag", "urgency": "acuity"}
# "and" and a comma part conditions only before another label, since values have them too.
_BETWEEN_CONDITIONS = re.compile(
    rf"(?i)(?:[,;&\n]|\sand\s)\s*(?=(?:{'|'.join('[ _]?'.join(word) for word in _LABELS)})\s*[=:!≠<>])"
)
_HOW = "Write “all”, or conditions such as “urgency = emergency” or “urgency = serious and persona = teen”."


@dataclass(frozen=True)
class CriteriaFile:
    preset: str
    criteria: list[SharedRecord]
    format: str = ""
    notices: Sequence[str] = ()


def read(rows: list[Row]) -> CriteriaFile:
    if not rows:
        raise FormatError("There is no criterion under the header.")
    if len(rows) > MAX_CRITERIA:
        raise FormatError(f"The table has more than {MAX_CRITERIA:,} criteria. Split it into smaller ones.")
    case_tables.require_points(rows)
    problems, found = Problems(), dict[str, SharedRecord]()
    for row in rows:
        with problems:
            record = _record(row)
            if (first := found.setdefault(wording_key(record.text), record)) != record:
                row.refuse(
                    "criterion",
                    f"this wording is also in {first.place[0].lower()}{first.place[1:]}. Give it one row. For"
                    " several values of a label, write “urgency = emergency or serious”.",
                )
    problems.refuse_if_any()
    notices = []
    if unsaid := sum(not row.text("applies_to") for row in rows):
        notices.append(
            f"Criteria with nothing under “applies_to”, which will apply to every case: {unsaid}. For one"
            " that drafters may only pick, write “none”."
        )
    return CriteriaFile(case_tables.PRESET, list(found.values()), notices=notices)


def _record(row: Row) -> SharedRecord:
    if not wording_key(text := row.text("criterion", MAX_LENGTH)):
        row.refuse("criterion", "this is empty.")
    if plain(text) in _SUMS:  # it would otherwise stand for every case
        row.refuse("criterion", "this looks like a row of totals. Remove it.")
    scope, is_never_event = _scope(row), row.flag("never_event")
    if scope is None and is_never_event:
        row.refuse("never_event", "only a criterion that applies to some cases can be a never-event.")
    points, axis = case_tables.points_in(row), case_tables.label_in(row, "axis")
    return SharedRecord(text, points, axis, scope, is_never_event, row.place)


def _scope(row: Row) -> scopes.Scope | None:
    text = unicodedata.normalize("NFKC", row.text("applies_to", MAX_LENGTH)).strip(";, ")
    if plain(text) in _NO_CASE:
        return None
    if plain(text) in _EVERY_CASE and (plain(text) or text in ("", "*")):
        return {}
    scope: dict[str, list[str]] = {}
    for condition in _BETWEEN_CONDITIONS.split(text):
        parts = re.fullmatch(r"([\w ]+)(?:==?|:)([^=!≠<>]+)", condition.strip())
        if parts is None:
            row.refuse("applies_to", f"“{condition.strip()[:80]}” is not a condition. {_HOW}")
        if (name := _LABELS.get(plain(parts[1]))) is None:
            names = ", ".join(map(labels.shown_name, scopes.LABELS))
            row.refuse("applies_to", f"“{parts[1].strip()}” is not one of {names}.")
        if name in scope:
            typed = parts[1].strip()
            row.refuse("applies_to", f"{typed} is named twice. Write “{typed} = one or another”.")
        scope[name] = [
            _value(row, name, word) for word in re.split(r"(?i)[|,]|\sor\s", parts[2].rstrip(";, "))
        ]
    return scopes.in_order(scope)


def _value(row: Row, name: str, word: str) -> str:
    word = word.strip().strip("\"'“”‘’")
    if name != "tag" and plain(word) == UNKNOWN:
        return UNKNOWN
    if name == "prior_context" and word:
        if plain(word) not in YES | NO:
            row.refuse("applies_to", f"prior_context is yes or no, and not “{word}”.")
        return "true" if plain(word) in YES else "false"
    value = word if name in ("tag", "prior_context") else labels.label(name, row.field("applies_to", word))
    return value or row.refuse("applies_to", f"{labels.shown_name(name)} needs a value. {_HOW}")
