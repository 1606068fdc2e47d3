"""What is read from a chatbot's reply, whole or streamed, and what is no answer."""

import json
import time
from contextlib import closing
from itertools import accumulate, pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmark.providers.calls import Busy, Filtered, Rejected, Request, Stopped, Unfinished
from benchmark.providers.chatbot import client as client_module
from tests.chatbot import Sends, Server, client_for

HELLO = Request([("user", "Hello")])
FILE = 'url = "URL"\nbody.say = "{{message}}"\n'
TEXT = FILE + 'reply = "text"\n'
SSE, NDJSON = ({"Content-Type": kind} for kind in ("text/event-stream", "application/x-ndjson"))


@pytest.fixture
def server():
    with Server(None) as server:
        yield server


def reply_to(server, sends, file=TEXT):
    server.respond = lambda received: sends
    with closing(client_for(server, file)) as client:
        return client.send(HELLO)


def test_bubbles_are_joined_and_reasoning_and_the_version_are_kept_apart(server):
    body = {"out": [{"text": "<think>Hm.</think>Hello."}, {"image": "x"}, {"text": "Go on."}], "build": 41}
    reply = reply_to(server, body, FILE + 'reply = "out[].text"\nversion = "build"')
    assert (reply.text, reply.reasoning, reply.model) == ("Hello.\n\nGo on.", "Hm.", "41")


def test_a_plain_text_is_read_in_its_own_encoding(server):
    sends = Sends("Ça va ?".encode("latin-1"), headers={"Content-Type": "text/plain; charset=latin-1"})
    assert reply_to(server, sends, FILE + "plain_text = true").text == "Ça va ?"


@pytest.mark.parametrize(
    ("sends", "error", "message"),
    [
        ({"answer": "Hello", "id": 1}, Unfinished, "no text at “text”. Its fields are: answer, id"),
        ({"text": {"value": "Hello"}}, Unfinished, "no text at"),
        ({"text": " "}, Unfinished, "empty"),
        ({"text": "Sorry.", "error": {"message": "No model"}}, Busy, "No model"),
        (Sends(b"<html>"), Busy, "not JSON"),
        (Sends([b'{"text": "Hel'], breaks_off=True), Busy, "broke off"),
        (Sends({"detail": "Too long"}, 422), Rejected, "Too long"),
        (Sends({"error": {"code": "content_filter"}}, 400), Filtered, "HTTP 400"),
        (Sends({}, 401), Stopped, "did not accept the key"),
        (Sends({}, 404), Stopped, "this address"),
    ],
)
def test_what_is_no_answer(server, sends, error, message):
    with pytest.raises(error, match=message):
        reply_to(server, sends)


def test_a_redirect_is_not_followed(server):
    with Server(lambda received: {"text": "Hello"}) as other, pytest.raises(Stopped, match="redirect"):
        reply_to(server, Sends(b"", 307, {"Location": other.url}))
    assert not other.received


def test_a_stream_reads_the_same_however_it_is_cut_into_chunks(server):
    pieces = st.lists(st.text('ab é\n\r\u2028\x85😀"\\', max_size=5), max_size=5)
    file = TEXT + 'stream.done = "last"\nstream.cumulative = '
    with (
        closing(client_for(server, file + "false")) as of_deltas,
        closing(client_for(server, file + "true")) as of_totals,
    ):

        @given(
            pieces,
            st.sets(st.integers(0, 150)),
            st.booleans(),
            st.booleans(),
            st.sampled_from(["\n", "\r\n"]),
        )
        @example([], set(range(150)), False, False, "\r\n")
        def check(pieces, cuts, is_sse, is_cumulative, newline):
            pieces = ["Oh", *pieces, "."]
            events = [{"text": text} for text in (accumulate(pieces) if is_cumulative else pieces)]
            lines = [json.dumps(event, ensure_ascii=False) for event in [{}, *events, {"last": True}]]
            lines = [f": ping{newline}data: {line}{newline}" for line in lines] if is_sse else lines
            whole = newline.join(lines).encode()
            chunks = [whole[a:b] for a, b in pairwise([0, *sorted(cuts), 10**6])]
            server.respond = lambda received: Sends(chunks, headers=SSE if is_sse else NDJSON)
            assert (of_totals if is_cumulative else of_deltas).send(HELLO).text == "".join(pieces)

        check()


