"""Noticing, from its count of tokens, that a server cut a prompt to fit its context window and said nothing.

The model's tokenizer is unknown, so the count is held against the fewest tokens that any would make.
"""

import re

# Scripts that put no spaces between words, and the fewest tokens for each of their characters.
_UNSPACED = (
    (re.compile("[\u3400-\u9fff]"), 0.4),  # Chinese characters
    (re.compile("[\u3040-\u30ff]"), 0.2),  # Japanese kana
    (re.compile("[\u0e00-\u109f\u1780-\u17ff]"), 0.15),  # Thai, Lao, Tibetan, Burmese and Khmer
)
_LETTER = re.compile(r"\w")
_MARK_AFTER_WORD = re.compile(r"\w[.,;:!?](?=\s)")
SMALLEST_WINDOW = 400  # a lower count is a wrapper's stand-in, or only the part that was not cached
MARGIN = 0.8


def fewest_tokens(text: str) -> float:
    """Tokenizers split at spaces, and between a word and the punctuation after it."""
    unspaced = 0.0
    for script, tokens_each in _UNSPACED:
        text, characters = script.subn("", text)
        unspaced += characters * tokens_each
    words = sum(1 for word in text.split() if _LETTER.search(word))
    return words + len(_MARK_AFTER_WORD.findall(text)) + unspaced


def was_cut(text: str, *, counted: int | None, cached: int = 0) -> bool:
    if counted is None or counted < SMALLEST_WINDOW:
        return False
    fewest = fewest_tokens(text)
    # Ollama cuts to its window or to half of it, give or take a few tokens. Such a count needs no margin.
    if abs(counted - 512 * round(counted / 512)) <= 5:
        return counted < fewest
    return counted + cached < MARGIN * fewest  # some servers leave cached tokens out of their count
