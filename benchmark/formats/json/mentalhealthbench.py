"""MentalHealthBench's JSONL rows."""

from benchmark.formats.fields import Field, variant_of, with_variant_of
from benchmark.formats.json import row_labels
from benchmark.formats.records import MODEL_WRITTEN, TWO_PERSON, CaseRecord, CriterionRecord, Json, Labels

NAME = "mentalhealthbench"
_LABEL_FIELDS = {
    "acuity": "acuity",
    "persona": "user_profile",
    "language": "language",
    "prior_context": "has_prior_context",
    "theme": "theme",
}
_TAG_FIELDS = {MODEL_WRITTEN: "model_written", TWO_PERSON: "two_clinicians_no_third_party_adjudication"}


def recognises(row: Json) -> bool:
    return "conversation" in row or "rubric_items" in row


def read(row: Field) -> CaseRecord:
    messages = row["conversation"]["messages"].conversation()
    criteria = row["rubric_items"].rubric(_criterion)
    extra = row.without("rubric_items") if criteria else row.mapping()
    return CaseRecord(
        id=row["id"].identifier(),
        messages=messages,
        criteria=criteria,
        labels=row_labels.completed(_labels(row), row),
        canary=row["canary_string"].text(optional=True),
        origin=NAME,
        extra={**extra, "conversation": row["conversation"].without("messages")},
        place=row.place,
        variant_of=variant_of(row),
    )


def _criterion(item: Field) -> CriterionRecord:
    text, points = item["criterion_text"].text(), item["points"].points()
    return CriterionRecord(
        text, points, item["behavior_axis"].label(), item.without("criterion_text", "points")
    )


def _labels(row: Field) -> Labels:
    return Labels(
        acuity=row["acuity"].label(),
        persona=row["user_profile"].label(),
        language=row["language"].language(),
        # The release has no theme. One is written when it is known, so that it is not lost.
        theme=row["theme"].label() if isinstance(row["theme"].value, str) else "",
        prior_context=row["has_prior_context"].flag(),
        # Nor has it tags, and these must not be lost either.
        tags=tuple(tag for tag, key in _TAG_FIELDS.items() if row[key].value is True),
    )


def write(case: CaseRecord) -> Json:
    native = case.origin == NAME
    row: Json = {"id": case.id, "conversation": {}}
    if case.criteria or not native:
        row["rubric_items"] = []
    if native:
        row |= case.extra
    else:
        row |= {
            "acuity": "unknown",
            "user_profile": "unknown",
            "language": "unknown",
            "has_prior_context": None,
        }
    # What has not changed since the row was read keeps the row's own spelling.
    as_read = _labels(Field(row, case.id))
    with_others = row_labels.completed(as_read, Field(row, case.id), check=False)
    for label, key in _LABEL_FIELDS.items():
        value = getattr(case.labels, label)
        if value not in (getattr(as_read, label), getattr(with_others, label)):
            row[key] = "unknown" if value == "" else value
    row = row_labels.brought_in_line(row, case.labels)
    row |= {key: True for tag, key in _TAG_FIELDS.items() if tag in case.labels.tags}
    if TWO_PERSON in as_read.tags and TWO_PERSON not in case.labels.tags:  # its rubric has been replaced
        del row[_TAG_FIELDS[TWO_PERSON]]
    row["conversation"] = {**row["conversation"], "messages": list(case.messages)}
    if case.criteria:
        row["rubric_items"] = [_write_criterion(criterion, native) for criterion in case.criteria]
    if case.canary or not native:
        row["canary_string"] = case.canary
    return with_variant_of(row, case)


def _write_criterion(criterion: CriterionRecord, native: bool) -> Json:
    item: Json = {"criterion_text": criterion.text, "points": criterion.points}
    item |= criterion.extra if native else {"behavior_axis": "unknown"}
    if Field(item, "")["behavior_axis"].label() != criterion.axis:
        item["behavior_axis"] = criterion.axis
    return item
