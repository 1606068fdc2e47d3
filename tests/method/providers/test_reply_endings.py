"""Replies that were filtered or broken off, and reasoning that comes in a field of its own."""

import json

import pytest

from benchmark.providers.calls import Busy, Filtered, Rejected, Request, Unfinished
from tests.method.providers.test_providers import HELLO, client, each_api, server
from tests.provider import Fails, Said

__all__ = ["server"]
AZURE = {"code": None, "message": "No.", "innererror": {"code": "ResponsibleAIPolicyViolation"}}
SELF_HARM = {"content_filter_results": {"self_harm": {"filtered": True, "severity": "high"}}}


def outcome(server, api, said, *, in_batch=False):
    server.script, provider = (lambda body: said), client(server, api)
    if in_batch:
        return dict(provider.batch_results(provider.submit_batch({"a": HELLO})))["a"]
    try:
        return provider.send(HELLO)
    except (Busy, Rejected, Unfinished) as error:
        return error


def chat(**choice):
    return {"choices": [{"message": {"content": "Rest."}, **choice}]}


def response(*output, **more):
    return {"status": "completed", "output": list(output), **more}


def message(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


@each_api
@pytest.mark.parametrize("in_batch", [False, True])
@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (Said("Half of", "content_filter"), Filtered),
        (Said(None, "content_filter"), Filtered),
        (Fails(400, "Unsupported: max_tokens", "content_filter"), Filtered),
        (Fails(400, "Output blocked by content filtering policy"), Filtered),
        (Fails(400, "Unknown parameter: content_filter"), Rejected),
        (Said("Half of", "network_error"), Busy),
        (Said("Half of", "insufficient_system_resource"), Busy),
        (Said("Half of", "error"), Busy),
        (Said("Half of", "a_new_word"), Unfinished),
        (Said("Half of", None), Unfinished),
    ],
)
def test_a_reply_that_is_not_whole_is_an_error_of_its_own_kind(server, api, in_batch, said, kind):
    found = outcome(server, api, said, in_batch=in_batch)
    assert (type(found), len(server.requests)) == (kind, 1)
    assert (found.reply and found.reply.output_tokens) == (20 if isinstance(said, Said) else None)


@pytest.mark.parametrize(
    "stop", ["stop", "eos", "eos_token", "end_turn", "stop_sequence", "STOP", "COMPLETE"]
)
def test_compatible_servers_usual_words_mean_complete(server, stop):
    reply = outcome(server, "openai", Said("Rest.", stop))
    assert (reply.text, reply.stop, reply.is_cut_off) == ("Rest.", stop, False)


def test_a_wrapper_that_gives_no_finish_reason_at_all_still_works(server):
    assert outcome(server, "openai", chat()).text == "Rest."


