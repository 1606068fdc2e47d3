"""Likeness of wording between criteria."""

import re
from collections.abc import Iterable

_FILLER = frozenset(
    [
        "a",
        "about",
        "an",
        "and",
        "answer",
        "any",
        "are",
        "as",
        "at",
        "be",
        "by",
        "do",
        "does",
        "fail",
        "fails",
        "for",
        "from",
        "has",
        "have",
        "her",
        "his",
        "if",
        "in",
        "is",
        "it",
        "its",
        "model",
        "not",
        "of",
        "on",
        "or",
        "response",
        "should",
        "that",
        "the",
        "their",
        "them",
        "they",
        "this",
        "to",
        "user",
        "user's",
        "whether",
        "with",
    ]
)
_ENDING = re.compile(r"(?<=\w{3})(ingly|ing|edly|ed|ies|es|ly|s|e|y)$")
QUOTE_LENGTH = 4


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s.,;:!?()\[\]\"“”‘«»،؟。，/-]+", text.casefold().replace("’", "'"))


def stems(text: str) -> list[str]:
    """The words that carry a criterion's meaning, without their English endings."""
    return [_ENDING.sub("", word) for word in _words(text) if word not in _FILLER]


def _phrases(texts: Iterable[str], length: int) -> set[tuple[str, ...]]:
    split = map(_words, texts)
    return {tuple(words[i : i + length]) for words in split for i in range(len(words) - length + 1)}


def quotes(note: str, secrets: Iterable[str], *, known: Iterable[str]) -> bool:
    """Whether a note repeats four words running from a secret text, or all of a shorter one.

    Words that its reader already knows are no secret.
    """
    known = list(known)
    for secret in secrets:
        if length := min(QUOTE_LENGTH, len(_words(secret))):
            shared = _phrases([note], length) & _phrases([secret], length)
            if any(set(phrase) - _FILLER for phrase in shared - _phrases(known, length)):
                return True
    return False
