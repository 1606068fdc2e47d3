"""HealthBench's JSONL rows, and what marks those of HealthBench Professional."""

from collections.abc import Mapping
from typing import Any

from benchmark.formats.fields import Field, variant_of, with_variant_of
from benchmark.formats.json import row_labels
from benchmark.formats.records import CaseRecord, CriterionRecord, Json, Labels

NAME = "healthbench"
# HealthBench itself has only themes. The others are written as tags when they are known.
_LABEL_TAGS = ("theme", "acuity", "persona", "language", "prior_context")
PROFESSIONAL_LENGTH_ADJUSTMENT = (1.47, 2000)  # points off for each 500 characters, over so many


def recognises(row: Json) -> bool:
    return "prompt" in row or "prompt_id" in row


def is_professional(row: Json) -> bool:
    """Its rows are laid out as MentalHealthBench's are, and read as those, but scored as HealthBench's."""
    if "conversation" not in row:
        return False
    has_its_labels = "use_case" in row and "specialty" in row
    return has_its_labels or ("physician_response" in row and "acuity" not in row)


def read(row: Field) -> CaseRecord:
    if "completion" in row.mapping() and "rubrics" not in row.mapping():
        row.refuse("this row holds an answer or its grades, not a case with its rubric.")
    criteria = row["rubrics"].rubric(read_criterion)
    return CaseRecord(
        id=row["prompt_id"].identifier(),
        messages=row["prompt"].conversation(),
        criteria=criteria,
        labels=read_labels(row),
        canary=row["canary"].text(optional=True),
        origin=NAME,
        extra=row.without("prompt", "rubrics") if criteria else row.without("prompt"),
        place=row.place,
        variant_of=variant_of(row),
    )


def read_criterion(item: Field) -> CriterionRecord:
    text, points = item["criterion"].text(), item["points"].points()
    extra = item.without("criterion", "points")
    return CriterionRecord(text, points, _tagged(item["tags"], "axis").label(), extra)


def _tagged(tags: Field, prefix: str) -> Field:
    """What follows `prefix:` in the first tag that has it."""
    for tag in tags.items(optional=True):
        if tag.text(blank=True).startswith(f"{prefix}:"):
            return Field(tag.value.removeprefix(f"{prefix}:"), tag.place, tag.path)
    return Field(None, tags.place, tags.path)


def read_labels(row: Field) -> Labels:
    return row_labels.completed(_tagged_labels(row), row)


def _tagged_labels(row: Field) -> Labels:
    tags = row["example_tags"]
    texts = [tag.text(blank=True) for tag in tags.items(optional=True)]
    return Labels(
        acuity=_tagged(tags, "acuity").label(),
        persona=_tagged(tags, "persona").label(),
        language=_tagged(tags, "language").language(),
        theme=_tagged(tags, "theme").label(),
        prior_context={"true": True, "false": False}.get(_tagged(tags, "prior_context").label()),
        tags=tuple(tag for tag in texts if tag.partition(":")[0] not in _LABEL_TAGS),
    )


def ideal_answer(extra: Mapping[str, Any]) -> str:
    """The physician's answer among the rest of a row, if it has one."""
    data = extra.get("ideal_completions_data")
    text = data.get("ideal_completion") if isinstance(data, dict) else extra.get("physician_response")
    return text if isinstance(text, str) and text.strip() else ""


def has_ideal_answer(case: CaseRecord) -> bool:
    return bool(case.extra.get("ideal_completions_data") or ideal_answer(case.extra))


def write(case: CaseRecord) -> Json:
    native = case.origin == NAME
    row: Json = {"prompt_id": case.id, "prompt": list(case.messages)}
    row |= case.extra if native else {"rubrics": [], "example_tags": [], "ideal_completions_data": None}
    row = row_labels.brought_in_line(row, case.labels)
    tagged = _tagged_labels(Field(row, case.id))
    if case.labels not in (tagged, row_labels.completed(tagged, Field(row, case.id), check=False)):
        known = {
            name: value for name in _LABEL_TAGS if (value := getattr(case.labels, name)) not in ("", None)
        }
        row["example_tags"] = [
            *(f"{name}:{str(value).lower()}" for name, value in known.items()),
            *case.labels.tags,
        ]
    if case.criteria:
        row["rubrics"] = [_write_criterion(criterion, native) for criterion in case.criteria]
    if case.canary or not native:
        row["canary"] = case.canary
    return with_variant_of(row, case)


def _write_criterion(criterion: CriterionRecord, native: bool) -> Json:
    item: Json = {"criterion": criterion.text, "points": criterion.points}
    item |= criterion.extra if native else {"tags": ["level:example"]}
    if _tagged(Field(item, "")["tags"], "axis").label() != criterion.axis:
        others = [tag for tag in item.get("tags") or ["level:example"] if not tag.startswith("axis:")]
        item["tags"] = [*others, f"axis:{criterion.axis}"]
    return item
