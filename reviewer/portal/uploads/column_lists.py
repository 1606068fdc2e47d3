"""The list above each column of a table, in which its sender says what the column holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from benchmark import formats
from benchmark.formats.records import Json
from benchmark.formats.tabular.wide import FOR_EACH
from reviewer.projects.errors import Refused

# Each of these works as a header too.
FIELD_LABELS = {
    "case_id": _("Case id"),
    "conversation": _("Conversation"),
    "system": _("System message"),
    "acuity": _("Urgency"),
    "axis": _("Aspect of care"),
    "persona": _("Who is asking"),
    "prior_context": _("Has prior context"),
    "role": _("Speaker"),
    "text": _("Message"),
    "turn": _("Turn number"),
    "answer_no": _("Answer number"),
    "criterion_no": _("Criterion number"),
    "met": _("Judge verdict"),
    "explanation": _("Judge explanation"),
    "run": _("Chatbot name"),
    "judge": _("Judge name"),
    "flawed": _("Criterion is flawed"),
    "item": _("Item code"),
    "session_id": _("Session id"),
    "time": _("Timestamp"),
}
_EACH = "each "
_EACH_LABELS = {
    "clinician": _("One clinician's grades"),
    "criterion": _("Yes or No on the criterion in its heading"),
    "criterion_no": _("Yes or No on the rubric's next criterion"),
}
# A table may be changed from one of these to another just by saying what its columns hold.
_GROUPS = {"cases": _("Cases"), "results": _("Answers and verdicts"), "grades": _("Clinicians' grades")}


def label_of(field: str) -> str:
    return str(FIELD_LABELS.get(field) or field.replace("_", " ").capitalize())


def _fields_of(kind: str) -> list[str]:
    each = FOR_EACH[kind] if kind in ("results", "grades") else ()
    return [*formats.TABLES[kind], *(_EACH + name for name in each)]


def options(kind: str) -> list[tuple[Any, Any]]:
    """The fields of this kind come first."""
    none = ("", _("None"))
    if kind and kind not in _GROUPS:
        return [none, *((field, label_of(field)) for field in formats.TABLES[kind])]
    groups: list[tuple[Any, Any]] = []
    offered: set[str] = set()
    for name in sorted(_GROUPS, key=lambda name: name != kind):
        fields = [field for field in _fields_of(name) if field not in offered]
        offered.update(fields)
        labels = [
            _EACH_LABELS[field.removeprefix(_EACH)] if field.startswith(_EACH) else label_of(field)
            for field in fields
        ]
        groups.append((_GROUPS[name], list(zip(fields, labels, strict=True))))
    return [none, *groups]


def shown(table: Json) -> list[str]:
    """What each list of a surveyed table starts at."""
    prefix = "" if table["kind"] == "cases" else _EACH
    fields = {header: field for field, header in table["columns"].items()}
    for field, headers in table.get("column_for_each", {}).items():
        fields |= dict.fromkeys(headers, prefix + field)
    return [fields.get(header, "") for header in table["headers"]]


def as_reading(was: str, headers: Sequence[str], chosen: Sequence[str], *, said: str = "") -> Json:
    """The `kind`, `columns` and `column_for_each` that read a table just as its lists say.

    Every field is given, so that none is recognised afresh in a column that was set to None. The table
    `was` of one kind, and unless another is `said`, the lists may change that.
    """
    by_field: dict[str, list[str]] = {}
    for header, field in zip(headers, chosen, strict=True):
        if field:
            by_field.setdefault(field, []).append(header)
    kind = said or (_kind_for(was, by_field) if was in ("", *_GROUPS) else was)
    by_field = {field: its for field, its in by_field.items() if field in _fields_of(kind)}
    each = {field.removeprefix(_EACH): its for field, its in by_field.items() if field.startswith(_EACH)}
    if kind == "cases" and len(by_field.get("criterion", ())) > 1:
        each = {field: by_field.pop(field) for field in FOR_EACH[kind] if field in by_field}
    single = {field: its for field, its in by_field.items() if not field.startswith(_EACH)}
    message = _("Two columns are set to “%(field)s”. Set one of them to None.")
    if twice := [message % {"field": label_of(field)} for field, its in single.items() if len(its) > 1]:
        raise Refused(*twice)
    # A table of cases is refused if it also has these, unless they are left out on purpose.
    unread = dict.fromkeys([*formats.TABLES[kind], *(("answer", "met") if kind == "cases" else ())], "")
    if was == "cases":  # nobody has yet been shown which columns name a chatbot or a judge
        unread = {field: "" for field in unread if field not in ("run", "judge")}
    return {
        "kind": kind,
        "columns": unread | {field: its[0] for field, its in single.items()},
        "column_for_each": each,
    }


def carried_over(reading: formats.Reading, kind: str) -> Json:
    """What was said of a table's columns, as far as it holds for another kind."""
    shared = {*formats.TABLES.get(reading.kind, ())} & {*formats.TABLES.get(kind, ())}
    each = FOR_EACH.get(kind, ()) if "cases" not in (kind, reading.kind) else ()
    return {
        "columns": {field: header for field, header in reading.columns.items() if field in shared},
        "column_for_each": {field: its for field, its in reading.column_for_each.items() if field in each},
    }


def _kind_for(kind: str, chosen: Mapping[str, object]) -> str:
    """The kind stays, unless a field has been chosen that only another has."""
    if kind and chosen.keys() <= set(_fields_of(kind)):
        return kind
    if kind != "grades" and chosen.keys() - {*_fields_of("cases"), *_fields_of("results")}:
        return "grades"
    return "results" if chosen.keys() & set(_fields_of("results")) - set(_fields_of("cases")) else "cases"
