"""What a server's error says, and what its many wordings mean."""

import re
from collections.abc import Iterator

# Other fields may echo the request, whose own words must not decide anything.
_FIELDS = (
    *("param", "loc"),  # these name the field at fault, so they come first
    *("error", "innererror", "inner_error", "detail", "details", "metadata", "raw"),
    *("code", "error_code", "type", "reason", "message", "msg"),
)

_FILTER_CODES = {
    "content_filter",  # Azure
    "responsibleaipolicyviolation",  # Azure
    "invalid_prompt",  # OpenAI
    "moderation_blocked",  # OpenAI
    "data_inspection_failed",  # Alibaba
    "datainspectionfailed",  # Alibaba
    "prohibited_content",  # Gemini
    "guardrail_intervened",  # Bedrock
}
# OpenAI adds these as it goes: bio_policy, cyber_policy, content_policy_violation, …
_POLICY_CODE = re.compile(r"(bio|cyber|safety|content|usage)_policy|\w+_policy_violation")
_FILTER_MESSAGE = re.compile(
    "content management policy"  # Azure
    "|content filtering policy"  # Anthropic
    "|violating our usage policy|result of (the|our) safety system|for safety reasons"  # OpenAI
    "|requires moderation|flagged by moderation"  # OpenRouter
    "|violates usage guidelines"  # xAI
    "|blocked.{0,40}(PROHIBITED_CONTENT|safety (filter|setting))"  # Gemini
    "|unsafe or sensitive content"  # Zhipu
    "|content exists risk",  # DeepSeek
    re.IGNORECASE,
)

_NO_MONEY = re.compile(
    "insufficient.(quota|credit|balance|funds)"  # OpenAI, OpenRouter, DeepSeek
    "|billing.(error|hard.limit|limit|not.active|disabled)"  # Anthropic, OpenAI, Google
    "|credit.balance|(all available|out of|more) credits"  # Anthropic, OpenAI, xAI, OpenRouter
    "|(spend(ing)?|usage|credit|key).(limit|cap)"  # Anthropic, OpenAI, Google, OpenRouter
    "|budget.(has been )?exceeded|exceededbudget"  # LiteLLM
    "|arrearage",  # Alibaba
    re.IGNORECASE,
)
# With a 429, Google and Azure say these of limits that lift within a minute.
_NO_MONEY_UNLESS_429 = re.compile("quota|billing|payment|(monthly|daily).{0,20}limit", re.IGNORECASE)
_LIFTS_SOON = re.compile("per.(min|sec)", re.IGNORECASE)

_BAD_REQUEST_CODE = re.compile("invalid_(request|param|value)|unsupported_|context_length")

_FULL_QUEUE = re.compile("(token|request)_limit_exceeded|enqueued|processing queue", re.IGNORECASE)
_LARGE_BATCH = re.compile(
    "too.large|too_many_tasks|maximum_requests_exceeded"
    "|(larger|more) than the .{0,20}(maximum|limit)|exceeds the .{0,20}(maximum|size)|at most [0-9,]+ items",
    re.IGNORECASE,
)


def said_in(error: object) -> str:
    """Its codes and messages, as one line of a bounded length."""
    return " ".join(" ".join(_texts(error)).split())[:4000]


def _texts(error: object) -> Iterator[str]:
    """Gateways and batches wrap one error in another, and Google wraps its own in a list."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, list):
        for part in error:
            yield from _texts(part)
    elif isinstance(error, dict):
        for field in _FIELDS:
            value = error.get(field)
            if field == "loc" and isinstance(value, list):
                value = ".".join(map(str, value))
            yield from _texts(value)


def is_filter_error(error: object) -> bool:
    return any(
        text.lower() in _FILTER_CODES or _POLICY_CODE.fullmatch(text) or _FILTER_MESSAGE.search(text)
        for text in _texts(error)
    )


def status_of(error: object) -> int:
    """For an error that came inside a reply: the HTTP status that it would have had."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int):
        return code
    if code == "rate_limit_exceeded":
        return 429
    return 400 if isinstance(code, str) and _BAD_REQUEST_CODE.match(code) else 500


def is_out_of_money(status: int, said: str) -> bool:
    """Whether credit, or a limit on spending or use, has run out, so that waiting will not help."""
    if status == 402:
        return True
    if _LIFTS_SOON.search(said):
        return False
    return bool(_NO_MONEY.search(said) or (status in (400, 403) and _NO_MONEY_UNLESS_429.search(said)))


def is_full_queue(said: str) -> bool:
    return bool(_FULL_QUEUE.search(said))


def is_large_batch(status: int, said: str) -> bool:
    return status == 413 or bool(_LARGE_BATCH.search(said))
