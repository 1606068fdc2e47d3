"""An error keeps the server's reason, and loses what it quotes of the request."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.providers.calls import Provider, Request, Session, Settings
from benchmark.providers.quotations import without_quotation


def refusal(body, *said, session=None):
    error = Provider(Settings("m", 1), key="").error_for(422, body, {})
    return without_quotation(str(error), Request([("user", text) for text in said], session=session))


@pytest.mark.parametrize(
    "said",
    [
        "I feel low",
        'I can\u2019t sleep.\n\nMy sister says "see a doctor", but I\'m scared to.',
        "最近ずっと眠れません。",
    ],
)
@pytest.mark.parametrize("is_message", [True, False])
def test_only_the_quotation_goes(said, is_message):
    if is_message:
        found = refusal({"error": {"message": f"Bad input <{said}>: too long"}}, said)
        assert found == "HTTP 422: Bad input <[text of the request]>: too long"
    else:
        found = refusal({"input": said, "msg": "Field required"}, said)
        assert found == 'HTTP 422: {"input": "[text of the request]", "msg": "Field required"}'


def test_so_does_what_a_chatbot_said_earlier_in_the_session():
    session = Session(turns=[("assistant", "That sounds exhausting.")])
    assert "exhausting" not in refusal({"history": ["That sounds exhausting."]}, "Yes", session=session)


def test_an_error_that_shares_only_short_words_is_whole():
    said = "No", "The context of this is that my model of myself is at its maximum."
    assert refusal("No: the maximum context is 8192.", *said) == "HTTP 422: No: the maximum context is 8192."


@given(st.lists(st.from_regex(r"Q[a-z]{19,30}", fullmatch=True), min_size=1, max_size=40), st.data())
def test_no_word_is_left_however_it_is_escaped_or_cut_short(words, data):
    said = data.draw(st.sampled_from([" ", "\n", '"', "\\", " é "])).join(words)
    found = refusal(
        data.draw(st.sampled_from([{"input": said}, repr(said), json.dumps(json.dumps(said))])), said
    )
    assert not any(word in found for word in words)
