"""The rule that decides which criteria enter a rubric."""

from collections.abc import Iterable
from enum import StrEnum

__all__ = ["Stance", "is_retained"]


class Stance(StrEnum):
    """One expert's view of one proposal."""

    AGREE = "agree"
    OPPOSE = "oppose"
    NONE = "none"


def is_retained(stances: Iterable[Stance]) -> bool:
    """Keep a proposal when at least two experts agree and none opposes."""
    views = [Stance(stance) for stance in stances]
    if len(views) > 3:
        raise ValueError(f"A proposal has three experts, and so at most three stances, not {len(views)}.")
    return views.count(Stance.AGREE) >= 2 and Stance.OPPOSE not in views
