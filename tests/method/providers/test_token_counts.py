"""Reasoning, the cache and prompts that were cut, as servers' counts of tokens show them."""

import pytest

from benchmark.providers import connect
from benchmark.providers.calls import Request, Settings, Truncated
from benchmark.providers.prices import listed_prices
from tests.method.providers.test_providers import HELLO, client, server
from tests.provider import Fails, Said

__all__ = ["server"]
SHARED = Request([("user", "The conversation. The criterion.")], shared=18)


def chat(sent, written=9, **more):
    return {"prompt_tokens": sent, "completion_tokens": written, **more}


@pytest.mark.parametrize(
    ("api", "usage", "expected"),
    [
        ("openai", chat(32, total_tokens=135), (32, 103, 0, 0)),  # Gemini
        (
            "openai",
            chat(32, total_tokens=135, completion_tokens_details={"reasoning_tokens": 94}),
            (32, 103, 0, 0),
        ),
        ("openai", chat(32, completion_tokens_details={"reasoning_tokens": 94}), (32, 103, 0, 0)),
        # OpenAI's count includes its reasoning.
        (
            "openai",
            chat(32, 103, total_tokens=135, completion_tokens_details={"reasoning_tokens": 94}),
            (32, 103, 0, 0),
        ),
        (
            "openai",
            chat(90, prompt_tokens_details={"cached_tokens": 50, "cache_write_tokens": 30}),
            (90, 9, 50, 30),
        ),
        ("openai", {}, (None, None, 0, 0)),
        ("openai-responses", {"input_tokens": 32, "output_tokens": 9, "total_tokens": 135}, (32, 103, 0, 0)),
        (
            "openai-responses",
            {"input_tokens": 90, "output_tokens": 9, "input_tokens_details": {"cache_write_tokens": 30}},
            (90, 9, 0, 30),
        ),
        (
            "anthropic",
            {
                "input_tokens": 10,
                "output_tokens": 9,
                "cache_read_input_tokens": 50,
                "cache_creation_input_tokens": 30,
            },
            (90, 9, 50, 30),
        ),
    ],
)
def test_every_token_that_is_billed_is_counted_once(server, api, usage, expected):
    server.script = lambda body: Said("Hi", usage=usage)
    reply = client(server, api).send(HELLO)
    counts = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
    assert counts == expected


@pytest.mark.parametrize(
    ("api", "field", "kind"), [("openai", "messages", "text"), ("openai-responses", "input", "input_text")]
)
def test_newer_openai_models_have_only_the_shared_part_marked(server, api, field, kind):
    for model in ("gpt-5.6-luna", "gpt-6-sol", "gpt-5.1", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b"):
        connect(api, Settings(model, 9), base_url=server.url, key="").send(SHARED)
    assert ["prompt_cache" in str(body) for body in server.requests] == [True] * 2 + [False] * 4
    assert server.requests[0][field][0]["content"] == [
        {"type": kind, "text": "The conversation. ", "prompt_cache_breakpoint": {"mode": "explicit"}},
        {"type": kind, "text": "The criterion."},
    ]
    assert server.requests[0]["prompt_cache_options"] == {"mode": "explicit"}


def test_a_deployment_that_charges_for_writes_is_marked_from_then_on_unless_it_refuses(server):
    written = Said("Hi", usage=chat(90, prompt_tokens_details={"cache_write_tokens": 90}))
    refusal = Fails(400, "prompt_cache_breakpoint is not supported on this model")
    said = iter([written, written, refusal, written])
    server.script, provider = (lambda body: next(said)), client(server, "openai")
    for _ in range(3):
        provider.send(SHARED)
    assert ["prompt_cache" in str(body) for body in server.requests] == [False, True, True, False]


ENGLISH = "I do not know what to do, and I am so sad. " * 300  # 4,200 tokens to GPT-2 and XLM-R
CHINESE = "我最近几个星期一直睡不着觉，白天也没有精神，不知道应该怎么办才好。" * 300
THAI = "ช่วงนี้ฉันนอนไม่หลับมาหลายสัปดาห์แล้วและไม่รู้ว่าควรทำอย่างไรดี " * 300


@pytest.mark.parametrize(
    ("text", "usage", "is_cut"),
    [
        (ENGLISH, chat(4200), False),
        (ENGLISH, chat(2048), True),
        (ENGLISH, chat(2050, prompt_tokens_details={"cached_tokens": 2000}), True),
        (ENGLISH, chat(4096), True),
        (ENGLISH, chat(1500), True),  # whole turns were dropped
        (ENGLISH, chat(700, prompt_tokens_details={"cached_tokens": 3500}), False),
        (ENGLISH, chat(0), False),
        (ENGLISH, {}, False),
        (ENGLISH[:6000], chat(2048), False),
        (CHINESE, chat(5100), False),
        (CHINESE, chat(2048), True),
        (THAI, chat(3600), False),
        (THAI, chat(1026), True),
        ("-" * 20_000 + " " * 20_000, chat(600), False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_prompt_that_was_cut_is_noticed_from_its_count(server, text, usage, is_cut):
    server.script = lambda body: Said("Hi", usage=usage)
    try:
        client(server, "openai").send(Request([("user", text)]))
    except Truncated as error:
        assert is_cut and error.reply.output_tokens == 9
    else:
        assert not is_cut


def test_the_price_list_goes_by_the_address_and_then_by_the_models_name():
    own = listed_prices("gpt-4o-mini", "https://api.openai.com/v1")
    assert (own.input_price, own.output_price, own.cache_read_price) == (0.15, 0.6, 0.075)
    assert listed_prices("gpt-4o-mini", "http://127.0.0.1/v1") == own
    assert "Azure" in listed_prices("gpt-4o-mini", "https://ours.openai.azure.com").seller
    assert listed_prices("claude-sonnet-4-5", "https://api.anthropic.com").input_price == 3  # its lowest tier
    assert listed_prices("our-own-model", "https://api.openai.com/v1") is None
