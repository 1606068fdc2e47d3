"""The library as a case's round meets it: standing criteria to see or oppose, and others to pick."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviewer.projects import families
from reviewer.projects.models import Case, Member
from reviewer.rubrics.models import Draft, Objection, Round, RubricEntry, SharedCriterion, StandingRule
from reviewer.rubrics.rounds import draft_content
from reviewer.rubrics.rounds.draft_content import Line, Sheet
from reviewer.rubrics.shared.library import Library
from reviewer.rubrics.shared.visibility import must_see_no_criteria
from reviewer.work import blinding
from reviewer.work.models import Secret


@dataclass(frozen=True)
class Shown:
    """A standing criterion on a work screen. `reasons` are those given for opposing it."""

    rule: StandingRule
    reasons: Sequence[str]
    is_flagged: bool = False


def _left_out_before(round: Round) -> list[str]:
    """A review keeps what was opposed. A fresh draft is blind to it, and starts anew."""
    return list(round.base.left_out) if round.base else []


def left_out_by(round: Round) -> list[str]:
    """The ids of the shared criteria that do not stand in this round's rubric."""
    opposed = Objection.objects.filter(draft__round=round, draft__successor=None)
    return sorted({*_left_out_before(round), *map(str, opposed.values_list("shared", flat=True))})


class OnTheCase:
    def __init__(self, round: Round, case: Case | None = None) -> None:
        self.round, self.case = round, case or round.case
        self.library = Library(round.project_id)

    @cached_property
    def rules(self) -> dict[str, StandingRule]:
        """By the id of their shared criterion, rewards first."""
        found = (
            self.library.standing_for(self.case, _left_out_before(self.round)) if self.library.rules else []
        )
        return {str(rule.shared_id): rule for rule in sorted(found, key=lambda rule: rule.points < 0)}

    def to_pick(self, member: Member) -> list[SharedCriterion]:
        """Not one that was taken from this case or its family, whose old rubric a drafter must not see."""
        found = [s for s in self.library.criteria if not s.retired_at and str(s.id) not in self.rules]
        if found and must_see_no_criteria(member):
            return []
        if any(shared.source_id for shared in found):
            kin = families.with_families(self.case.project_id, [self.case.id])
            hidden = {*kin, *blinding.hidden_cases(member, Secret.RUBRIC)}
            return [shared for shared in found if shared.source_id not in hidden]
        return found

    def can_be_scored(self, own_points: Iterable[int]) -> bool:
        """Whether the round would make a rubric if it kept criteria with these points."""
        opposed = left_out_by(self.round) if self.rules else []
        standing = [rule.points for id, rule in self.rules.items() if id not in opposed]
        return not self.case.kind.needs_reward or any(points > 0 for points in [*own_points, *standing])

    def is_picked(self, line: Line) -> bool:
        """A shared wording counts however it got there, since a workbook or a paste cannot tell."""
        return line.picked or self.library.find(line.text) is not None

    def as_drafted(self, sheet: Sheet) -> list[Shown]:
        """For the author of this sheet, who sees nobody else's objections."""
        entries = RubricEntry.objects.filter(criterion__in=self.round.flagged, project=self.round.project_id)
        flagged = set(entries.values_list("standing__shared", flat=True)) if self.round.flagged else set()
        return [
            Shown(rule, [sheet.objections[id]] if id in sheet.objections else [], rule.shared_id in flagged)
            for id, rule in self.rules.items()
        ]

    def as_submitted(self, drafts: QuerySet[Draft]) -> list[Shown]:
        """With these drafts' objections."""
        opposed = (
            list(Objection.objects.filter(draft__in=drafts).order_by("draft__seat")) if self.rules else []
        )
        return [
            Shown(rule, [found.reason for found in opposed if found.shared_id == rule.shared_id])
            for rule in self.rules.values()
        ]

    def problems(
        self, sheet: Sheet, lines: Sequence[Line], base: Sequence[RubricEntry]
    ) -> list[tuple[str, str]]:
        """What stops a draft. A standing reward may be its only one, and an objection needs a reason."""
        has_reward = any(rule.points > 0 for id, rule in self.rules.items() if id not in sheet.objections)
        found = list(draft_content.problems(lines, base, self.round.project, needs_reward=not has_reward))
        if any(not reason.strip() for id, reason in sheet.objections.items() if id in self.rules):
            found.append(("", _("Say why you oppose a standing criterion for this case.")))
        return found

    def record(self, sheet: Sheet, draft: Draft) -> list[list[object]]:
        """Seal the sheet's objections, and return them for the log.

        One to a criterion that has stopped standing meanwhile is kept too, since it may stand again.
        """
        made = Objection.objects.bulk_create(
            Objection(
                project_id=draft.project_id, draft=draft, shared=shared, text=shared.text, reason=reason
            )
            for shared in self.library.criteria
            if (reason := sheet.objections.get(str(shared.id), "")).strip()
        )
        return [[objection.id, objection.text, objection.reason] for objection in made]
