"""What the library's page lists."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef

from benchmark.rubrics.sharing import wording_key
from reviewer.projects.models import Member
from reviewer.rubrics.models import Round, SharedCriterion, StandingRule
from reviewer.rubrics.shared import actions, sets
from reviewer.rubrics.shared.library import Library
from reviewer.rubrics.shared.reach import LiveCases, Reach
from reviewer.rubrics.shared.recurrences import Usage
from reviewer.rubrics.shared.visibility import visible_criteria

MOST_RECURRING = 20


@dataclass(frozen=True)
class Listed:
    """One set of terms. A criterion in force with a change proposed is listed twice."""

    shared: SharedCriterion
    rule: StandingRule
    reach: Reach
    is_with_experts: bool


def overview(reader: Member, search: str) -> dict[str, Any]:
    project = reader.project_id
    library = Library(project)
    criteria, usage = visible_criteria(reader, library), Usage(library, reader)
    busy = actions.with_experts(project)
    cases = LiveCases(project)

    def listed(field: str) -> list[Listed]:
        rules = [(shared, rule) for shared in criteria if (rule := getattr(shared, field))]
        rules.sort(key=lambda pair: pair[1].points < 0)
        return [Listed(s, rule, cases.reached_by(rule.applies_to), s.id in busy) for s, rule in rules]

    to_pick = [s for s in criteria if not (s.standing or s.proposed or s.retired_at)]
    words = wording_key(search).split()
    found = [s for s in to_pick if all(word in wording_key(s.text) for word in words)]
    recurring = usage.recurring()
    is_open = Exists(Round.objects.filter(case=OuterRef("id"), ended_at=None))
    return {
        "in_force": listed("standing"),
        "proposed": listed("proposed"),
        "waiting": len(actions.waiting(project)),
        "to_agree": len(sets.to_agree(library, project)),
        "sets": sets.sets_of(project).annotate(is_open=is_open),
        "has_any_to_pick": bool(to_pick),
        "to_pick": sorted(((s, len(usage.cases[s.id])) for s in found), key=lambda pair: -pair[1]),
        "recurring": recurring[:MOST_RECURRING],
        "more_recurring": len(recurring[MOST_RECURRING:]),
        "retired": [shared for shared in criteria if shared.retired_at],
    }
