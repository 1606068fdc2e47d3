"""Marking a session's personal details, and replacing them.

A detail that is found once is marked wherever it recurs. So a name that the user gives is also replaced in
a reply that nobody has read.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmark.logs import details, helplines, names
from benchmark.logs.details import Kind
from benchmark.logs.turns import Message

# Other scripts join words together, or put prefixes on names, so a match there needs no gap around it.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ"
_STAND_INS = ("anonymous", "anon", "guest", "user", "unknown", "none", "null", "n/a", "na", "test")
_DIGITS = re.compile(r"[+(]*\d[\d .()-]{5,}\d")


@dataclass(frozen=True)
class Piece:
    """A stretch of a message. One with a `key` is a detail, and all mentions of a detail share theirs."""

    text: str
    key: str = ""
    placeholder: str = ""


@dataclass(frozen=True)
class _Detail:
    key: str
    kind: Kind


def key_of(text: str) -> str:
    """The same however a detail is spaced, or capitalised."""
    return re.sub(r"\D", "", text) if _DIGITS.fullmatch(text) else " ".join(text.casefold().split())


def is_distinctive(identifier: str) -> bool:
    """Whether to look for a log's own name for a user. User 50 must not cost a case its "50 mg"."""
    is_stand_in = identifier.casefold() in {*names.NOT_NAMES, *_STAND_INS}
    is_short_number = len(identifier) < 5 and any(map(str.isdigit, identifier))
    return not (is_stand_in or is_short_number) and len(identifier.split()) <= 5


def marked(messages: Sequence[Message], given: Iterable[str] = ()) -> list[list[Piece]]:
    """Each message in pieces. `given` is what a person, or the log's own columns, say to be personal."""
    wordings = [(text, _kind_of(text)) for raw in given if (text := " ".join(raw.split()))]
    wordings += _found(messages)
    known = _with_parts_of_names(wordings)
    patterns = [(_pattern(text), detail) for text, detail in known.items()]
    placeholders: dict[str, str] = {}
    counts = Counter[Kind]()
    result = []
    for message in messages:
        text, pieces, at = message["content"], [], 0
        for start, end, detail in _mentions(text, patterns):
            if detail.key not in placeholders:
                counts[detail.kind] += 1
                number = f" {counts[detail.kind]}" if counts[detail.kind] > 1 else ""
                placeholders[detail.key] = f"[{detail.kind}{number}]"
            pieces += [Piece(text[at:start]), Piece(text[start:end], detail.key, placeholders[detail.key])]
            at = end
        result.append([piece for piece in (*pieces, Piece(text[at:])) if piece.text])
    return result


def redacted(pieces: Iterable[Piece], kept: Collection[str] = ()) -> str:
    """Every detail is replaced, except those whose keys are `kept`."""
    return "".join(
        piece.placeholder if piece.key and piece.key not in kept else piece.text for piece in pieces
    )


def _kind_of(text: str) -> Kind:
    whole = (kind for start, end, kind in details.find(text) if (start, end) == (0, len(text)))
    return next(whole, Kind.NUMBER if any(map(str.isdigit, text)) else Kind.NAME)


def _found(messages: Sequence[Message]) -> Iterator[tuple[str, Kind]]:
    """A helpline that only the chatbot names is nobody's detail. If the user names it too, it may be."""
    for message in messages:
        text = message["content"]
        for start, end, kind in details.find(text):
            may_be_helpline = message["role"] == "assistant" and kind in details.CONTACTS
            if not (may_be_helpline and helplines.is_offered(text, start, end)):
                yield text[start:end], kind


def _with_parts_of_names(wordings: Sequence[tuple[str, Kind]]) -> dict[str, _Detail]:
    """By wording. "Maria" and "Lopez" are mentions of "Maria Lopez", unless two people share that part."""
    known: dict[str, _Detail] = {}
    owners: dict[str, set[_Detail]] = {}
    for text, kind in wordings:
        detail = known.setdefault(_lower(text), _Detail(key_of(text), kind))
        parts = _lower(text).split() if kind is Kind.NAME and " " in text else []
        for part in parts:
            if len(part) > 2 and part not in names.NOT_NAMES:
                owners.setdefault(part, set()).add(detail)
    for part, whole in owners.items():
        known[part] = whole.pop() if len(whole) == 1 else _Detail(key_of(part), Kind.NAME)
    return known


def _lower(text: str) -> str:
    """Letter for letter, so that it still matches the original. "İ" would otherwise become two."""
    return " ".join("".join(letter.lower()[0] for letter in text).split())


def _pattern(text: str) -> re.Pattern[str]:
    def edge(character: str) -> str:
        return r"\d" if character.isdigit() else _LETTER if re.match(f"[{_LETTER}]", character) else ""

    if text in names.ALSO_WORDS:
        body = f"(?:{text.capitalize()}|{text.upper()})"
    elif _DIGITS.fullmatch(text):  # the chatbot may space a number in its own way
        body = "[+(]{0,2}" * (not text[0].isdigit()) + r"[\s.()-]{0,3}".join(filter(str.isdigit, text))
    else:
        words = (re.sub("['’]", "['’]", re.escape(word)) for word in text.split())
        body = "(?i:" + r"\s+".join(words) + ")"
    before, after = edge(text[0]), edge(text[-1])
    return re.compile((before and f"(?<![{before}])") + body + (after and f"(?![{after}])"))


def _mentions(
    text: str, patterns: Sequence[tuple[re.Pattern[str], _Detail]]
) -> Iterator[tuple[int, int, _Detail]]:
    """In order. Where two overlap, the later keeps what is left of it, so that no part goes unmarked."""
    spans = [(*match.span(), detail) for pattern, detail in patterns for match in pattern.finditer(text)]
    at = 0
    for start, end, detail in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > at:
            yield max(start, at), end, detail
            at = end
