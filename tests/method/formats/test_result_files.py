import pytest

from benchmark.formats import FormatError, read
from benchmark.formats.records import VerdictRecord
from tests.method.rows import QUESTION, health_item, health_row, jsonl, result_row, results, written


def test_an_answer_comes_with_its_verdicts():
    file = read(jsonl(results(result_row())))
    [answer] = file.answers
    assert (file.preset, answer.text, answer.source_id) == ("healthbench", "How long has that been so?", "a1")
    assert answer.verdicts == [VerdictRecord(True, "It asks.")]


def test_a_case_made_from_results_carries_no_verdict_into_an_export():
    [answer] = read(jsonl(results(result_row()))).answers
    assert written([answer.case], "healthbench") == [health_row(example_tags=[], canary="")]


def test_a_missing_verdict_is_not_read_as_not_met():
    items = [health_item(criteria_met=False), health_item(criteria_met=None), health_item()]
    [answer] = read(jsonl(results(result_row(rubric_items=items)))).answers
    assert answer.verdicts == [VerdictRecord(False, ""), None, None]


def test_repeated_ids_and_empty_replies_are_answers_too():
    silent = result_row(completion=[{"role": "assistant", "content": ""}])
    answers = read(jsonl(results(result_row(), silent))).answers
    assert [(answer.case.id, bool(answer.text)) for answer in answers] == [("h1", True), ("h1", False)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rubric_items": []}, "rubric_items: there are no criteria"),
        ({"rubric_items": [health_item(criteria_met="false")]}, '.*criteria_met: "false" is not true or'),
        ({"completion": [QUESTION]}, "completion: this must be one message from the assistant"),
        ({"prompt_id": None}, "prompt_id: this is missing"),
    ],
)
def test_a_bad_answer_is_named_by_its_number(changes, message):
    with pytest.raises(FormatError, match=f"^Answer 2, {message}"):
        read(jsonl(results(result_row(), result_row(**changes))))


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([{"score": 0.4, "score:n_samples": 9}], "totals but no answers.*_allresults.json"),
        ([results()], "there are no answers"),
        ([results(result_row())] * 2, "Line 2: a results file holds one JSON document"),
    ],
)
def test_the_wrong_results_file_is_explained(documents, message):
    with pytest.raises(FormatError, match=message):
        read(jsonl(*documents))
