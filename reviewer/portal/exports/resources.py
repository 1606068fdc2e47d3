"""Each exported table, as a django-import-export resource: its columns, and where a row has their values.

Values keep their types, and the writers in `benchmark.formats` escape them. The library's own formats would
cut a long text, and leave most formulas live.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from import_export import widgets
from import_export.fields import Field
from import_export.resources import ModelResource, Resource

from reviewer.portal.exports.plans import Row
from reviewer.projects.events import LABELS
from reviewer.projects.models import Event
from reviewer.studies.families.models import Opinion
from reviewer.work.models import Assignment

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"


class Messages(widgets.Widget):
    """The library's own JSON widget turns every other script into escapes, which nobody can read."""

    def render(self, value: Any, obj: Any = None, **kwargs: Any) -> Any:
        return value if kwargs["table"].nested else json.dumps(value, ensure_ascii=False)


class Person(widgets.Widget):
    """A member's id, as the name or pseudonym that the reader may know."""

    def render(self, value: Any, obj: Any = None, **kwargs: Any) -> Any:
        return kwargs["table"].names.get(value, _("Site administrator")) if value else _("Automatic")


def text(attribute: str | None = None) -> Field:
    return Field(attribute, widget=widgets.CharWidget())


def value(attribute: str | None = None) -> Field:
    """A number, or yes or no, which the file keeps as such."""
    return Field(attribute, widget=widgets.NumberWidget(coerce_to_string=False))


def moment(attribute: str | None = None) -> Field:
    return Field(attribute, widget=widgets.DateTimeWidget(TIME_FORMAT))


def words(attribute: str | None = None) -> Field:
    return Field(attribute, widget=widgets.SimpleArrayWidget(", "))


def messages(attribute: str) -> Field:
    return Field(attribute, widget=Messages())  # type: ignore[no-untyped-call]


def person(attribute: str) -> Field:
    return Field(attribute, widget=Person())  # type: ignore[no-untyped-call]


class Table(Resource):
    """A column with no attribute is read from that of its own name. With `nested`, a cell may hold a list."""

    def __init__(self, names: Mapping[UUID, str], *, nested: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.names, self.nested = names, nested
        for name, field in self.fields.items():
            field.attribute = field.attribute or name
        self._in_order: list[Field] = super().get_export_fields()  # type: ignore[no-untyped-call]

    # The library works these two out again for every row and every cell.
    def get_export_fields(self, selected_fields: Any = None) -> list[Field]:
        return self._in_order

    def get_field_name(self, field: Field) -> Any:
        return field.column_name

    def cells(self, rows: Iterable[Row]) -> Iterator[list[Any]]:
        """`Resource.export` would gather every row in memory."""
        return (self.export_resource(row, table=self) for row in rows)  # type: ignore[no-untyped-call]


class Provenance(Table):
    """Its rows are dictionaries, with a key for each column that is not empty."""

    case_id = text()
    round = value()
    kind = text()
    state = text()
    protocol = text()
    proposal_no = value()
    criterion = text()
    points = value()
    axis = text()
    kept = value()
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
    run = text("run__name")
    case_id = text("answer__case__key")
    answer_no = value("answer__number")
    conversation = messages("version__messages")
    answer = text("answer__text")
    characters = value("answer__length")
    ending = text("answer__ending")
    stop_reason = text("answer__stop_reason")
    canary = text()


class Verdicts(Table):
    run = text("run__name")
    judge = text("judge__name")
    case_id = text("answer__case__key")
    answer_no = value("answer__number")
    criterion_no = value("entry__position")
    criterion = text("entry__text")
    points = value("entry__points")
    axis = text("entry__axis")
    met = value()
    explanation = text()
    conversation = messages("version__messages")
    answer = text("answer__text")
    canary = text()


class Grades(Table):
    audit = text("audit__name")
    run = text("selection__answer__run__name")
    case_id = text("selection__case__key")
    answer_no = value("selection__answer__number")
    criterion_no = value("entry__position")
    clinician = person("grading__author_id")
    grade = text("grade__value")
    comment = text("grade__comment")
    flawed = value("grade__is_flawed")
    serious_failure = text("grading__failure")
    comment_on_answer = text("grading__comment")
    criterion = text("entry__text")
    points = value("entry__points")
    axis = text("entry__axis")
    stratum = text("stratum__name")
    stratum_size = value("stratum__size")
    stratum_sampled = value("stratum__sampled")
    sampling_weight = value("stratum__weight")
    imported = Field(dehydrate_method=lambda row: row["grading"].imported_by_id is not None)
    waived = words("grading__waived")
    submitted_at = moment("grading__submitted_at")


class Rulings(Table):
    topic = Field(dehydrate_method=lambda row: "dispute" if row["referral"].audit else "failure")
    audit = text("referral__audit__name")
    run = text("referral__answer__run__name")
    case_id = text("referral__answer__case__key")
    answer_no = value("referral__answer__number")
    criterion_no = value("entry__position")
    criterion = text("entry__text")
    said_yes = value()
    said_no = value()
    adjudicator = person("ruling__author_id")
    ruling = text("outcome")
    reason = text("ruling__reason")
    submitted_at = moment("ruling__submitted_at")


class Comparisons(Table, ModelResource):
    run = text("contrast__answer__run__name")
    case_id = text("contrast__answer__case__key")
    answer_no = value("contrast__answer__number")
    variant_of = text("contrast__original__case__key")
    original_answer_no = value("contrast__original__number")
    change = text()
    fact = text()
    clinician = person("author_id")
    waived = words()

    class Meta:
        model = Opinion
        widgets = {"submitted_at": {"format": TIME_FORMAT}}
        fields = (
            "run", "case_id", "answer_no", "variant_of", "original_answer_no", "change", "fact", "finding",
            "comment", "clinician", "waived", "submitted_at",
        )  # fmt: skip


class Time(Table):
    person = person("member_id")
    work = text("kind")
    case_id = text("case_key")
    outcome = Field()
    assigned_at = moment()
    opened_at = moment()
    ended_at = moment()
    elapsed_seconds = Field(
        dehydrate_method=lambda work: round((work.ended_at - work.opened_at).total_seconds())
    )
    active_seconds = Field(dehydrate_method=lambda work: work.active_seconds or None)

    def dehydrate_outcome(self, work: Assignment) -> str:
        return "submitted" if work.state == Assignment.State.SUBMITTED else "not_submitted"


class Events(Table, ModelResource):
    description = Field(dehydrate_method=lambda event: str(LABELS.get(event.action, "")))
    actor = person("actor")
    case_id = text("case_key")

    class Meta:
        model = Event
        widgets = {"number": {"coerce_to_string": False}, "at": {"format": TIME_FORMAT}}
        fields = ("number", "at", "action", "description", "actor", "case_id", "previous", "hash")


TABLES: dict[str, type[Table]] = {
    table.__name__.lower(): table
    for table in (Provenance, Answers, Verdicts, Grades, Rulings, Comparisons, Time, Events)
}
