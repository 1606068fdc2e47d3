"""The rows of an unfinished merge: how they start, and what becomes of them when a draft is sent again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pydantic import Field

from benchmark.retention import Stance
from reviewer.rubrics.models import DraftCriterion
from reviewer.rubrics.rounds.amendments import bare_wording
from reviewer.work.content import Content, Key, Text

Criteria = Mapping[str, DraftCriterion]  # by id, in the order of seat and position


class Row(Content):
    """A proposal in the making. `sources` are draft criteria; `opposite` and `replaces` are other rows."""

    key: Key
    sources: list[Key] = Field(default_factory=list, max_length=50)
    text: Text = ""
    penalty: bool = False
    importance: int | None = Field(default=None, ge=1, le=10)
    axis: Key = ""
    stance: Stance | Literal[""] = ""
    reason: Text = ""
    same_meaning: bool = False
    mirror: bool = False
    opposite: Key = ""
    replaces: Key = ""


class Merge(Content):
    rows: list[Row] = Field(default_factory=list, max_length=600)


def _identities(criteria: Iterable[DraftCriterion]) -> dict[DraftCriterion, object]:
    """What makes lines of two drafts the same line: the criterion under review, or else wording and sign.

    A draft that has one wording twice has a first and a second of it.
    """
    copies = Counter[object]()
    found: dict[DraftCriterion, object] = {}
    for criterion in criteria:
        line = (bare_wording(criterion.text), criterion.points < 0)
        if criterion.original_id is None:
            copies[criterion.draft_id, line] += 1
        found[criterion] = criterion.original_id or (line, copies[criterion.draft_id, line])
    return found


def starting_rows(criteria: Iterable[DraftCriterion], taken: set[str]) -> list[Row]:
    """An undecided row for each line. Identical lines start paired, and likeness pairs nothing."""
    groups = defaultdict(list)
    for criterion, identity in _identities(criteria).items():
        groups[identity].append(criterion)
    return [_undecided(group, taken) for group in groups.values()]


def _undecided(group: Sequence[DraftCriterion], taken: set[str]) -> Row:
    """What two reviewers differ on starts empty, so that neither's fix is used or lost by their seat."""
    live = [criterion for criterion in group if not criterion.dropped] or list(group)
    first, is_review = live[0], live[0].original_id is not None
    key = str(group[0].id)
    while key in taken:
        key += "+"
    return Row.model_construct(
        key=key,
        sources=[str(criterion.id) for criterion in group],
        text="" if is_review and any(other.text != first.text for other in live) else first.text,
        penalty=first.points < 0,
        importance=None
        if any(abs(other.points) != abs(first.points) for other in live)
        else abs(first.points),
        axis="" if is_review and any(other.axis != first.axis for other in live) else first.axis,
    )


def carried_over(rows: Iterable[Row], superseded: Criteria, standing: Criteria) -> list[Row]:
    """Move rows from a returned draft's lines to the same lines of the draft that replaced it."""
    present = {(c.draft.seat, identity): c for c, identity in _identities(standing.values()).items()}
    successors = {
        str(old.id): present.get((old.draft.seat, identity))
        for old, identity in _identities(superseded.values()).items()
    }
    carried = []
    for row in rows:
        if not any(id in superseded for id in row.sources):
            carried.append(row)
            continue
        before = [
            superseded.get(id) or standing[id] for id in row.sources if id in superseded or id in standing
        ]
        after = [successors.get(str(old.id), old) for old in before]
        if any(after):
            carried.append(_moved(row, list(zip(before, after, strict=True))))
    return carried


def _moved(row: Row, lines: Sequence[tuple[DraftCriterion, DraftCriterion | None]]) -> Row:
    """The adjudicator's pairing, rewording and reason stay. Their view of a changed line is asked again."""
    sources = [new for _old, new in lines if new]
    fresh = _undecided(sources, set())
    changes: dict[str, object] = {"sources": fresh.sources}
    pairs = [(old, new) for old, new in lines if new]
    was_copied = any(old.text == row.text.strip() for old, _new in lines)
    is_reworded = bool(row.text.strip()) and not was_copied
    if any((old.text, old.dropped) != (new.text, new.dropped) for old, new in pairs):
        changes |= {"stance": "", "same_meaning": False} | ({} if is_reworded else {"text": fresh.text})
    elif was_copied and all(source.text != row.text.strip() for source in sources):
        changes |= {"text": fresh.text, "penalty": fresh.penalty}
    if any(old.points != new.points for old, new in pairs):
        changes |= {"stance": "", "importance": fresh.importance}
    if any(old.axis != new.axis for old, new in pairs):
        changes |= {"axis": fresh.axis}
    if len(sources) < len(lines):
        changes |= {"stance": "", "same_meaning": False}
        changes.setdefault("importance", row.importance or fresh.importance)
    return row.model_copy(update=changes)
