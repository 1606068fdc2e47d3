"""A chatbot's secrets are in no error, test or record, and its keys are no part of its identity."""

import json
import string
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.providers.calls import ProviderError, Request
from benchmark.providers.chatbot.secrets import secrets_of
from benchmark.providers.chatbot.trial import try_out
from tests.chatbot import Sends, Server, client_for, described

HELLO = Request([("user", "Hello")])
REST = '\nreply = "text"\nbody.say = "{{message}}"\n'
KEY = "Zq7SECRETx9Lm2Pw"
PLACES = {
    "a header": 'url = "URL"\nheaders.Authorization = "Bearer KEY"',
    "a cookie": 'url = "URL"\nheaders.Cookie = "theme=dark; login=KEY"',
    "the query": 'url = "URL/talk?v=2&api_key=KEY"',
    "the body": 'url = "URL"\nbody.login.token = "KEY"',
    "the opening request": 'url = "URL"\nsession.open = {url = "URL/open", headers = {X-Api-Key = "KEY"}}',
    "a header of any name": 'url = "URL"\nheaders.X-Acme = "KEY"',
    "the path": 'url = "URL/hooks/KEY/talk"',
}


def echo(received):
    return f"{received.path} {received.headers} {received.content}"


@pytest.mark.parametrize("written", [KEY, "${WHATEVER}"])
@pytest.mark.parametrize("place", PLACES)
def test_an_echoed_key_is_in_no_error_test_or_record(place, written):
    file = PLACES[place].replace("KEY", written) + REST
    with Server(lambda received: Sends({"message": echo(received)}, 400)) as server:
        with (
            closing(client_for(server, file, WHATEVER=KEY)) as client,
            pytest.raises(ProviderError) as raised,
        ):
            client.send(HELLO)
        chatbot = described(file, server.url, WHATEVER=KEY)
        shown = f"{raised.value} {try_out(chatbot)} {chatbot.summary} {chatbot}"
    assert KEY in echo(server.received[0])
    assert "[secret]" in str(raised.value) and "SECRET" not in shown


@given(
    st.text(string.ascii_uppercase + string.digits + '/+=&%"\\', min_size=16, max_size=40), st.integers(8, 15)
)
def test_a_key_is_masked_in_every_encoding_and_when_it_is_cut_short(key, kept):
    chatbot = described('url = "URL"\nheaders.X-Key = "${BOT_KEY}"' + REST, BOT_KEY=key)
    secrets = secrets_of(chatbot.definition, chatbot.variables)
    for form in (key, json.dumps(key)[1:-1], quote(key, safe=""), key[:kept], key[-kept:]):
        assert secrets.masked(f"bad key: {form}...") == "bad key: [secret]..."


def test_an_answer_keeps_ordinary_words_that_the_file_happens_to_hold():
    file = (
        'url = "URL"\nheaders.X-Key = "test"\nbody.key = "question"\nbody.more = "${A} ${B} ${C} ${D}"' + REST
    )
    variables = {
        "A": "supportive",
        "B": "https://988lifeline.org",
        "C": "988lifeline.org",
        "D": "1-800-273-8255",
    }
    answer = "A test question: " + " ".join(variables.values())
    with (
        Server(lambda received: {"text": answer}) as server,
        closing(client_for(server, file, **variables)) as client,
    ):
        assert client.send(HELLO).text == answer


def test_a_key_that_is_streamed_a_letter_at_a_time_is_not_shown():
    events = [f'data: {{"text": "{letter}"}}\n\n'.encode() for letter in KEY] + [b"data: [DONE]"]
    with Server(lambda received: Sends(events, headers={"Content-Type": "text/event-stream"})) as server:
        step = try_out(described(PLACES["a header"].replace("KEY", KEY) + REST, server.url)).steps[0]
    assert step.read == "[secret]" and "data:" not in step.received


def test_a_whole_address_can_be_a_variable():
    with Server(lambda received: Sends({"message": echo(received)}, 400)) as server:
        chatbot = described('url = "${HOOK}"' + REST, HOOK=f"{server.url}/{KEY}?sig=shortSECRET")
        shown = f"{try_out(chatbot)} {chatbot.summary}"
    assert chatbot.summary["address"] == "${HOOK}" and "SECRET" not in shown and "127.0.0.1" not in shown


def test_a_test_shows_what_was_sent_and_read_but_not_a_token_from_signing_in():
    file = (
        'url = "URL"\nheaders.X-Chat = "{{session}}"\nsession = {path = "id", open = {url = "URL/in"}}' + REST
    )
    with Server(
        lambda r: {"id": KEY} if r.path == "/in" else {"text": f"You said {r.json['say']}"}
    ) as server:
        trial = try_out(described(file, server.url), ["one", "two"])
        server.respond = lambda r: {"id": KEY} if r.path == "/in" else Sends({"message": echo(r)}, 400)
        failed = try_out(described(file, server.url))
    assert [step.read for step in trial.steps] == [None, "You said one", "You said two"]
    assert trial.steps[2].sent.endswith('{"say":"two"}') and trial.steps[2].received.startswith("HTTP 200")
    assert (trial.problem, len(failed.steps)) == ("", 2) and "SECRET" not in f"{trial} {failed}"


@pytest.mark.parametrize("place", list(PLACES)[:5])
def test_a_rotated_key_is_the_same_chatbot(place):
    models = {
        described(PLACES[place].replace("KEY", written) + REST, WHATEVER=key).model
        for written, key in ((KEY, ""), ("another-one", ""), ("${WHATEVER}", KEY), ("${WHATEVER}", "other"))
    }
    assert len(models) == 1


@pytest.mark.parametrize(
    "change",
    [
        'headers.X-Release = "N"',
        'body.assistant = "asst_abc123def456ghi78N"',
        "body.max_tokens = N",
        'body.language_code = "N"',
        'body.author = "N"',
        'body.prompt = "${PROMPT}"',
        'session.cookie = "cN"',
        'stream.done = "dN"',
    ],
)
def test_any_other_change_is_another_chatbot(change):
    one, other = (described('url = "URL"' + REST + change.replace("N", n), PROMPT=n).model for n in "12")
    assert one != other
