"""Calls to language models, through their makers' SDKs. Those are slow to import, so each loads on first use.

Start at `calls`, which says what a call takes and gives, and how it can fail.
"""

from benchmark.providers.calls import TIMEOUT, Provider, Settings

__all__ = ["PROVIDERS", "connect"]

# Each route's usual address, and the variable that usually holds its key.
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "openai-responses": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}


def connect(
    provider: str, settings: Settings, *, base_url: str, key: str, timeout: float = TIMEOUT
) -> Provider:
    if provider == "anthropic":
        from benchmark.providers.anthropic_api import Messages

        return Messages(settings, base_url, key, timeout)
    from benchmark.providers.openai_api import ChatCompletions, Responses

    return {"openai": ChatCompletions, "openai-responses": Responses}[provider](
        settings, base_url, key, timeout
    )
