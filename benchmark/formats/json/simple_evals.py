"""The `*_allresults.json` files that simple-evals writes for HealthBench."""

from collections.abc import Iterable
from typing import Any

from benchmark.formats.fields import Field, read_all
from benchmark.formats.json import healthbench
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CriterionRecord,
    Json,
    ResultsFile,
    VerdictRecord,
)


def recognises(document: Json) -> bool:
    return "score" in document or isinstance(document.get("metadata"), dict)


def read_answers(items: Iterable[Any]) -> list[AnswerRecord]:
    """The items of `metadata.example_level_metadata`."""
    return read_all((Field(item, f"Answer {n}") for n, item in enumerate(items, 1)), _answer)


def read(document: Json, answers: list[AnswerRecord] | None) -> ResultsFile:
    """`answers` are given if they were read as they went by."""
    metadata = document.get("metadata")
    if not isinstance(metadata, dict) or "example_level_metadata" not in metadata:
        Field(document, "The file").refuse(
            "it has totals but no answers. Load the one whose name ends in _allresults.json."
        )
    listed = Field(document, "The file")["metadata"]["example_level_metadata"]
    if not (answers := answers or read_answers(item.value for item in listed.items())):
        listed.refuse("there are no answers in it.")
    return ResultsFile(healthbench.NAME, answers, "simple-evals results")


def _answer(row: Field) -> AnswerRecord:
    criteria = row["rubric_items"].rubric(_criterion)
    if not criteria:
        row["rubric_items"].refuse("there are no criteria.")
    completion = [item.message() for item in row["completion"].items()]
    if [message["role"] for message in completion] != ["assistant"]:
        row["completion"].refuse("this must be one message from the assistant.")
    case = CaseRecord(
        id=row["prompt_id"].identifier(),
        messages=row["prompt"].conversation(),
        criteria=criteria,
        origin=healthbench.NAME,
        extra={"example_tags": [], "ideal_completions_data": None, "canary": ""},
        place=row.place,
    )
    verdicts = [_verdict(item) for item in row["rubric_items"].items()]
    source_id = row["completion_id"].identifier() if row["completion_id"].value else ""
    return AnswerRecord(case, completion[0]["content"], verdicts, source_id)


def _criterion(item: Field) -> CriterionRecord:
    """The verdict belongs to the answer, and must not be exported with the case."""
    criterion = item.without("criteria_met", "explanation")
    return healthbench.read_criterion(Field(criterion, item.place, item.path))


def _verdict(item: Field) -> VerdictRecord | None:
    met = item["criteria_met"].flag()
    return None if met is None else VerdictRecord(met, item["explanation"].text(optional=True))
