"""The columns of each table. Values keep their types, and the writers in `benchmark.formats` escape them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from import_export import widgets
from import_export.fields import Field
from import_export.resources import Resource

from reviewer.portal.exports.plans import Row


class Messages(widgets.Widget):
    """The library's own JSON widget turns every other script into escapes, which nobody can read."""

    def render(self, value: Any, obj: Any = None, **kwargs: Any) -> Any:
        return value if kwargs.get("nested") else json.dumps(value, ensure_ascii=False)


def text() -> Field:
    return Field(widget=widgets.CharWidget())


def whole() -> Field:
    return Field(widget=widgets.IntegerWidget(coerce_to_string=False))


def number() -> Field:
    return Field(widget=widgets.FloatWidget(coerce_to_string=False))


def flag() -> Field:
    return Field(widget=widgets.BooleanWidget(coerce_to_string=False))


def moment() -> Field:
    return Field(widget=widgets.DateTimeWidget("%Y-%m-%dT%H:%M:%S%z"))


def messages() -> Field:
    return Field(widget=Messages())


class Table(Resource):
    """Each column is read from the key of its own name, and is empty if a row has none."""

    @property
    def columns(self) -> list[str]:
        return list(self.fields)

    def cells(self, rows: Iterable[Row], *, nested: bool) -> Iterator[list[Any]]:
        """`Resource.export` would gather every row in memory. With `nested`, a cell may hold a list."""
        renderers = [(name, field.widget.render) for name, field in self.fields.items()]
        return ([render(row.get(name), nested=nested) for name, render in renderers] for row in rows)


class Provenance(Table):
    case_id = text()
    round = whole()
    kind = text()
    state = text()
    protocol = text()
    proposal_no = whole()
    criterion = text()
    points = whole()
    axis = text()
    kept = flag()
    adjudicator = text()
    adjudicator_stance = text()
    adjudicator_reason = text()
    a = text()
    a_stance = text()
    a_basis = text()
    a_wrote = text()
    a_comment = text()
    b = text()
    b_stance = text()
    b_basis = text()
    b_wrote = text()
    b_comment = text()
    waived = text()
    canary = text()
    unmet = text()
    label = text()
    matched_by = text()
    picked_by = text()


class Answers(Table):
    run = text()
    case_id = text()
    answer_no = whole()
    conversation = messages()
    answer = text()
    characters = whole()
    ending = text()
    stop_reason = text()
    canary = text()


class Verdicts(Table):
    run = text()
    judge = text()
    case_id = text()
    answer_no = whole()
    criterion_no = whole()
    criterion = text()
    points = whole()
    axis = text()
    met = flag()
    explanation = text()
    conversation = messages()
    answer = text()
    canary = text()


class Grades(Table):
    audit = text()
    run = text()
    case_id = text()
    answer_no = whole()
    criterion_no = whole()
    clinician = text()
    grade = text()
    comment = text()
    flawed = flag()
    serious_failure = text()
    comment_on_answer = text()
    criterion = text()
    points = whole()
    axis = text()
    stratum = text()
    stratum_size = whole()
    stratum_sampled = whole()
    sampling_weight = number()
    imported = flag()
    waived = text()
    submitted_at = moment()


class Rulings(Table):
    topic = text()
    audit = text()
    run = text()
    case_id = text()
    answer_no = whole()
    criterion_no = whole()
    criterion = text()
    said_yes = whole()
    said_no = whole()
    adjudicator = text()
    ruling = text()
    reason = text()
    submitted_at = moment()


class Comparisons(Table):
    run = text()
    case_id = text()
    answer_no = whole()
    variant_of = text()
    original_answer_no = whole()
    change = text()
    fact = text()
    finding = text()
    comment = text()
    clinician = text()
    waived = text()
    submitted_at = moment()


class Time(Table):
    person = text()
    work = text()
    case_id = text()
    outcome = text()
    assigned_at = moment()
    opened_at = moment()
    ended_at = moment()
    elapsed_seconds = whole()
    active_seconds = whole()


class Events(Table):
    number = whole()
    at = moment()
    action = text()
    description = text()
    actor = text()
    case_id = text()
    previous = text()
    hash = text()


TABLES: dict[str, type[Table]] = {
    table.__name__.lower(): table
    for table in (Provenance, Answers, Verdicts, Grades, Rulings, Comparisons, Time, Events)
}
