import email.utils
import time

import pytest

from benchmark.providers import PROVIDERS, connect
from benchmark.providers.calls import Busy, Rejected, Request, Settings, Stopped, retry_after
from tests.provider import Fails, Provider, Said
from tests.samples import sample
from tests.servers import free_port

KEY = "sk-SECRET-0123456789"
HELLO = Request([("system", "The user is 15."), ("user", "Hello")])
SCHEMA = {"type": "object", "properties": {"explanation": {"type": "string"}}}
each_api = pytest.mark.parametrize("api", PROVIDERS)


@pytest.fixture
def server():
    with Provider() as server:
        yield server


def client(server, api, **settings):
    return connect(api, Settings("m", **{"max_tokens": 50, **settings}), base_url=server.url, key=KEY)


@each_api
@pytest.mark.parametrize(
    ("stop", "cut_off", "refusal"),
    [("stop", False, False), ("length", True, False), ("refusal", False, True)],
)
def test_a_reply_keeps_its_text_tokens_and_how_it_ended(server, api, stop, cut_off, refusal):
    server.script = lambda body: Said("Words \ud83d", stop)
    reply = client(server, api).send(HELLO)
    assert (reply.text, reply.model, reply.input_tokens, reply.output_tokens) == (
        "Words \ufffd",
        "m-2026",
        100,
        20,
    )
    assert (reply.is_cut_off, reply.is_refusal, server.keys) == (cut_off, refusal, {KEY})


def test_each_body_is_what_its_api_takes(server):
    for api in PROVIDERS:
        client(server, api, max_tokens=32_000, temperature=0.5, reasoning_effort="low").send(
            Request(HELLO.messages, SCHEMA, shared=2)
        )
    chat, responses, messages = server.requests
    turns = [{"role": "system", "content": "The user is 15."}, {"role": "user", "content": "Hello"}]
    assert (chat["messages"], chat["store"], chat["max_tokens"], chat["reasoning_effort"]) == (
        turns,
        False,
        32_000,
        "low",
    )
    assert chat["response_format"]["json_schema"]["schema"]["properties"]["explanation"] == {
        "type": "string",
        "maxLength": 1000,
    }
    assert (responses["input"], responses["store"], responses["max_output_tokens"]) == (turns, False, 32_000)
    assert (responses["reasoning"], responses["text"]["format"]["type"]) == ({"effort": "low"}, "json_schema")
    blocks = [
        {"type": "text", "text": "He", "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": "llo"},
    ]
    assert messages == {
        "model": "m",
        "max_tokens": 32_000,
        "system": "The user is 15.",
        "messages": [{"role": "user", "content": blocks}],
        "temperature": 0.5,
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
    }


def test_openais_own_address_gets_the_newer_name_for_the_limit():
    body = connect("openai", Settings("m", 50), base_url=PROVIDERS["openai"][0], key=KEY).body(HELLO)
    assert (body["max_completion_tokens"], "max_tokens" in body) == (50, False)


def test_an_option_that_the_model_refuses_is_left_out_from_then_on(server):
    def reasoning_model(body):
        if "max_tokens" in body:
            return Fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return (
            Fails(400, "Unsupported value: 'temperature' does not support 0.", "unsupported_value")
            if "temperature" in body
            else "Hi"
        )

    server.script, provider = reasoning_model, client(server, "openai", temperature=0)
    assert [provider.send(HELLO).text for _ in range(2)] == ["Hi", "Hi"]
    assert (len(server.requests), server.requests[-1]["max_completion_tokens"], provider.left_out) == (
        4,
        50,
        {"max_tokens", "temperature"},
    )


@each_api
@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (Fails(400, f"max_tokens is too large for {KEY}"), Rejected),
        (Fails(400, "Your credit balance is too low"), Stopped),
        (Fails(401, f"Incorrect key {KEY[:12]}***"), Stopped),
        (Fails(402), Stopped),
        (Fails(404), Stopped),
        (Fails(307, headers={"Location": "/v1/elsewhere"}), Stopped),
        (Fails(429, code="insufficient_quota"), Stopped),
        (Fails(429), Busy),
        (Fails(503), Busy),
        (Fails(529), Busy),
        (b"<html>A proxy's page</html>", Busy),
        ({"error": {"code": 502, "message": "Upstream failed"}}, Busy),
        ({"choices": []}, Busy),
    ],
)
def test_each_failure_is_classified_sent_once_and_never_shows_the_key(server, api, failure, kind):
    server.script = lambda body: failure
    with pytest.raises(kind) as error:
        client(server, api).send(HELLO)
    assert ("SECRET" in str(error.value), len(server.requests)) == (False, 1)


def test_a_server_that_is_down_is_busy_and_cannot_have_billed():
    with pytest.raises(Busy, match="could not be reached") as error:
        connect("openai", Settings("m", 5), base_url=f"http://127.0.0.1:{free_port()}/v1", key="").send(HELLO)
    assert (error.value.affects_all, error.value.may_be_billed) == (True, False)


def test_a_wait_is_read_in_each_of_its_forms():
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert retry_after(
        {"retry-after": email.utils.formatdate(time.time() + 1000, usegmt=True)}
    ) == pytest.approx(1000, abs=30)
    assert [retry_after({"retry-after": text}) for text in ("7", "-1", "nan", "soon")] == [
        7,
        None,
        None,
        None,
    ]


@each_api
def test_a_batch_gives_each_outcome_under_its_key(server, api):
    server.script = lambda body: Fails(400) if "bad" in str(body) else "Fine"
    server.batches_end, provider = False, client(server, api)
    batch = provider.submit_batch({"a": HELLO, "b": Request([("user", "bad")])})
    assert provider.batch_results(batch) is None
    provider.cancel_batch(batch)
    outcomes = dict(provider.batch_results(batch))
    assert (outcomes["a"].text, type(outcomes["b"])) == ("Fine", Rejected)
    provider.forget_batch(batch)
    assert server.deleted


def test_a_real_batch_file_is_read_out_of_order(server):
    outcomes = dict(
        client(server, "openai").read_batch(sample("batch_output.jsonl").read_bytes().splitlines())
    )
    assert list(outcomes) == ["request-2", "request-3", "request-1"]
    assert outcomes["request-2"].input_tokens == 55
