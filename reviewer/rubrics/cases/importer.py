"""Bringing cases into a project: all of them or none, and never twice. The rules are in `import_plan`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext_lazy

from benchmark.formats.records import TWO_PERSON, CaseRecord
from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import Case, Member, Role, Stage
from reviewer.projects.permissions import hold_cases, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.cases.families import Relations
from reviewer.rubrics.cases.import_plan import Arrival, CasesPlan, ImportedCases, plan_cases
from reviewer.rubrics.rounds import lifecycle
from reviewer.rubrics.shared import following, recurrences

IMPORTED = EventType("cases.imported", gettext_lazy("Cases loaded"))
# All that a file can change of a provisional case.
REPLACED = (
    "stage", "version_number", "rubric_number", "preview", "sketch", "imported_digest", "is_provisional",
    "acuity", "persona", "language", "theme", "prior_context", "tags",
)  # fmt: skip


@dataclass
class ComingCases:
    """The cases that a plan adds or replaces, as they will be stored, each with its newest rows."""

    cases: list[Case] = field(default_factory=list)
    rows: versions.NewRows = field(default_factory=versions.NewRows)
    relations: Relations = field(default_factory=Relations)  # which may move other cases too

    @property
    def version_ids(self) -> dict[UUID, UUID]:
        return {version.case_id: version.id for version in self.rows.versions}


def import_cases(*, records: Sequence[CaseRecord], by: Member) -> ImportedCases:
    def plan(changes: Changes, by: Member) -> ImportedCases:
        require(by, Role.MANAGER)
        problems: list[str] = []
        planned = plan_cases(records, by, problems)
        refuse_if_any(problems)
        add_cases(changes, planned, by)
        return planned.outcome

    return plan_then_store(by, plan)


def add_cases(changes: Changes, plan: CasesPlan, by: Member) -> ComingCases:
    """Put what the plan would do among the changes."""
    if not plan.arrivals:
        return ComingCases()
    outcome, coming = plan.outcome, ComingCases([one.case for one in plan.arrivals], relations=plan.relations)
    for one in plan.arrivals:
        _add_rows(coming.rows, one, by)
    plan.relations.give_to(coming.cases, by.project_id)
    changes.insert([*outcome.added, *coming.rows.all()])
    changes.then(lambda: plan.new_terms.store(by.project))
    if outcome.replaced:
        changes.then(_replace, outcome.replaced)
    changes.then(plan.relations.store, by.project_id, apart_from={case.id for case in outcome.added})
    content = [one.digest for one in plan.arrivals]
    changes.log(IMPORTED, by, content=content, added=len(outcome.added), replaced=len(outcome.replaced))
    if outcome.criteria:
        imported = [(one.case, one.record.criteria) for one in plan.arrivals]
        changes.then(
            recurrences.share, by.project_id, recurrences.recurring_imported(by.project_id, imported)
        )
    if on_standing := [one.case for one in plan.arrivals if one.standing]:
        changes.log(following.FOLLOWED, by, **following.facts_of(on_standing))
    if outcome.drafting:
        to_draft = [case for case in outcome.added if not case.rubric_number]
        lifecycle.start_first_rounds(changes, to_draft, coming.version_ids, by=by)
    return coming


def _add_rows(rows: versions.NewRows, one: Arrival, by: Member) -> None:
    case, record = one.case, one.record
    source = {"origin": record.origin, "extra": record.extra, "canary": record.canary}
    version = rows.add_described_version(case, record.messages, **source)
    if record.criteria:
        is_two_person = TWO_PERSON in record.labels.tags
        rows.add_rubric(case, version, record.criteria, earlier=one.earlier, is_two_person=is_two_person)
    elif one.standing:
        case.rubric_number, case.stage = 1, Stage.FINAL
        rows.add_rubric(case, version, one.standing, follows_standing=True)
    elif by.project.standing_alone:
        case.stage = Stage.FAILED  # until a standing reward reaches it


def _replace(cases: Sequence[Case]) -> None:
    """A provisional case has no round, so only what outdates the plan could have changed it."""
    hold_cases(case.id for case in cases)
    bulk.update_all(cases, *REPLACED)
    enqueue("reconsider", cases[0].project_id)
