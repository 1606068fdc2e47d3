"""What servers' many words for the end of a reply mean."""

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
        "model_armor",
        "jailbreak",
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


def finish_of(reason: str) -> Finish:
    """Case does not matter, nor a detail after a colon, as in "content_filter: PROHIBITED_CONTENT"."""
    return _FINISHES.get(reason.partition(":")[0].strip().lower(), Finish.UNKNOWN)