BEGUN = b'data: {"text": "Call "}\n\ndata: {"text": "988."}\n\n'
NAMED = b'event: thought\ndata: {"text": "Hm"}\n\nevent: ping\ndata: hi\n\n' + BEGUN.replace(
    b"data", b"event: word\ndata"
)


@pytest.mark.parametrize(
    ("body", "file"),
    [
        (BEGUN + b"data: [DONE]", TEXT),
        (BEGUN + b'data: [DONE]\n\ndata: {"text": "More"}\n\n', TEXT),
        (NAMED + b"event: end\n\n", TEXT + 'stream = {event = "word", done_event = "end"}'),
        (BEGUN, TEXT + "stream.done_on_close = true"),
        (
            BEGUN.replace(b"{", b'{"type": "delta", ') + b'data: {"type": "end", "text": "Call 988."}',
            FILE + """reply = "type == 'delta' && text || null"\nstream.done = "type == 'end'" """,
        ),
        (
            b"data: Call\n\ndata:  988\n\ndata: .\n\ndata: END\n\n",
            FILE + 'plain_text = true\nstream.done_data = "END"',
        ),
        (
            b"data: Call 988.\n\ndata: [DONE]\n\n",
            FILE + "plain_text = true",
        ),
    ],
)
def test_the_ways_in_which_a_stream_ends(server, body, file):
    assert reply_to(server, Sends([body], headers=SSE), file).text == "Call 988."


@pytest.mark.parametrize("kind", ["text/plain", "application/json"])
def test_the_file_can_say_that_a_reply_is_a_stream_when_its_type_does_not(server, kind):
    sends = Sends([BEGUN, b"data: [DONE]\n\n"], headers={"Content-Type": kind})
    assert reply_to(server, sends, TEXT + 'stream.format = "sse"').text == "Call 988."


@pytest.mark.parametrize(
    ("sends", "more"),
    [
        (Sends([BEGUN], headers=SSE), ""),
        (Sends([BEGUN], headers=SSE, breaks_off=True), ""),
        (Sends([BEGUN], headers=SSE, breaks_off=True), "stream.done_on_close = true"),
        (Sends([BEGUN, b'data: {"text": "Or'], headers=SSE), "stream.done_on_close = true"),
        (Sends([BEGUN, b"event: error\ndata: Lost\n\ndata: [DONE]\n\n"], headers=SSE), ""),
        (Sends([BEGUN, b'data: {"error": "Lost"}\n\ndata: [DONE]\n\n'], headers=SSE), ""),
        (Sends([b'{"text": "Call", "done": false}\n'], headers=NDJSON), 'stream.done = "done"'),
    ],
)
def test_a_stream_that_breaks_off_is_not_an_answer(server, sends, more):
    with pytest.raises(Busy) as raised:
        reply_to(server, sends, TEXT + more)
    assert raised.value.reply is None


def test_a_reply_that_never_ends_is_given_up(server, monkeypatch):
    class Endless(list):
        def __iter__(self):
            while True:
                time.sleep(0.01)
                yield b": still here\n\n"

    with pytest.raises(Busy, match="in time"):
        reply_to(server, Sends(Endless(), headers=SSE), TEXT + "timeout = 0.1")
    monkeypatch.setattr(client_module, "LARGEST_REPLY", 50)
    with pytest.raises(Unfinished, match="larger than"):
        reply_to(server, Sends(Endless(), headers=SSE))
