"""The two drafts before an adjudicator, what the rule would make of their merge, and what it still lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.retention import Stance
from benchmark.rubrics import consensus
from reviewer.projects import taxonomy
from reviewer.projects.models import Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import DraftCriterion, Round
from reviewer.rubrics.rounds import amendments, carried_views
from reviewer.rubrics.rounds.adjudication_rows import Merge, Row, carried_over, starting_rows


def _by_id(criteria: QuerySet[DraftCriterion]) -> dict[str, DraftCriterion]:
    return {str(c.id): c for c in criteria.select_related("draft").order_by("draft__seat", "position")}


class Desk:
    """The two drafts of a round, as they lie before its adjudicator, or before the drafter who matches them.

    Until a matching is submitted, only its `holder` tells whose it is.
    """

    def __init__(self, round: Round, holder: Member | None = None) -> None:
        self.round = round
        self.matcher = (holder and round.seat_of(holder)) or round.matcher_seat
        self.criteria = _by_id(DraftCriterion.objects.filter(draft__round=round, draft__successor=None))
        self.originals = amendments.by_criterion(versions.own_entries(round.base_id))
        self.criteria |= {str(c.id): c for c in carried_views.criteria(round, self.originals.values())}
        self.axes = [term["key"] for term in taxonomy.terms(round.project, "axis")]

    def sources(self, row: Row) -> list[DraftCriterion]:
        return [self.criteria[id] for id in dict.fromkeys(row.sources)]

    def points(self, row: Row) -> int:
        """Nobody has to weigh what they oppose, so that falls back on a drafter's points."""
        importance = row.importance or next((abs(source.points) for source in self.sources(row)), 1)
        return -importance if row.penalty else importance

    def text(self, row: Row) -> str:
        """Nor need they choose its wording: that falls back on the criterion under review."""
        reviewed = (self.originals.get(source.original_id) for source in self.sources(row))
        return row.text.strip() or next((original.text.strip() for original in reviewed if original), "")

    def axis(self, row: Row) -> str:
        """Nor its axis, which falls back on a drafter's."""
        if row.axis or row.stance != Stance.OPPOSE:
            return row.axis
        return next((source.axis for source in self.sources(row)), "")

    def laid_out(self, merge: Merge) -> list[Row]:
        """The saved rows that still apply, and an undecided row for each draft criterion that has none."""
        rows = merge.rows
        if any(id not in self.criteria for row in rows for id in row.sources):
            superseded = DraftCriterion.objects.filter(
                draft__round=self.round, draft__successor__isnull=False
            )
            rows = carried_over(rows, _by_id(superseded), self.criteria)
        rows = [
            row
            for row in rows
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
        fresh = starting_rows((c for id, c in self.criteria.items() if id not in covered), keys)
        return rows + [self._with_own_stance(row) for row in fresh]

    def _with_own_stance(self, row: Row) -> Row:
        """A matcher is not asked again about what they wrote, kept or dropped in their own draft."""
        own = [source for source in self.sources(row) if source.draft.seat == self.matcher]
        if not own:
            return row
        return row.model_copy(update={"stance": Stance.NONE if own[0].dropped else Stance.AGREE})

    def rule_input(
        self, text: str, points: int, stance: str, source_ids: Sequence[str], in_conflict: bool
    ) -> consensus.Proposal:
        sources = [self.criteria[id] for id in dict.fromkeys(source_ids)]
        if self.round.is_two_person:
            unseen_by = amendments.changed_for(text, points, sources)
        else:
            unseen_by = amendments.unseen_by(text, points, sources, self.originals)
        return consensus.Proposal(
            points,
            Stance(stance),
            tuple(consensus.Source(source.draft.seat, source.points, source.dropped) for source in sources),
            in_conflict,
            unseen_by,
            self.matcher,
        )

    def proposal(self, row: Row) -> consensus.Proposal:
        stance = row.stance or Stance.NONE
        return self.rule_input(self.text(row), self.points(row), stance, row.sources, bool(row.opposite))

    def problems(self, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
        """Each problem with the key of its row, or with "" if it concerns the whole."""
        by_key = {row.key: row for row in rows}
        if len(by_key) < len(rows):
            yield "", _("The page sent one row twice. Reload it.")
        live = [row for row in rows if row.stance != Stance.OPPOSE and row.text.strip()]
        wordings = Counter((row.text.strip(), row.penalty) for row in live)
        replaced = {row.replaces for row in rows}
        for row in rows:
            found = [*self._stance_problems(row), *self._source_problems(row)]
            if row.opposite:
                found += self._conflict_problems(row, by_key[row.opposite])
            if row.stance != Stance.OPPOSE:
                found += self._rival_problems(row, wordings, is_replaced=row.key in replaced)
            yield from ((row.key, problem) for problem in found)

    def _rival_problems(
        self, row: Row, wordings: Counter[tuple[str, bool]], is_replaced: bool
    ) -> Iterator[str]:
        """Other proposals that cannot be kept beside this one. What a rubric under review holds may stay."""
        is_reviewed = any(source.original_id for source in self.sources(row))
        if wordings[row.text.strip(), row.penalty] > self._copies_allowed(row):
            yield _("Another row has the same wording. Pair the two, or reword one.")
        if is_replaced:
            yield _("You have proposed another in its place. Oppose this one, or remove that one.")
        elif wordings[row.text.strip(), not row.penalty] and not (row.opposite or is_reviewed):
            yield _(
                "These words are in one row as a credit and in another as a penalty. Pair them, or"
                " oppose one."
            )

    def _copies_allowed(self, row: Row) -> int:
        """A public rubric can hold one criterion twice, and a review may leave it so."""
        same = (c.original_id for c in self.criteria.values() if c.original_id and c.text == row.text.strip())
        return max(1, len(set(same)))

    def _stance_problems(self, row: Row) -> Iterator[str]:
        sources = self.sources(row)
        if not row.stance and self.matcher:
            yield _("Give your own view: agree or oppose.")
        elif not row.stance:
            yield _("Give your own view: agree, no view or oppose.")
        elif not sources and row.stance != Stance.AGREE:
            yield _("You added this, which counts as agreeing. Remove it if you do not.")
        is_opposed = row.stance == Stance.OPPOSE
        if not self.text(row):
            yield _("Write the criterion.")
        elif not row.text.strip() and not is_opposed:
            yield _("Choose the wording.")
        if is_opposed and not row.reason.strip():
            yield _("Say why you oppose it.")
        if not is_opposed and not row.importance:
            yield _("Set its importance.")
        axis = self.axis(row)
        if axis not in self.axes and axis not in (source.axis for source in sources):
            yield _("Choose its aspect of care.")

    def _source_problems(self, row: Row) -> Iterator[str]:
        sources = self.sources(row)
        if not sources:
            return
        signs = {source.points < 0 for source in sources}
        if len(signs) > 1 and not row.mirror:
            yield _(
                "One of these is a “Should do” and another a “Should not do”. Say whether they agree or"
                " contradict each other."
            )
        copied = {source.points < 0 for source in sources if source.text == row.text.strip()}
        if row.penalty not in (copied or signs):
            yield _(
                "Changing a credit to a penalty, or back, makes a new criterion. Oppose this one, and"
                " add yours."
            )
        if row.text.strip() and not copied and not row.same_meaning:
            yield _("You reworded it. Say whether the meaning is the same.")
        originals = {source.original_id for source in sources} - {None}
        if any(c.original_id in originals and id not in row.sources for id, c in self.criteria.items()):
            yield _("Both experts' views of an existing criterion must stay together.")
        if len(originals) > 1 and self.round.case.is_standing_set:
            rules = filter(None, (self.originals[id].standing for id in originals))
            terms = [(rule.applies_to, rule.is_never_event) for rule in rules]
            if any(one != terms[0] for one in terms):
                yield _("These apply to different cases, or only one is a never-event. Keep them apart.")

    def _conflict_problems(self, row: Row, other: Row) -> Iterator[str]:
        ours, theirs = ({s.draft.seat for s in self.sources(side) if not s.dropped} for side in (row, other))
        if (
            other.opposite != row.key
            or row.penalty == other.penalty
            or not len(ours) == len(theirs) == 1
            or ours == theirs
        ):
            yield _(
                "Only one drafter's “Should do” and the other's “Should not do” can contradict each"
                " other. Unpair these."
            )
        elif row.stance == other.stance == Stance.AGREE:
            yield _("You cannot agree with both sides of a contradiction.")