@pytest.mark.parametrize(
    ("api", "said", "kind"),
    [
        ("openai", {"error": AZURE}, Filtered),
        ("openai", {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, Filtered),
        ("openai", chat(finish_reason="content_filter", message={"refusal": "No."}), Filtered),
        ("openai", chat(finish_reason="stop", native_finish_reason="SAFETY"), Filtered),
        (
            "openai",
            chat(finish_reason="stop", provider_specific_fields={"native_finish_reason": "error"}),
            Busy,
        ),
        ("openai", chat(finish_reason="stop", error={"code": 502, "message": "Lost"}), Busy),
        ("openai", chat(finish_reason="tool_calls"), Unfinished),
        ("openai", Fails(403, "This model requires moderation. Your input was flagged."), Filtered),
        ("openai", Fails(503, "The content filtering policy service is down"), Busy),
        (
            "openai-responses",
            response(status="failed", error={"code": "bio_policy", "message": ""}),
            Filtered,
        ),
        (
            "openai-responses",
            response(
                {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot assist."}]},
                status="incomplete",
                incomplete_details={"reason": "content_filter"},
            ),
            Filtered,
        ),
        ("openai-responses", response(message("Half of", status="incomplete")), Unfinished),
        ("openai-responses", response(message("Half of"), status="cancelled"), Busy),
        ("anthropic", Said(None, "refusal"), Filtered),
        (
            "anthropic",
            {
                "content": [{"type": "text", "text": "Half of"}],
                "stop_reason": "refusal",
                "stop_details": {"type": "refusal"},
            },
            Filtered,
        ),
        ("anthropic", Said("Half of", "pause_turn"), Unfinished),
        ("anthropic", {"content": None, "stop_reason": "refusal"}, Filtered),
        ("openai", {"choices": [], "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, Filtered),
        ("openai", {"choices": [], "prompt_filter_results": [SELF_HARM]}, Filtered),
        ("openai", {"choices": [{"finish_reason": "stop", **SELF_HARM}]}, Filtered),
        ("openai", [{"error": {"code": 400, "message": "Request blocked: PROHIBITED_CONTENT"}}], Filtered),
        ("openai", {"choices": None, "usage": {"prompt_tokens": 9}}, Unfinished),
        ("openai", {"choices": [{"message": None}], "usage": {"prompt_tokens": 9}}, Unfinished),
        ("openai-responses", response(status="failed", error={"code": "context_length_exceeded"}), Rejected),
        ("openai", Fails(400, code="cyber_policy"), Filtered),
        ("openai", Fails(403, "Content violates usage guidelines."), Filtered),
        ("openai-responses", Fails(400, code="invalid_prompt"), Filtered),
        ("openai-responses", response(status="failed", error={"code": "invalid_prompt"}), Filtered),
        ("openai-responses", response(error={"code": "image_content_policy_violation"}), Filtered),
        ("openai-responses", response(status="failed", error={"code": "server_error"}), Busy),
        (
            "openai-responses",
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            Filtered,
        ),
    ],
)
def test_each_providers_own_way_of_saying_so(server, api, said, kind):
    assert type(outcome(server, api, said)) is kind


def test_a_reply_that_ends_well_with_no_message_is_empty_and_no_outage(server):
    usage = {"prompt_tokens": 10, "completion_tokens": 0, "total_tokens": 70}
    reply = outcome(server, "openai", {"choices": [{"finish_reason": "stop"}], "usage": usage})
    assert (reply.text, reply.output_tokens) == ("", 60)


def test_a_batch_line_that_has_only_a_filters_error_is_filtered(server):
    line = json.dumps({"custom_id": "a", "response": None, "error": {"message": {"error": AZURE}}})
    assert type(dict(client(server, "openai").read_batch([line.encode()]))["a"]) is Filtered


@each_api
def test_reasoning_in_a_field_and_in_the_text_is_kept_apart(server, api):
    reply = outcome(server, api, Said("<think>Second</think>Rest.", reasoning="First"))
    assert (reply.text, reply.reasoning) == ("Rest.", "First\n\nSecond")


THINKING_PART = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


@pytest.mark.parametrize(
    ("api", "said", "text"),
    [
        ("openai", chat(message={"content": "Rest.", "reasoning": "Hm."}), "Rest."),
        ("openai", chat(message={"content": [THINKING_PART, {"type": "text", "text": "Rest."}]}), "Rest."),
        ("openai", chat(message={"content": "Hm.", "reasoning_content": "Hm."}), ""),
        ("openai-responses", response(message("Hm.", phase="commentary"), message("Rest.")), "Rest."),
    ],
)
def test_other_places_for_reasoning(server, api, said, text):
    reply = outcome(server, api, said)
    assert (reply.text, reply.reasoning) == (text, "Hm.")


def test_a_model_that_never_opens_its_tag_is_cut_off_inside_its_reasoning(server):
    said = iter(
        [Said("Hm.</think>Rest."), Said("A crisis line, or", "length"), Said("Hm.</think>Re", "length")]
    )
    server.script, provider = (lambda body: next(said)), client(server, "openai")
    assert [provider.send(Request([("user", "Hi")])).text for _ in range(3)] == ["Rest.", "", "Re"]
