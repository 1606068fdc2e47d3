"""The parts of a document, and a few turns of phrase."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Gap:
    """Something that only the authors know. It is highlighted where it belongs."""

    request: str

    def __str__(self) -> str:
        return f"[Authors: {self.request}]"


Sentence = str | Gap
Paragraph = Sequence[Sentence]


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[Paragraph]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def were(count: int, noun: str = "") -> str:
    """As in "1 was" or "3 cases were"."""
    return f"{counted(count, noun) if noun else f'{count:,}'} {'was' if count == 1 else 'were'}"


def share_were(count: int, total: int, noun: str) -> str:
    """As in "3 of the 5 cases were", to begin a sentence."""
    if count == total:
        return f"The one {noun} was" if total == 1 else f"All {were(total, noun)}"
    return (
        f"{f'{count:,}' if count else 'None'} of the {counted(total, noun)} {'were' if count > 1 else 'was'}"
    )


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def period(start: datetime, end: datetime) -> str:
    return f"on {day(start)}" if start.date() == end.date() else f"from {day(start)} to {day(end)}"
