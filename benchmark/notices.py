"""Keeping a message short, whatever it lists or quotes."""

from collections.abc import Iterable

MOST_LISTED = 20
LONGEST_ITEM = 120
LONGEST_MESSAGE = 3000


def shortened(text: str, longest: int = LONGEST_MESSAGE) -> str:
    """Without its middle, since a message begins with the place and ends with what to do."""
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def some_of(items: Iterable[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    everything = list(items)
    shown = [shortened(item, LONGEST_ITEM) for item in everything[:MOST_LISTED]]
    more = len(everything) - len(shown)
    return separator.join([*shown, f"and {more:,} more"] if more else shown)
