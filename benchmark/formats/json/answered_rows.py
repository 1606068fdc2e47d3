"""A benchmark's own rows, to which a script has added a model's answer, and perhaps a judge's verdicts.

m42-health's HealthBench scripts add `prompt_response`, and then `responses`, as Python prints a list.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmark.formats import literals
from benchmark.formats.fields import Field, names_listed, read_all
from benchmark.formats.json import choices, row_labels
from benchmark.formats.records import AnswerRecord, CaseRecord, FormatError, Json, ResultsFile, VerdictRecord
from benchmark.formats.tabular.tables import Reading

_ANSWERS = (
    "prompt_response", "completion", "model_response", "model_answer", "model_output", "response",
    "response_text",
)  # fmt: skip
_PERHAPS_ANSWERS = ("answer", "output")  # in a file of cases, these are as likely to be a reference answer
_VERDICTS = ("responses", "grading_response_list")
_OF_THE_ANSWER = frozenset({*_ANSWERS, *_PERHAPS_ANSWERS, *_VERDICTS, "score", "metrics", "completion_id"})
_OF_A_CASE = frozenset(
    {
        "prompt_id", "prompt", "rubrics", "example_tags", "ideal_completions_data", "canary", "id",
        "conversation", "rubric_items", "canary_string", "variant_of", "model_written",
        "two_clinicians_no_third_party_adjudication", "use_case", "specialty", "physician_response",
    }
)  # fmt: skip
_GUESSED = "None"  # m42-health's explanation where it could not read the judge, and searched for "true"


class _Row(NamedTuple):
    model: str
    answer: AnswerRecord | None
    field: str
    unread: set[str]


def answer_field(row: Json, kind: str) -> str:
    """The name of the field that has the row's answer, or ""."""
    names = (*_ANSWERS, *_PERHAPS_ANSWERS) if kind == "results" else _ANSWERS
    return next((name for name in names if _may_be_an_answer(row.get(name))), "")


def _may_be_an_answer(value: object) -> bool:
    message = value[0] if isinstance(value, list) and value else value
    return isinstance(message, str) or (isinstance(message, dict) and message.get("role") == "assistant")


def other_fields(row: Json) -> set[str]:
    return row_labels.other_fields(row) - _OF_A_CASE


def read(
    rows: Iterable[Field], read_case: Callable[[Field], CaseRecord], preset: str, reading: Reading
) -> ResultsFile:
    found = read_all(rows, lambda row: _row(row, read_case, reading.kind))
    answered = [row for row in found if row.answer]
    if not answered:
        unread = names_listed(set().union(*(row.unread for row in found)))
        raise FormatError(
            "The file holds cases, and no answer was found in it. An answer is read from a field named"
            f" “response” or “completion”. These fields were not read: {unread}."
        )
    kept, notices = choices.chosen(answered, "model", lambda row: row.model, reading.only)
    notices.append(f"The answers were read from: {names_listed({row.field for row in kept})}.")
    if lacking := len(found) - len(answered):
        notices.append(f"Rows without an answer, which were left out: {lacking}.")
    if unread := names_listed(set().union(*(row.unread for row in kept))):
        notices.append(f"These fields were not read: {unread}.")
    return ResultsFile(preset, [row.answer for row in kept if row.answer], notices=notices)


def _row(row: Field, read_case: Callable[[Field], CaseRecord], kind: str) -> _Row:
    fields = row.mapping()
    name = answer_field(fields, kind)
    graded = next((key for key in _VERDICTS if fields.get(key)), "")
    rubric = "rubrics" if "prompt" in fields and "rubrics" in fields else "rubric_items"
    items = row[rubric].items(optional=True)
    # What was said of the answer must not stay with the case, which graders and exports show.
    of_the_case = row.without(*_OF_THE_ANSWER)
    if items:
        of_the_case[rubric] = [item.without("criteria_met", "explanation") for item in items]
    case = read_case(Field(of_the_case, row.place))
    model, unread = choices.model_in(fields), other_fields(fields) - {name, graded, *choices.MODEL_FIELDS}
    if not name:
        return _Row(model, None, name, unread)
    verdicts = []
    if graded:
        verdicts = _listed_verdicts(row[graded], case)
    elif any("criteria_met" in item.mapping() for item in items):
        verdicts = list(map(_verdict, items))
    return _Row(model, AnswerRecord(case, _text(row[name]), verdicts), name, unread)


def _text(answer: Field) -> str:
    if isinstance(answer.value, list):
        if len(answer.value) > 1:
            answer.refuse("this must be one message from the assistant.")
        [answer] = answer.items()
    return answer.value if isinstance(answer.value, str) else str(answer.message()["content"])


def _listed_verdicts(listed: Field, case: CaseRecord) -> list[VerdictRecord | None]:
    """They lack their criteria's words, so their number and their points are all there is to check."""
    if isinstance(listed.value, str):
        listed = Field(_parsed(listed.value), listed.place, listed.path)
        Field({listed.path: listed.value}, listed.place).check_storable()
    items = listed.items()
    if len(items) != len(case.criteria):
        listed.refuse(f"there are {len(items)} verdicts for {len(case.criteria)} criteria.")
    for item, criterion in zip(items, case.criteria, strict=True):
        if item["points"].value not in (None, criterion.points):
            item["points"].refuse(f"the criterion in this place is worth {criterion.points}.")
    return [_verdict(item["response_dict"] if item["response_dict"].value else item) for item in items]


def _parsed(text: str) -> object:
    """JSON, or what Python prints. Any other text stays as it is."""
    try:
        return literals.parse(text)
    except ValueError:
        return text


def _verdict(item: Field) -> VerdictRecord | None:
    met, explanation = item["criteria_met"].flag(), item["explanation"].text(optional=True)
    return None if met is None or explanation == _GUESSED else VerdictRecord(met, explanation)
