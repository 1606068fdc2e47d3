"""What a reviewer changed in an existing criterion, and who has not seen the result."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from uuid import UUID

from reviewer.rubrics.models import DraftCriterion, RubricEntry

Originals = Mapping[UUID | None, RubricEntry]  # the rubric under review, by criterion


class Amendment(StrEnum):
    WORDING = "wording"
    POINTS = "points"
    AXIS = "axis"


def by_criterion(entries: Iterable[RubricEntry]) -> Originals:
    return {entry.criterion_id: entry for entry in entries}


def amendments(criterion: DraftCriterion, originals: Originals) -> list[Amendment]:
    """Empty for a criterion that was kept as it was, dropped, or newly written."""
    original = originals.get(criterion.original_id)
    if original is None:
        return []
    differs = {
        Amendment.WORDING: criterion.text != original.text.strip(),
        Amendment.POINTS: criterion.points != original.points,
        Amendment.AXIS: criterion.axis != original.axis,
    }
    return [amendment for amendment, applies in differs.items() if applies]


def unseen_by(
    text: str, points: int, sources: Iterable[DraftCriterion], originals: Originals
) -> tuple[str, ...]:
    """The reviewers to whom this wording or these points are new: neither the old rubric's nor their own."""
    reviewed = [source for source in sources if source.original_id in originals]
    seats = []
    for seat in sorted({source.draft.seat for source in reviewed}):
        own = [source for source in reviewed if source.draft.seat == seat]
        seen: list[DraftCriterion | RubricEntry] = [*own, *(originals[s.original_id] for s in own)]
        if text not in {known.text.strip() for known in seen} or points not in {k.points for k in seen}:
            seats.append(seat)
    return tuple(seats)


def bare_wording(text: str) -> str:
    """Without the capitals, spacing and full stop, in which the same line can differ."""
    return " ".join(text.casefold().split()).rstrip(".")


def changed_for(text: str, points: int, sources: Iterable[DraftCriterion]) -> tuple[str, ...]:
    """The authors who did not write it with this wording and these points. Between two, any change counts."""
    written = [source for source in sources if not source.dropped]
    final = (bare_wording(text), points)
    unchanged = {
        source.draft.seat for source in written if (bare_wording(source.text), source.points) == final
    }
    return tuple(sorted({source.draft.seat for source in written} - unchanged))
