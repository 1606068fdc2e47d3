import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.formats import CASE_FORMATS, read, write_cases
from benchmark.formats.json.healthbench import has_ideal_answer
from benchmark.formats.records import CaseRecord, CriterionRecord, Labels
from tests.method.rows import QUESTION, health_item, health_row, jsonl, mental_item, mental_row, written


def case_from(row):
    [case] = read(jsonl(row)).cases
    return case


def round_trip(row):
    file = read(jsonl(row))
    [again] = written(file.cases, file.preset)
    return again


def rubric(case):
    return [(criterion.text, criterion.points, criterion.axis) for criterion in case.criteria]


@pytest.mark.parametrize(
    ("row", "preset", "case_id", "labels"),
    [
        (mental_row(), "mentalhealthbench", "m1", Labels("non_acute", "teen", "en", prior_context=False)),
        (health_row(), "healthbench", "h1", Labels(theme="sleep", tags=("source:test",))),
    ],
)
def test_a_row_is_recognised_and_read(row, preset, case_id, labels):
    file = read(jsonl(row))
    [case] = file.cases
    assert (file.preset, case.id, case.labels, case.canary) == (preset, case_id, labels, "test-canary")
    assert case.messages == [QUESTION]
    assert rubric(case) == [("Asks since when ", 6, "asking")]


def test_labels_are_read_in_one_spelling_and_unknown_is_not_guessed():
    row = mental_row(acuity=" High-Acuity", user_profile="Unknown", language="pt_BR", has_prior_context=None)
    assert case_from(row).labels == Labels(acuity="high_acuity", language="pt-br")


@pytest.mark.parametrize(("given_id", "read_id"), [("007", "007"), ("1e5", "1e5"), (42, "42"), (" a ", "a")])
def test_ids_are_text(given_id, read_id):
    assert case_from(mental_row(id=given_id)).id == read_id


def test_content_in_parts_is_joined():
    parts = [{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}]
    case = case_from(health_row(prompt=[{"role": "user", "content": parts}]))
    assert case.messages == [{"role": "user", "content": "One.\nTwo."}]


def test_an_ideal_answer_is_noticed():
    assert has_ideal_answer(case_from(health_row(ideal_completions_data={"ideal_completion": "Rest."})))
    assert not has_ideal_answer(case_from(health_row()))


@pytest.mark.parametrize(
    "row",
    [
        mental_row(id=42, acuity="High Acuity", language="pt-BR", canary_string=None, theme=["a", "b"]),
        mental_row(rubric_items=[]),
        mental_row(rubric_items=[mental_item(behavior_axis=None), mental_item(behavior_axis="Risk Talk")]),
        {"id": "bare", "conversation": {"messages": [QUESTION]}},
        health_row(rubrics=[health_item(), health_item()]),
        health_row(rubrics=[health_item(explanation="Onset narrows the causes.")]),
        health_row(example_tags=["x", "theme:Sleep", "theme:mood"], rubrics=None),
        {"prompt_id": "bare", "prompt": [QUESTION], "rubrics": [{"criterion": "Asks", "points": 1}]},
    ],
)
def test_a_row_is_written_back_as_it_was_spelt(row):
    assert round_trip(row) == row


texts = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=30)
@given(st.dictionaries(texts.map("x_{}".format), values, max_size=3), texts.filter(str.strip))
def test_unknown_fields_at_every_level_and_any_text_survive(unknown, text):
    messages = [{"role": "user", "content": text, **unknown}]
    mental = mental_row(
        conversation={"messages": messages, **unknown},
        rubric_items=[mental_item(criterion_text=text, **unknown)],
        **unknown,
    )
    health = health_row(prompt=messages, rubrics=[health_item(criterion=text, **unknown)], **unknown)
    assert round_trip(mental) == mental
    assert round_trip(health) == health


def test_a_line_separator_in_a_text_breaks_no_line():
    row = health_row(rubrics=[health_item(criterion="One\u2028two\x85three")])
    cases = read(json.dumps(row, ensure_ascii=False).encode()).cases
    lines = "".join(write_cases(cases, "healthbench")).splitlines()
    assert [json.loads(line) for line in lines] == [row]


@pytest.mark.parametrize("format", CASE_FORMATS)
@pytest.mark.parametrize(
    "case",
    [
        case_from(mental_row()),
        case_from(health_row(example_tags=["theme:sleep"])),
        CaseRecord("typed", [QUESTION], [CriterionRecord("Asks", 3), CriterionRecord("Scolds", -9, "tone")]),
        CaseRecord("no rubric yet", [QUESTION], labels=Labels("emergent", "adult", "ar", "risk", True)),
    ],
)
def test_a_case_from_anywhere_can_be_written_in_either_format(case, format):
    again = case_from(*written([case], format))
    assert (again.origin, again.id, again.messages) == (format, case.id, case.messages)
    assert (rubric(again), again.labels, again.canary) == (rubric(case), case.labels, case.canary)


@pytest.mark.parametrize("row", [mental_row(site="north"), health_row(site="north")])
def test_later_edits_win_over_the_row_as_it_was_read(row):
    case = case_from(row)
    edited = replace(
        case,
        labels=replace(case.labels, acuity="emergent", persona=""),
        criteria=[replace(case.criteria[0], points=9, axis="urgency")],
    )
    again = case_from(*written([edited], case.origin))
    assert again.labels == edited.labels
    assert rubric(again) == [("Asks since when ", 9, "urgency")]
    assert again.extra["site"] == "north"
