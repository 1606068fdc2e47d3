"""How two conversations differ, word by word."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from benchmark.formats.records import Json, turns

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no space between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff]"
)
_JOINER, _SKIN_TONES = "\u200d", "\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
MOST_COMPARED = 1_000_000  # pairs of words; beyond this, the changed stretch is marked whole


class Piece(NamedTuple):
    state: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Marked:
    role: str
    pieces: Sequence[Piece]

    @property
    def differs(self) -> bool:
        return any(piece.state != "same" for piece in self.pieces)


def words(text: str) -> list[str]:
    """Each with the space after it. An unspaced script goes by character, and a mark stays on its letter."""
    starts, is_in_word = [0], False
    for n, char in enumerate(text):
        is_letter = char.isalnum() and not _UNSPACED.match(char)
        clings = unicodedata.category(char) in ("Mn", "Mc", "Me", "Cf") or char in _SKIN_TONES
        if n and not (clings or char.isspace() or text[n - 1] == _JOINER or (is_letter and is_in_word)):
            starts.append(n)
        is_in_word = is_in_word if clings else is_letter
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True) if end]


def _plain(word: str) -> str:
    return unicodedata.normalize("NFC", word.strip())


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Whether each stretch is the same, and where it is in the two."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    a, b = slice(head, len(old) - tail), slice(head, len(new) - tail)
    yield True, slice(head), slice(head)
    if len(old[a]) * len(new[b]) > MOST_COMPARED:
        yield False, a, b
    else:
        for tag, i, j, k, m in SequenceMatcher(
            None, old[a], new[b], autojunk=len(new[b]) > 500
        ).get_opcodes():
            # One word that two rewritten passages happen to share would only chop them up.
            is_stray = j - i == 1 and len(old[head + i]) < 4
            yield tag == "equal" and not is_stray, slice(head + i, head + j), slice(head + k, head + m)
    yield True, slice(a.stop, None), slice(b.stop, None)


def pieces(before: str, after: str) -> list[Piece]:
    """White space alone is no difference."""
    old, new, found = words(before.strip()), words(after.strip()), []
    stretches = _stretches(list(map(_plain, old)), list(map(_plain, new)))
    for is_same, some in groupby(stretches, key=lambda stretch: stretch[0]):
        places = list(some)
        was, now = (
            "".join(w for _, a, _ in places for w in old[a]),
            "".join(w for *_, b in places for w in new[b]),
        )
        found += [Piece("same", now)] if is_same else [Piece("removed", was), Piece("added", now)]
    return [piece for piece in found if piece.text]


def marked(original: Sequence[Json], variant: Sequence[Json]) -> list[Marked]:
    """The variant's messages, with those that it lacks in their places."""
    old, new, found = turns(original), turns(variant), list[Marked]()
    for _, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        # From the end, since both end with the message to answer.
        gone, come, block = old[i:j], new[k:m], list[Marked]()
        while gone or come:
            if gone and come and gone[-1][0] == come[-1][0]:
                (role, was), (_, now) = gone.pop(), come.pop()
            elif len(gone) > len(come):
                (role, was), now = gone.pop(), ""
            else:
                (role, now), was = come.pop(), ""
            block.append(Marked(role, pieces(was, now)))
        found += reversed(block)
    return found


def differ(one: Sequence[Json], other: Sequence[Json]) -> bool:
    return any(message.differs for message in marked(one, other))
