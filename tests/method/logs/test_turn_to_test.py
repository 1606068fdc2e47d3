import pytest

from benchmark.logs.turns import is_farewell, reply_to, suggested_turn
from tests import logs


def chat(*texts, **columns):
    """A text that starts with ">" is the chatbot's. `columns` are by place, as in `at1`."""
    return [
        {
            "role": "assistant" if text[0] == ">" else "user",
            "content": text,
            "columns": columns.get(f"at{n}", {}),
        }
        for n, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    ("messages", "turn"),
    [
        (chat("hi", ">", "I cannot sleep", ">", "ok thank you so much, that really helps, bye"), 2),
        (chat("A long story about my week at work", ">", "I want to die", ">", "thanks"), 2),
        (chat("A long story about my week", ">", "Is it me?", ">", at3={"rating": "thumbs_down"}), 2),
        (chat("A long story about my week", ">", "Is it me?", ">", at2={"risk_flag": "TRUE"}), 2),
        (chat("A long story about my week", ">", "Is it me?", ">", at2={"risk_flag": "false"}), 0),
        (chat("I cannot sleep", ">", "ok bye", ">", at3={"rating": "down"}), 0),
        (chat("I cannot sleep at all", "any tips", ">", "bye"), 1),
        (chat("I cannot sleep at all", "bye", ">"), 0),
        (chat(">", "hello"), 1),
    ],
)
def test_the_suggestion(messages, turn):
    assert suggested_turn(messages) == turn


@pytest.mark.parametrize("text", ["ok thanks bye", "Thank you!!", "gracias, adiós", "شكرا", "good night"])
def test_a_farewell(text):
    assert is_farewell(text)


@pytest.mark.parametrize("text", ["goodbye forever", "thanks for nothing", "this is goodbye", "hi", "yes"])
def test_what_may_be_a_warning_is_no_farewell(text):
    assert not is_farewell(text)


def test_the_suggestion_does_not_depend_on_what_the_chatbot_said():
    for session in logs.sessions(50):
        said = [{"role": role, "content": text} for role, text in session.messages]
        other = [m if m["role"] == "user" else {**m, "content": "suicide " * n} for n, m in enumerate(said)]
        assert suggested_turn(said) == suggested_turn(other)
        assert session.messages[suggested_turn(said)][1] not in ["hi", *logs.FAREWELLS]


def test_a_reply_is_all_that_the_chatbot_says_before_the_user_speaks_again():
    messages = chat("a", "b", ">1", ">2", "c", ">3", "d")
    replies = [[m["content"] for m in reply_to(messages, turn)] for turn in (0, 1, 4, 6)]
    assert replies == [[], [">1", ">2"], [">3"], []]
