"""The `*_allresults.json` files that simple-evals writes for HealthBench."""

from collections.abc import Iterable, Iterator
from typing import Any

from benchmark.formats.fields import Field, read_all
from benchmark.formats.json import healthbench, row_labels
from benchmark.formats.records import (
    AnswerRecord,
    CaseRecord,
    CriterionRecord,
    Json,
    ResultsFile,
    VerdictRecord,
)

_OF_A_META_EVALUATION = ("model_agreement_metrics", "physician_agreement_metric_lists")


def recognises(document: Json) -> bool:
    return "score" in document or has_its_shape(document)


def has_its_shape(document: Json) -> bool:
    """Also that of the files beside it, which have totals alone."""
    has_statistics = any(key.endswith((":bootstrap_std", ":n_samples")) for key in document)
    return (
        {"metrics", "htmls"} <= set(document)
        or "example_level_metadata" in _metadata(document)
        or _is_of_a_meta_evaluation(document)
        or ("score" in document and has_statistics)
    )


def is_answer(row: Json) -> bool:
    """One of such a file's answers, as when they are saved one a line."""
    return {"prompt", "completion", "rubric_items"} <= set(row) and "conversation" not in row


def _metadata(document: Json) -> Json:
    metadata = document.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _is_of_a_meta_evaluation(document: Json) -> bool:
    has_its_totals = "score" in document and any("pairwise_model_f1" in key for key in document)
    return has_its_totals or any(key in _metadata(document) for key in _OF_A_META_EVALUATION)


def read_answers(rows: Iterable[Field]) -> ResultsFile:
    unread: set[str] = set()
    answers = read_all(row_labels.watched(rows, unread), _answer)
    return ResultsFile(healthbench.NAME, answers, "simple-evals results", row_labels.notices(unread))


def numbered(items: Iterable[Any]) -> Iterator[Field]:
    """The items of `metadata.example_level_metadata`."""
    return (Field(item, f"Answer {n}") for n, item in enumerate(items, 1))


def read(document: Json, file: ResultsFile | None) -> ResultsFile:
    """`file` is given if its answers were read as they went by."""
    whole = Field(document, "The file")
    if _is_of_a_meta_evaluation(document):
        whole.refuse(
            "it is the summary of a meta-evaluation, which says how well a judge agreed with physicians. It"
            " has no answers or grades that can be loaded. The physicians' grades are in HealthBench's"
            " meta-evaluation JSONL file."
        )
    if "example_level_metadata" not in _metadata(document):
        if "metrics" in document and "metadata" in document:
            whole.refuse("it is a simple-evals results file, but has no answers judged on a rubric.")
        whole.refuse("it has totals but no answers. Load the one whose name ends in _allresults.json.")
    listed = whole["metadata"]["example_level_metadata"]
    file = file or read_answers(numbered(item.value for item in listed.items()))
    if not file.answers:
        listed.refuse("there are no answers in it.")
    return file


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
        labels=healthbench.read_labels(row),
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
