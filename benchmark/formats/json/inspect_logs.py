"""Inspect AI's logs of its HealthBench task, as `.eval` or `.json`."""

from collections.abc import Iterable, Iterator
from typing import Any

from benchmark.formats import limits
from benchmark.formats.fields import Field, read_all
from benchmark.formats.json import healthbench, row_labels
from benchmark.formats.records import AnswerRecord, CaseRecord, FormatError, Json, ResultsFile, VerdictRecord

_ATTACHED = "attachment://"
_UNREADABLE = ("No explanation provided", "Failed to parse judge response")
_READ = ("id", "epoch", "input", "output", "scores", "metadata", "error")


def recognises(document: Json) -> bool:
    return isinstance(document.get("eval"), dict) and ("version" in document or "status" in document)


def slimmed(samples: Iterable[Any]) -> Iterator[Field]:
    """Without their events, which are most of a log, and with their attachments in place."""
    for number, sample in enumerate(samples, 1):
        row = Field(sample, f"Sample {number}")
        attachments = row["attachments"].mapping() if row["attachments"].value else {}
        yield Field({key: _attached(row[key].value, attachments, row) for key in _READ}, row.place)


def _attached(value: Any, attachments: Json, row: Field, depth: int = 0) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHED):
        if (key := value.removeprefix(_ATTACHED)) not in attachments:
            row.refuse("a text is kept as an attachment, which the log does not hold.")
        return attachments[key]
    if depth > limits.MAX_DEPTH:
        return value  # refused when it is checked
    if isinstance(value, list):
        return [_attached(item, attachments, row, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _attached(item, attachments, row, depth + 1) for key, item in value.items()}
    return value


def read(header: Json, samples: Iterable[Field]) -> ResultsFile:
    not_labels: set[str] = set()
    found = read_all(row_labels.watched(map(_needed, samples), not_labels), _sample)
    # Samples are logged as they finish. An answer's number must not depend on that.
    answered = sorted(filter(None, found), key=lambda pair: (pair[1].case.id, pair[0]))
    answers = [answer for _, answer in answered]
    if not answers:
        raise FormatError("The file is an Inspect log with no answers in it.")
    notices = row_labels.notices(not_labels)
    if header.get("status") != "success":
        notices.append("Inspect did not finish this run, so the log may lack some of its answers.")
    if failed := len(found) - len(answers):
        notices.append(f"Samples that failed before the model answered, which were left out: {failed}.")
    if unread := sum(None in answer.verdicts for answer in answers):
        notices.append(
            f"In {unread} of {len(answers)} answers, Inspect could not read a verdict and recorded “not met”."
            " Those answers are unscored here, so the score differs from Inspect's."
        )
    return ResultsFile(healthbench.NAME, answers, "Inspect AI log", notices)


def _needed(row: Field) -> Field:
    """Only what is read is checked: a score's own value may be NaN."""
    scores = row["scores"].mapping().values() if row["scores"].value else ()
    details = [score.get("metadata") for score in scores if isinstance(score, dict)]
    judged = [d["detailed_results"] for d in details if isinstance(d, dict) and "detailed_results" in d]
    return Field({**row.mapping(), "scores": judged}, row.place)


def _message(item: Field) -> Json:
    """Without Inspect's own fields, and without the model's reasoning, which no user sees."""
    content = item["content"].value
    if isinstance(content, list):
        content = [
            part for part in content if not (isinstance(part, dict) and part.get("type") == "reasoning")
        ]
    return Field({"role": item["role"].value, "content": content}, item.place, item.path).message()


def _sample(row: Field) -> tuple[int, AnswerRecord] | None:
    choices = row["output"]["choices"].items(optional=True) if row["output"].value else []
    if not choices:
        return None
    metadata = row["metadata"] if row["metadata"].value else Field({}, row.place)
    if len(scores := row["scores"].items()) > 1:
        row["scores"].refuse("more than one scorer judged this. Keep one in the log.")
    if not scores and not metadata["rubrics"].value:
        row.refuse("it has no rubric. Only logs of Inspect's HealthBench task are read.")
    listed = Field(scores[0].value, row.place, "detailed_results") if scores else metadata["rubrics"]
    criteria = listed.rubric(
        lambda item: healthbench.read_criterion(
            Field(item.without("met", "explanation"), item.place, item.path)
        )
    )
    sent = row["input"]
    messages = (
        [{"role": "user", "content": sent.value}]
        if isinstance(sent.value, str)
        else list(map(_message, sent.items()))
    )
    case = CaseRecord(
        id=(metadata["prompt_id"] if metadata["prompt_id"].value else row["id"]).identifier(),
        messages=Field(messages, row.place, "input").conversation(),
        criteria=criteria,
        labels=healthbench.read_labels(metadata),
        origin=healthbench.NAME,
        extra={
            "example_tags": metadata["example_tags"].value or [],
            "ideal_completions_data": None,
            "canary": "",
        },
        place=row.place,
    )
    if type(epoch := row["epoch"].value) is not int:
        row["epoch"].expected("a whole number")
    verdicts = [_verdict(item) for item in listed.items()] if scores else []
    return epoch, AnswerRecord(case, _message(choices[0]["message"])["content"], verdicts)


def _verdict(item: Field) -> VerdictRecord | None:
    met, explanation = item["met"].flag(), item["explanation"].text(optional=True)
    is_unreadable = met is None or (not met and explanation.startswith(_UNREADABLE))
    return None if is_unreadable else VerdictRecord(bool(met), explanation)
