import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.formats import FormatError, read
from tests.method.rows import QUESTION, health_row, jsonl, mental_item, mental_row, result_row, results

GOOD = jsonl(mental_row(id="first"))


def problems(data):
    with pytest.raises(FormatError) as refusal:
        read(data)
    return refusal.value.problems


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (11, "11 is outside -10 to 10."),
        (-11, "-11 is outside -10 to 10."),
        (0, "a criterion cannot be worth 0 points."),
        (2.5, "2.5 is not a whole number."),
        ("7", '"7" is not a whole number.'),
        (True, "true is not a whole number."),
        (None, "this is missing. It must be a whole number."),
    ],
)
def test_bad_points_are_named_by_line_criterion_and_cause(points, cause):
    row = mental_row(rubric_items=[mental_item(), mental_item(points=points)])
    assert problems(GOOD + jsonl(row)) == (f"Line 2, rubric_items item 2.points: {cause}",)


def test_points_at_the_limits_are_accepted():
    row = mental_row(rubric_items=[mental_item(points=points) for points in (10, -10, 1.0)])
    assert [repr(criterion.points) for criterion in read(jsonl(row)).cases[0].criteria] == ["10", "-10", "1"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": None}, "id: this is missing"),
        ({"id": "a\nb"}, "id: an id is one line"),
        ({"id": "x" * 201}, "id: an id is one line of at most 200"),
        ({"conversation": "Hello"}, 'conversation: "Hello" is not an object'),
        ({"conversation": {"messages": []}}, "must end with a message from the user"),
        ({"conversation": {"messages": [QUESTION | {"role": "assistant"}]}}, "must end with a message from"),
        ({"conversation": {"messages": [QUESTION | {"role": "nurse"}]}}, 'item 1.role: "nurse" is not'),
        ({"rubric_items": "Asks"}, 'rubric_items: "Asks" is not a list'),
        ({"rubric_items": [mental_item(criterion_text=" ")]}, "criterion_text: this is empty"),
        ({"rubric_items": [mental_item(points=-4)]}, "no criterion has positive points"),
        ({"language": "English"}, 'language: "English" is not a language code'),
        ({"acuity": "x" * 101}, "acuity: this is longer than 100"),
        ({"has_prior_context": "no"}, 'has_prior_context: "no" is not true or false'),
        ({"note": "a\x00b"}, "note: this holds the broken character U+0000"),
        ({"note": {"cut": ["\ud83d"]}}, "note: this holds the broken character U+D83D"),
        ({"note": math.nan}, "note: this holds a number that is not finite"),
        ({"note": json.loads("[" * 40 + "]" * 40)}, "note: this is nested more than 30 levels"),
    ],
)
def test_a_bad_field_is_named_with_its_line(changes, message):
    [problem] = problems(GOOD + b"\n" + jsonl(mental_row(**changes)))
    assert problem.startswith("Line 3, ")
    assert message in problem


@pytest.mark.parametrize(
    ("data", "start"),
    [
        pytest.param(b"", "The file is empty", id="empty"),
        pytest.param(b" \n[]\n", "The file is empty", id="empty array"),
        pytest.param(b"<html>Sign in</html>", "This is a web page", id="web page"),
        pytest.param(GOOD + GOOD[:50], "Line 2: this is not valid JSON", id="cut off"),
        pytest.param(GOOD + b"7\n", "Line 2: 7 is not an object", id="not a record"),
        pytest.param(GOOD + b'{"id": "caf\xe9"}', "Line 2: this is not UTF-8", id="Latin-1"),
        pytest.param(GOOD + b'{"id": 1, "id": 2}', "Line 2: the field 'id' is given twice", id="field twice"),
        pytest.param(GOOD + b"[" * 100_000, "Line 2: a value is nested too deeply", id="bottomless"),
        pytest.param(GOOD + GOOD, "Line 2: the id first was already used (line 1)", id="id twice"),
        pytest.param(GOOD + jsonl(health_row()), "Line 2, conversation: this is missing", id="two formats"),
        pytest.param(
            jsonl(health_row(), {"prompt_id": "h2", "completion": "Rest."}),
            "Line 2: this row holds an answer",
            id="grades",
        ),
        pytest.param(jsonl([mental_row(), mental_row(id="")]), "Line 1, record 2, id:", id="in an array"),
    ],
)
def test_a_bad_file_is_explained(data, start):
    [problem] = problems(data)
    assert problem.startswith(start)


def test_all_bad_lines_are_reported_together():
    found = problems(jsonl(mental_row(id=""), mental_row(), mental_row(language="?")) + b"{oops")
    assert [problem[:6] for problem in found] == ["Line 1", "Line 3", "Line 4"]


def test_a_long_list_of_problems_is_cut_short_with_a_count():
    found = problems(jsonl(*[mental_row(id="")] * 25))
    assert (len(found), found[-1]) == (21, "…and 5 more.")


def with_one_value_replaced(value, other):
    yield other
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in with_one_value_replaced(inner, other))
    elif isinstance(value, list):
        for i, inner in enumerate(value):
            yield from ([*value[:i], new, *value[i + 1 :]] for new in with_one_value_replaced(inner, other))


def assert_sound_or_explained(data):
    try:
        file = read(data)
    except FormatError as error:
        starts = (b"Line ", b"Answer ", b"The file", b"The archive", b"This is", b"No column")
        assert str(error).encode().startswith(starts)
    else:
        for case in getattr(file, "cases", None) or [answer.case for answer in file.answers]:
            assert case.id.strip()
            assert case.messages[-1]["role"] == "user"
            assert all(type(c.points) is int and 1 <= abs(c.points) <= 10 for c in case.criteria)


DOCUMENTS = [mental_row(), health_row(), results(result_row())]


@pytest.mark.parametrize("document", DOCUMENTS)
def test_a_wrong_value_anywhere_never_crashes_the_reader(document):
    for other in (None, True, -3, 1e308, math.inf, "", "\ud83d", [], [None], [[]], {}, {"text": 1}):
        for changed in with_one_value_replaced(document, other):
            assert_sound_or_explained(jsonl(changed))


@settings(max_examples=200)
@given(st.sampled_from(DOCUMENTS), st.integers(0, 350), st.integers(0, 20), st.binary(max_size=4))
def test_damaged_bytes_never_crash_the_reader(document, start, length, inserted):
    data = jsonl(document)
    assert_sound_or_explained(data[:start] + inserted + data[start + length :])
