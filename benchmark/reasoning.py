"""Telling a model's reasoning from its answer, where a server has left both in one text.

No user reads the reasoning, so it must earn neither credit nor blame. Start at `split`.
"""

import json
import re
from bisect import bisect_left
from typing import NamedTuple
from unicodedata import category

_NAMES = ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think", "mm:think")
# Each opening tag with its closing one.
_PAIRS = {
    **{f"<{name}>": f"</{name}>" for name in _NAMES},
    "[think]": "[/think]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<unused94>": "<unused95>",  # MedGemma
    "<|channel>thought": "<channel|>",  # Gemma
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|start_thinking|>": "<|end_thinking|>",  # Command
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
}
TAGS = (*_PAIRS, *_PAIRS.values())
MARKS = ("<", "think]", "◁")  # every tag holds one, for a quick search

_ANY_TAG = "|".join(map(re.escape, TAGS))
_FLAGS = re.IGNORECASE | re.ASCII  # so that a match, in lower case, is one of `TAGS`
_TAG = re.compile(_ANY_TAG, _FLAGS)
_CODE_OR_TAG = re.compile(rf"```.*?```|`[^`\n]*`|(?P<tag>{_ANY_TAG})", _FLAGS | re.DOTALL)
_OBJECT_START = re.compile(r"\s*(?=\{)")
_QUOTES = ("``", '""', "''", "“”", "‘’", "„“", "«»", "「」", "()", "**")
_WITHIN_SENTENCES = ",:;([-–—*_\"'`“‘„«「，：、،"  # with letters and digits, what leaves a sentence open
_HARMONY_START = "<|start|>assistant"  # gpt-oss may write it before a tag
_NEARBY = 40  # characters on each side of a tag that tell whether it stands inside a sentence


class Parts(NamedTuple):
    answer: str
    reasoning: str


def split(text: str) -> Parts:
    """Reasoning is a block between two tags, all that follows a tag that is never closed, or all that comes
    before one that was never opened, as when the server's template opened it.

    A tag that is only quoted, as code, in quotation marks or inside a sentence, marks nothing. A text with no
    reasoning comes back exactly as it is.
    """
    thoughts: list[str] = []
    while True:
        # Taking a block out can put another tag at the start, so what is left is read again.
        answer, found = _take_out_reasoning(text)
        if not found:
            return Parts(text, joined(*thoughts))
        text = answer.strip()
        thoughts += found


def answer_of(text: str) -> str:
    return split(text).answer


def has_tag(text: str) -> bool:
    """Quoted or not."""
    return _TAG.search(text) is not None


def omits_opening_tag(text: str) -> bool:
    first = _TAG.search(text)
    return first is not None and first[0].lower() not in _PAIRS and bool(split(text).reasoning)


def joined(*thoughts: str) -> str:
    return "\n\n".join(thought.strip() for thought in thoughts if thought.strip())


def _take_out_reasoning(text: str) -> tuple[str, list[str]]:
    kept: list[str] = []
    thoughts: list[str] = []
    closings = _ClosingTags(text)
    quoted_at: dict[str, int] = {}  # by its closing tag, where an opening one was last only quoted
    start, position = 0, _after_json(text, 0)  # of the text that is neither kept nor taken yet; of the search
    while found := _CODE_OR_TAG.search(text, position):
        position = found.end()
        if not found["tag"]:
            continue
        tag = found["tag"].lower()
        if tag in _PAIRS:
            if not _opens_reasoning(found, start, closings):
                quoted_at[_PAIRS[tag]] = position
                continue
            closing = closings.of(found)
            kept.append(text[start : found.start()].removesuffix(_HARMONY_START))
            thoughts.append(text[found.end() : closing.start() if closing else len(text)])
            start = closing.end() if closing else len(text)
        elif _is_quoted(found) or (tag in quoted_at and "\n\n" not in text[quoted_at[tag] : position]):
            quoted_at.pop(tag, None)
            continue
        else:
            thoughts += [*kept, text[start : found.start()]]
            kept, start = [], found.end()
        position = _after_json(text, start)
    return "".join([*kept, text[start:]]), thoughts


def _after_json(text: str, position: int) -> int:
    """A tag inside a JSON object, such as a judge's explanation, is quoted."""
    if start := _OBJECT_START.match(text, position):
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, start.end())[1]
        except (ValueError, RecursionError):
            pass
    return position


class _ClosingTags:
    """Where each kind of tag is closed in a text. It is searched once, however many tags it opens."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: dict[str, tuple[list[re.Match[str]], list[re.Match[str]]]] = {}

    def of(self, opening: re.Match[str]) -> re.Match[str] | None:
        """Reasoning may itself quote the tag that ends it, so one in a sentence is the second choice."""
        tag = _PAIRS[opening[0].lower()]
        if tag not in self._found:
            found = [one for one in re.finditer(re.escape(tag), self._text, _FLAGS) if not _is_in_quotes(one)]
            self._found[tag] = [one for one in found if not _is_quoted(one)], found
        for candidates in self._found[tag]:
            at = bisect_left(candidates, opening.end(), key=lambda one: one.start())
            if at < len(candidates):
                return candidates[at]
        return None


def _opens_reasoning(tag: re.Match[str], start: int, closings: _ClosingTags) -> bool:
    """`start` is where the text begins, or goes on after earlier reasoning."""
    before = tag.string[max(start, tag.start() - _NEARBY) : tag.start()]
    if not before.strip() or before.endswith(_HARMONY_START):
        return True
    if _leaves_sentence_open(before):
        return tag.string.startswith("\n", tag.end()) and closings.of(tag) is not None
    # "<think> tags hold reasoning" begins a sentence, and opens nothing.
    return not _sentence_goes_on(tag) or closings.of(tag) is not None


def _is_quoted(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - _NEARBY) : tag.start()]
    is_mid_sentence = before.endswith(" ") and _leaves_sentence_open(before)
    return _is_in_quotes(tag) or (is_mid_sentence and _sentence_goes_on(tag))


def _is_in_quotes(tag: re.Match[str]) -> bool:
    text = tag.string
    return text[max(0, tag.start() - 1) : tag.start()] + text[tag.end() : tag.end() + 1] in _QUOTES


def _leaves_sentence_open(before: str) -> bool:
    last = before.rstrip(" \t")[-1:]
    # A mark is part of a letter, as are the vowels of Hindi.
    return bool(last) and (last.isalnum() or last in _WITHIN_SENTENCES or category(last).startswith("M"))


def _sentence_goes_on(tag: re.Match[str]) -> bool:
    """It is followed by punctuation, or by a space and a word with no capital."""
    after = tag.string[tag.end() : tag.end() + _NEARBY]
    letter = after.lstrip(" ")[:1]
    is_word = after.startswith(" ") and letter.isalpha() and not letter.isupper()
    return is_word or after.startswith(tuple(".,;:!?)"))
