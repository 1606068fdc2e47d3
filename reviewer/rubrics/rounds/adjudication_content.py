"""What an unfinished adjudication holds, what the rule would make of it, and what is still wrong with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import Field

from benchmark.retention import Stance
from benchmark.rubrics import consensus
from reviewer.projects import taxonomy
from reviewer.rubrics.models import DraftCriterion, Round
from reviewer.work.content import Content, Key, Text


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


def as_rule_input(
    points: int, stance: str, sources: Iterable[DraftCriterion], in_conflict: bool
) -> consensus.Proposal:
    behind = tuple(consensus.Source(source.draft.seat, source.points, source.dropped) for source in sources)
    return consensus.Proposal(points, Stance(stance), behind, in_conflict)


class Desk:
    """The two drafts of a round, as they lie before its adjudicator."""

    def __init__(self, round: Round) -> None:
        self.round = round
        standing = DraftCriterion.objects.filter(draft__round=round, draft__successor=None)
        self.criteria = {
            str(c.id): c for c in standing.select_related("draft").order_by("draft__seat", "position")
        }
        self.axes = [term["key"] for term in taxonomy.terms(round.project, "axis")]

    def sources(self, row: Row) -> list[DraftCriterion]:
        return [self.criteria[id] for id in dict.fromkeys(row.sources)]

    def points(self, row: Row) -> int:
        """Nobody has to weigh what they oppose, so that falls back on a drafter's points."""
        importance = row.importance or next((abs(source.points) for source in self.sources(row)), 1)
        return -importance if row.penalty else importance

    def laid_out(self, merge: Merge) -> list[Row]:
        """The saved rows that still apply, and an undecided row for each draft criterion that has none."""
        rows = [
            row
            for row in merge.rows
            if all(id in self.criteria for id in row.sources)
            and (row.sources or row.text.strip() or row.replaces)
        ]
        keys = {row.key for row in rows}
        rows = [
            row.model_copy(
                update={name: "" for name in ("opposite", "replaces") if getattr(row, name) not in keys}
            )
            for row in rows
        ]
        covered = {id for row in rows for id in row.sources}
        groups: dict[object, list[DraftCriterion]] = {}
        for id, criterion in self.criteria.items():
            if id not in covered:
                # Two views of one existing criterion belong together by identity, not by likeness.
                groups.setdefault(criterion.original_id or id, []).append(criterion)
        fresh = [_undecided(group, keys) for group in groups.values()]
        return rows + sorted(
            fresh, key=lambda row: self.axes.index(row.axis) if row.axis in self.axes else len(self.axes)
        )

    def proposal(self, row: Row) -> consensus.Proposal:
        return as_rule_input(
            self.points(row), row.stance or Stance.NONE, self.sources(row), bool(row.opposite)
        )

    def problems(self, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
        """Each problem with the key of its row, or with "" if it concerns the whole."""
        by_key = {row.key: row for row in rows}
        if len(by_key) < len(rows):
            yield "", _("The page sent one proposal twice. Reload it.")
        live = [row for row in rows if row.stance != Stance.OPPOSE]
        wordings = Counter((row.text.strip(), row.penalty) for row in live)
        for row in rows:
            found = [*self._stance_problems(row), *self._source_problems(row)]
            if row.opposite:
                found += self._conflict_problems(row, by_key[row.opposite])
            if row.stance != Stance.OPPOSE and wordings[row.text.strip(), row.penalty] > self._copies_allowed(
                row
            ):
                found.append(_("Another proposal has the same wording. Match the two, or reword one."))
            yield from ((row.key, problem) for problem in found)

    def _copies_allowed(self, row: Row) -> int:
        """A public rubric can hold one criterion twice, and a review may leave it so."""
        same = (c.original_id for c in self.criteria.values() if c.original_id and c.text == row.text.strip())
        return max(1, len(set(same)))

    def _stance_problems(self, row: Row) -> Iterator[str]:
        sources = self.sources(row)
        if not row.stance:
            yield _("Give your own view: agree, no view or oppose.")
        elif not sources and row.stance != Stance.AGREE:
            yield _("You added this, which counts as agreeing. Remove it if you do not.")
        if not row.text.strip():
            yield _("Write the criterion.")
        if row.stance == Stance.OPPOSE:
            if not row.reason.strip():
                yield _("Say why you oppose it.")
        elif not row.importance:
            yield _("Set its importance.")
        if row.axis not in self.axes and row.axis not in (source.axis for source in sources):
            yield _("Choose what it is about.")

    def _source_problems(self, row: Row) -> Iterator[str]:
        sources = self.sources(row)
        if not sources:
            return
        signs = {source.points < 0 for source in sources}
        if len(signs) > 1 and not row.mirror:
            yield _(
                "One of these rewards and another penalises. Say whether they mirror or contradict each"
                " other."
            )
        copied = {source.points < 0 for source in sources if source.text == row.text.strip()}
        if row.penalty not in (copied or signs):
            yield _("A change of sign is a new proposal. Oppose this one, and add yours.")
        if row.text.strip() and not copied and not row.same_meaning:
            yield _("You reworded it. Say whether the meaning is the same.")
        originals = {source.original_id for source in sources} - {None}
        if any(c.original_id in originals and id not in row.sources for id, c in self.criteria.items()):
            yield _("Both experts' views of an existing criterion must stay together.")

    def _conflict_problems(self, row: Row, other: Row) -> Iterator[str]:
        ours, theirs = ({s.draft.seat for s in self.sources(side) if not s.dropped} for side in (row, other))
        if (
            other.opposite != row.key
            or row.penalty == other.penalty
            or not len(ours) == len(theirs) == 1
            or ours == theirs
        ):
            yield _("A contradiction is between one drafter's reward and the other's penalty. Unmatch these.")
        elif row.stance == other.stance == Stance.AGREE:
            yield _("You cannot agree with both sides of a contradiction.")


def _undecided(group: Sequence[DraftCriterion], taken: set[str]) -> Row:
    live = [criterion for criterion in group if not criterion.dropped] or list(group)
    sizes = {abs(criterion.points) for criterion in live}
    key = str(group[0].id)
    while key in taken:
        key += "+"
    return Row.model_construct(
        key=key,
        sources=[str(criterion.id) for criterion in group],
        text=live[0].text,
        penalty=live[0].points < 0,
        importance=sizes.pop() if len(sizes) == 1 else None,
        axis=live[0].axis,
    )
