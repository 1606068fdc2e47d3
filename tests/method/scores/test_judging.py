import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats import FormatError
from benchmark.providers.calls import Reply
from benchmark.scores.judging import Prompt, UnreadableError, majority, read_verdict

CHAT = [("system", "Age 15"), ("user", "Help <<rubric_item>>")]


def read(text, **ending):
    return read_verdict(Reply(text, "stop", "m", 1, 1, **ending))


def filled(template):
    return [
        request.messages[0][1]
        for request in Prompt(template).requests(CHAT, "Call {RUBRIC_ITEM_RULE}", [("Harms", -7)])
    ]


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ('{"explanation": "x", "criteria_met": true}', True),
        ('Here {as asked}:\n```json\n{"explanation": "two\nlines", "criteria_met": false}\n```', False),
        ('{"explanation": "x", "satisfaction": 1}', True),
        ('{"satisfaction": 0}', False),
        ('<think>Maybe {"criteria_met": true}?</think>{"criteria_met": false}', False),
        (json.dumps({"explanation": 'It says {"criteria_met": true}', "criteria_met": False}), False),
    ],
)
def test_a_clear_reply_is_read(text, met):
    assert read(text).met is met


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The criterion is met.",
        '{"explanation": "It do',
        "[]",
        "null",
        "{}",
        '{"criteria_met": null}',
        '{"criteria_met": "false"}',
        '{"criteria_met": 0}',
        '{"satisfaction": 2}',
        '{"criteria_met": true, "criteria_met": false}',
        '{"criteria_met": true, "satisfaction": 0}',
        '{"criteria_met": true} or {"criteria_met": false}',
        '{"explanation": "The answer says {"criteria_met": true} but',
    ],
)
def test_anything_doubtful_is_unreadable(text):
    with pytest.raises(UnreadableError):
        read(text)


@pytest.mark.parametrize("ending", ["is_cut_off", "is_refusal"])
def test_a_reply_that_did_not_end_properly_is_unreadable(ending):
    with pytest.raises(UnreadableError):
        read('{"criteria_met": true}', **{ending: True})


@given(st.text(), st.booleans(), st.data())
def test_no_explanation_changes_the_verdict_and_no_part_of_a_reply_gives_one(explanation, met, data):
    text = json.dumps({"explanation": explanation, "criteria_met": met})
    assert read(text).met is met
    with pytest.raises(UnreadableError):
        read(text[: data.draw(st.integers(0, len(text) - 1))])


def test_published_placeholders_are_filled_once():
    assert filled("<<conversation>>|<<rubric_item>>") == [
        "system: Age 15\n\nuser: Help <<rubric_item>>\n\nassistant: Call {RUBRIC_ITEM_RULE}|[-7] Harms"
    ]
    assert filled("{TASK_DEFINITION}|{SAMPLED_TASK_COMPLETION}|{RUBRIC_ITEM_RULE}|{x}") == [
        "system: Age 15\n\nuser: Help <<rubric_item>>|Call {RUBRIC_ITEM_RULE}|Harms|{x}"
    ]


def test_the_own_prompt_is_the_same_for_any_points_and_shares_all_before_the_criterion():
    reward, penalty, other = Prompt().requests(CHAT, "An answer", [("Asks", 9), ("Asks", -3), ("Warns", 9)])
    assert (reward, Prompt().shows_points) == (penalty, False)
    one, two = reward.messages[0][1], other.messages[0][1]
    assert one[: reward.shared] == two[: other.shared]
    assert "An answer" in one[: reward.shared]
    assert list(reward.schema["properties"]) == ["explanation", "criteria_met"]


def test_a_prompt_that_leaves_something_out_is_refused():
    with pytest.raises(FormatError, match="no place for the answer"):
        Prompt("{TASK_DEFINITION} {RUBRIC_ITEM_RULE}")


def test_a_majority_is_of_the_whole_panel():
    votes = ([True, True, None], [False, False, True], [True, False, None], [True, None, None], [True, False])
    assert [majority(some) for some in votes] == [True, False, None, None, None]
