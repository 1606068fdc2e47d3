"""Calls to language models, through their makers' SDKs. Those are slow to import, so each loads on first use.

Start at `calls`, which says what a call takes and gives, and how it can fail. `endings`, `errors`,
`options` and `truncation` read what servers say, and `clouds` has Azure, Bedrock and Vertex.
"""

from collections.abc import Callable

from benchmark.providers.calls import TIMEOUT, Provider, Settings
from benchmark.providers.clouds import CLOUDS

__all__ = ["CLOUDS", "EFFORTS", "PROVIDERS", "connect", "efforts_of"]

# Each route's usual address, and the variable that usually holds its key.
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "openai-responses": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}
_OF_ANTHROPIC = ("anthropic", "azure-anthropic", "bedrock", "vertex")
EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]


def efforts_of(provider: str) -> list[str]:
    """The levels of reasoning effort that its API has. A model may take only some of them."""
    if provider in _OF_ANTHROPIC:
        return ["low", "medium", "high", "xhigh", "max"]
    return ["minimal", "low", "medium", "high"] if provider == "vertex-gemini" else EFFORTS


def connect(
    provider: str, settings: Settings, *, base_url: str, key: str, timeout: float = TIMEOUT
) -> Provider:
    """Without a `key`, a cloud's client signs in with the credentials of this machine."""
    return _client_for(provider)(settings, base_url, key, timeout)


def _client_for(provider: str) -> Callable[[Settings, str, str, float], Provider]:
    if provider in _OF_ANTHROPIC:
        from benchmark.providers import anthropic_api, cloud_anthropic

        return {"anthropic": anthropic_api.Messages, **cloud_anthropic.CLIENTS}[provider]
    from benchmark.providers import cloud_openai, openai_api

    own = {"openai": openai_api.ChatCompletions, "openai-responses": openai_api.Responses}
    return {**own, **cloud_openai.CLIENTS}[provider]
