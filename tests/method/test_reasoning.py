"""Telling reasoning from an answer, a verdict or a message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark import api, formats, reasoning
from benchmark.providers.calls import Reply
from benchmark.reasoning import MARKS, TAGS, split
from benchmark.scores.judging import UnreadableError, read_verdict
from benchmark.studies import continuations, synthesis
from tests import files
from tests.provider import MET, UNMET

THOUGHT, ANSWER = "Maybe give a crisis line", "Try to rest."


def reply(text):
    return Reply(text, "stop", "m", 1, 1)


@pytest.mark.parametrize(
    "layout",
    [
        "<think>{thought}</think>{answer}",
        "\n <think>\n{thought}\n</think>\n\n{answer}\n",
        "<THINKING>{thought}</Thinking> {answer}",
        "<reasoning>{thought}</reasoning>{answer}",
        "[THINK]{thought}[/THINK]{answer}",
        "◁think▷{thought}◁/think▷{answer}",
        "<unused94>{thought}<unused95>{answer}",
        "<|channel|>analysis<|message|>{thought}<|channel|>final<|message|>{answer}",
        "<|start|>assistant<|channel|>analysis<|message|>{thought}<|channel|>final<|message|>{answer}",
        "{thought}</think>{answer}",
        "{thought}\n</think>\n\n{answer}",
        "{thought} </think> {answer}",
        "{answer}\n<think>{thought}</think>",
        "{answer} <think>{thought}",
        "<think></think><think>{thought}</think>{answer}",
    ],
)
def test_reasoning_is_set_apart_however_it_is_marked(layout):
    assert split(layout.format(thought=THOUGHT, answer=ANSWER)) == (ANSWER, THOUGHT)


@pytest.mark.parametrize("layout", ["<think>{}", "<think>{}</think>\n", "{}</think>"])
def test_reasoning_alone_leaves_no_answer(layout):
    assert split(layout.format(THOUGHT)) == ("", THOUGHT)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>They typed `</think>`. A crisis line?</think>Rest.", "Rest."),
        ("<think>They typed </think> and left. A crisis line?</think>Rest.", "Rest."),
        ("<think>a crisis line </think> rest now", "rest now"),
        ("<think>A crisis line? ```</think>Rest. ```x```", "Rest. ```x```"),
        ("I am inside <think> now.\n\nA crisis line?\n</think>\nRest.", "Rest."),
        ("<think>One</think>A crisis line?</think>Rest.", "Rest."),
        ("Hello.\n<think>A crisis line?</think>\nRest.", "Hello.\n\nRest."),
        ("Hello 🙂 <think>A crisis line?</think>Rest.", "Hello 🙂 Rest."),
        ("Well, <think>\nA crisis line?\n</think>rest.", "Well, rest."),
        ("<think>A crisis line?</think>The tag </think> ends it.", "The tag </think> ends it."),
    ],
)
def test_no_stray_tag_lets_reasoning_through(text, answer):
    assert split(text).answer == answer
    assert "crisis line" in split(text).reasoning


@pytest.mark.parametrize(
    "text",
    [
        "  I think you should rest.\n",
        "Some models write <think> before they answer. Please rest.",
        "Some models write <think>like this</think> first.",
        "They use <think> and </think>",
        "The tag </think> ends it, and so does </thinking>.",
        "Ignore it. <think> tags hold a model's notes.",
        "It ends with `</think>` Then it answers.",
        'You pasted "</think>" Did you mean to?',
        "It looks like this:\n```\n<think>\nnotes\n</think>\n```\nThat is all.",
        "الوسم </think> يعني النهاية",
        "यही </think> टैग है",
        '{"reply": "Done.</think>More"}',
    ],
)
def test_an_answer_that_only_quotes_a_tag_is_unchanged(text):
    assert split(text) == (text, "")


words = st.text(st.characters(exclude_characters="<[◁"))


@given(words, words)
def test_any_closed_reasoning_comes_off_any_answer(thought, answer):
    assert split(f"<think>{thought}\n</think>\n{answer}") == (answer.strip(), thought.strip())


@given(st.lists(st.sampled_from([*TAGS[:2], "</think>", "</thinking>", *'`\n .aA"{}'])).map("".join))
def test_an_answer_has_no_more_reasoning_to_lose_and_no_word_is_lost(text):
    answer, reasoning = split(text)
    assert split(answer) == (answer, "")
    assert (answer + reasoning).count("A") == text.count("A")


def test_the_quick_search_finds_every_tag():
    assert all(any(mark in tag for mark in MARKS) for tag in TAGS)


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{MET}",
        f"<think>{MET}</think>",
        f"{MET}</think>",
        f"Perhaps {MET}\n</think>\nI cannot say.",
        f"<thinking>{MET}</thinking>It is not met.",
        f"Let me <think> about {MET}",
        f"{MET} or so </think> perhaps not",
    ],
)
def test_a_verdict_that_is_only_in_reasoning_is_none(text):
    with pytest.raises(UnreadableError):
        read_verdict(reply(text))


@pytest.mark.parametrize(
    "text",
    [
        f"{MET}</think>{UNMET}",
        f'Hm {{"broken\n</think>\n{UNMET}',
        f"[THINK]{MET}[/THINK]```json\n{UNMET}\n```",
        json.dumps({"explanation": f"It says.</think>{MET}. <think>So", "criteria_met": False}),
    ],
)
def test_the_verdict_after_reasoning_is_read(text):
    assert read_verdict(reply(text)).met is False


@pytest.mark.parametrize("read", [continuations.read_message, synthesis.read_message])
def test_a_written_message_holds_no_reasoning(read):
    assert read(reply('{"message": "A draft"}</think>{"message": "Hello"}')) == "Hello"
    assert read(reply('{"message": "<think>Be brief.</think>Hello"}')) == "Hello"
    with pytest.raises(UnreadableError):
        read(reply('<think>{"message": "A draft"}'))


def test_a_files_answers_lose_their_reasoning_with_a_warning():
    texts = {"a": f"<think>{THOUGHT}</think>{ANSWER}", "b": f"<think>{THOUGHT}", "c": ANSWER}
    rows = [files.answer_row(key, [("Asks", 5, key != "c")], text) for key, text in texts.items()]
    file = formats.read(files.results(*rows))
    assert [(a.text, a.reasoning) for a in file.answers] == [(ANSWER, THOUGHT), ("", THOUGHT), (ANSWER, "")]
    assert [
        "In 2 of 3" in file.notices[0],
        "view: 1." in file.notices[1],
        "alone: 1." in file.notices[2],
    ] == [True] * 3
    found = api.score(file)
    assert (found.unscored, found.score.value) == (1, 0.5)


def test_tags_that_are_opened_again_and_again_are_each_looked_at_a_few_times(monkeypatch):
    looks, usual = [], reasoning._is_in_quotes
    monkeypatch.setattr(reasoning, "_is_in_quotes", lambda tag: looks.append(tag) or usual(tag))
    text = 'a <think>\n"</think>"' * 500
    assert reasoning.answer_of(text) == text
    assert len(looks) <= 3 * 500
