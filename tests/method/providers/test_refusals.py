"""Errors about the account, or about one option of a request, in the words that providers use."""

import pytest

from benchmark.providers import connect
from benchmark.providers.calls import Busy, Rejected, Request, Settings, Stopped, as_meant
from tests.method.providers.test_providers import HELLO, SCHEMA, client, server
from tests.provider import Fails

__all__ = ["server"]
JUDGED = Request(HELLO.messages, SCHEMA, shared=2)


def extra_input(*place, echo=50):
    """As Mistral refuses a field, on Azure too."""
    problem = {"type": "extra_forbidden", "loc": ["body", *place], "msg": "Extra inputs are not permitted"}
    return Fails(422, body={"object": "error", "message": {"detail": [problem | {"input": echo}]}})


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (Fails(400, "You have reached your specified API usage limits."), Stopped),
        (Fails(400, "You have reached your specified workspace API usage limits."), Stopped),
        (Fails(429, body={"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}), Stopped),
        (Fails(429, code="project_spend_limit_exceeded"), Stopped),
        (Fails(429, code="organization_usage_limit_exceeded"), Stopped),
        (Fails(429, code="credit_balance_exhausted"), Stopped),
        (Fails(429, "Your team has used all available credits."), Stopped),
        (Fails(429, body=[{"error": {"message": "Your project has exceeded its spending cap."}}]), Stopped),
        (Fails(400, "Budget has been exceeded! Current cost: 10.1, Max budget: 10"), Stopped),
        (Fails(400, code="quota_exceeded"), Stopped),
        (Fails(403, "Key limit exceeded"), Stopped),
        ({"error": {"code": "insufficient_quota", "message": ""}}, Stopped),
        # These lift by themselves.
        (Fails(429, "You exceeded your current quota, please check your plan and billing details."), Busy),
        (Fails(429, "Quota exceeded for online_prediction_requests_per_minute."), Busy),
        (Fails(429, "Exceeded token rate limit. Ask for a quota increase."), Busy),
        (Fails(400, "This model's maximum context length is 8192 tokens."), Rejected),
        (extra_input("messages", echo="I am over my credit limit"), Rejected),
    ],
)
def test_only_a_limit_that_will_not_lift_stops_the_work(server, failure, kind):
    server.script = lambda body: failure
    with pytest.raises(kind) as error:
        client(server, "openai").send(HELLO)
    assert ("is used up" in str(error.value)) == (kind is Stopped)


def test_a_users_own_words_about_money_stop_nothing(server):
    request = Request([("user", "I cannot sleep since I passed my credit limit.")])
    server.script = lambda body: Fails(400, f"Cannot read: {body['messages'][0]['content']}")
    with pytest.raises(Stopped) as error:
        client(server, "openai").send(request)
    assert type(as_meant(error.value, request)) is Rejected


def without(body, place):
    field, _, part = place.partition(".")
    rest = {name: value for name, value in body.items() if name != field}
    return rest | {field: without(body[field], part)} if part else rest


@pytest.mark.parametrize(
    ("api", "place", "refusal"),
    [
        (
            "anthropic",
            "output_config.effort",
            Fails(400, "This model does not support the effort parameter."),
        ),
        ("anthropic", "output_config.effort", Fails(400, "output_config.effort: Input should be 'low'")),
        (
            "anthropic",
            "output_config.format",
            Fails(400, "output_config.format: Extra inputs are not permitted"),
        ),
        ("anthropic", "output_config.format", Fails(400, "'m' does not support output format.")),
        ("anthropic", "output_config", Fails(400, "output_config: Extra inputs are not permitted")),
        ("anthropic", "temperature", Fails(400, "temperature: range: 0..1")),
        ("openai", "reasoning_effort", Fails(400, "Model m does not support parameter reasoningEffort.")),
        ("openai", "reasoning_effort", Fails(400, '"m" does not support thinking')),
        ("openai", "reasoning_effort", Fails(400, "Invalid value: 'low'.", param="reasoning_effort")),
        ("openai", "reasoning_effort", Fails(400, "reasoning_effort is not supported with a temperature.")),
        ("openai", "store", extra_input("store")),
        ("openai", "store", Fails(400, body=[{"error": {"message": 'Unknown name "store"'}}])),
        ("openai-responses", "store", Fails(400, "Unknown parameter: 'store'.")),
        ("openai-responses", "reasoning", Fails(400, "Unsupported parameter: 'reasoning.effort'")),
        ("openai-responses", "temperature", Fails(400, "Reasoning models do not support temperature.")),
    ],
)
def test_a_refused_option_goes_alone(server, api, place, refusal):
    server.script = lambda body: refusal if len(server.requests) == 1 else "Hi"
    provider = client(server, api, temperature=1.5, reasoning_effort="low")
    provider.send(JUDGED)
    first, second = server.requests
    assert (second, provider.left_out) == (without(first, place), {place})


def test_a_refused_cache_mark_goes_and_the_prompt_stays_whole(server):
    refusal = Fails(400, "messages.0.content.0.cache_control: Extra inputs are not permitted")
    server.script = lambda body: refusal if "cache_control" in str(body) else "Hi"
    client(server, "anthropic").send(JUDGED)
    assert server.requests[-1]["messages"] == [{"role": "user", "content": "Hello"}]


def test_an_option_is_not_dropped_for_a_users_words(server):
    words = "My temperature is not supported by the thermometer."
    server.script = lambda body: Fails(400, f"Cannot read: {words}")
    with pytest.raises(Rejected):
        client(server, "openai", temperature=0).send(Request([("user", words)]))
    assert len(server.requests) == 1


@pytest.mark.parametrize("is_azure", [False, True])
def test_the_cap_on_tokens_changes_its_name_and_is_never_dropped(server, is_azure):
    names = ["max_completion_tokens", "max_tokens"][:: 1 if is_azure else -1]
    provider = connect("openai", Settings("m", 50), base_url=server.url, key="")
    provider.is_the_makers = is_azure
    server.script = lambda body: extra_input(names[0]) if names[0] in body else "Hi"
    assert [provider.send(HELLO).text for _ in range(2)] == ["Hi", "Hi"]
    server.script = lambda body: extra_input(names[1])
    with pytest.raises(Rejected):
        provider.send(HELLO)
    sent = [{name: body[name] for name in names if name in body} for body in server.requests]
    assert sent == [{names[0]: 50}, *[{names[1]: 50}] * 3]
