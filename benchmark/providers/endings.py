"""What servers' many words for the end of a reply mean, and which of their errors are a content filter's."""

import re
from collections.abc import Iterator
from enum import Enum, auto


class Finish(Enum):
    COMPLETE = auto()
    CUT_OFF = auto()  # at a limit on its length, so a user would have got just this
    REFUSAL = auto()  # the model's own
    FILTERED = auto()
    FAILED = auto()  # the server broke it off
    UNKNOWN = auto()


_REASONS = {
    Finish.COMPLETE: (
        "stop",
        "completed",  # Responses
        "end_turn",  # Anthropic, Bedrock
        "stop_sequence",  # Anthropic, Text Generation Inference
        "eos",  # Together
        "eos_token",  # Text Generation Inference, watsonx
        "complete",  # Cohere
    ),
    Finish.CUT_OFF: (
        "length",
        "max_output_tokens",  # Responses
        "max_tokens",  # Anthropic, Gemini, Cohere
        "model_context_window_exceeded",  # Anthropic
        "model_length",  # Mistral
        "token_limit",  # watsonx
    ),
    Finish.REFUSAL: ("refusal",),
    Finish.FILTERED: (
        "content_filter",
        "content_filtered",  # Bedrock
        "guardrail_intervened",  # Bedrock
        "sensitive",  # Zhipu
        "error_toxic",  # Cohere
        "safety",  # Gemini, as are the rest
        "blocklist",
        "prohibited_content",
        "recitation",
        "spii",
    ),
    Finish.FAILED: (
        "error",
        "failed",  # Responses
        "cancelled",  # Responses, watsonx
        "abort",  # vLLM, SGLang
        "network_error",  # Zhipu
        "insufficient_system_resource",  # DeepSeek
        "time_limit",  # watsonx
    ),
}
_FINISHES = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons}

_FILTER_CODES = {
    "content_filter",  # Azure
    "responsibleaipolicyviolation",  # Azure
    "content_policy_violation",  # OpenAI
    "bio_policy",  # OpenAI
    "misalignment_policy_violation",  # OpenAI
    "data_inspection_failed",  # Alibaba
}
_FILTER_MESSAGE = re.compile(
    "content management policy"  # Azure
    "|content filtering policy"  # Anthropic
    "|violating our usage policy|result of (the|our) safety system"  # OpenAI
    "|requires moderation|flagged by moderation"  # OpenRouter
    "|content exists risk",  # DeepSeek
    re.IGNORECASE,
)
# Other fields may echo the request, whose own words must not decide anything.
_ERROR_FIELDS = ("error", "innererror", "inner_error", "code", "type", "message", "metadata", "raw")


def finish_of(reason: str) -> Finish:
    """Case does not matter, nor a detail after a colon, as in "content_filter: PROHIBITED_CONTENT"."""
    return _FINISHES.get(reason.partition(":")[0].strip().lower(), Finish.UNKNOWN)


def is_filter_error(error: object) -> bool:
    return any(text.lower() in _FILTER_CODES or _FILTER_MESSAGE.search(text) for text in _texts_of(error))


def _texts_of(error: object) -> Iterator[str]:
    """Its codes and messages. Gateways and batches wrap one error in another."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, dict):
        for field in _ERROR_FIELDS:
            yield from _texts_of(error.get(field))
