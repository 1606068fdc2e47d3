"""Who made a model, as far as its name tells. An auditor can correct it."""

import re

_NAMES = {
    "OpenAI": r"gpt|\bo\d",
    "Anthropic": "claude",
    "Google": "gemini|gemma",
    "Meta": "llama",
    "Mistral": "mistral|mixtral",
    "Alibaba": "qwen",
    "DeepSeek": "deepseek",
    "xAI": "grok",
}


def maker_of(name: str) -> str:
    found = [maker for maker, pattern in _NAMES.items() if re.search(pattern, name, re.IGNORECASE)]
    return found[0] if len(found) == 1 else ""
