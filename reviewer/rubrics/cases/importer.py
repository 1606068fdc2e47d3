"""Bringing cases into a project: all of them or none, and never twice. The rules are in `import_plan`."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy

from benchmark.formats.records import TWO_PERSON, CaseRecord
from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.cases.import_plan import Arrival, CasesPlan, ImportedCases, plan_cases
from reviewer.rubrics.models import Criterion, Rubric, RubricEntry
from reviewer.rubrics.rounds import lifecycle
from reviewer.rubrics.shared import recurrences

IMPORTED = EventType("cases.imported", gettext_lazy("Cases loaded"))
BATCH = 1000  # cases whose versions and rubrics are in memory at once


@action
def import_cases(*, records: Sequence[CaseRecord], by: Member) -> ImportedCases:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    problems: list[str] = []
    plan = plan_cases(records, by, problems, for_update=True)
    refuse_if_any(problems)
    store_cases(plan, by)
    return plan.outcome


def store_cases(plan: CasesPlan, by: Member) -> None:
    """Inside the action that made the plan."""
    if not plan.arrivals:
        return
    outcome = plan.outcome
    plan.new_terms.store(by.project)
    for batch in bulk.batches(plan.arrivals, BATCH):
        _insert(batch)
    for case in outcome.replaced:
        case.save()
    plan.relations.store(by.project_id)
    if len(plan.arrivals) + outcome.criteria >= bulk.MANY:
        bulk.analyse_tables(Case, CaseVersion, Rubric, Criterion, RubricEntry)
    content = [one.digest for one in plan.arrivals]
    IMPORTED.log(by, content=content, added=len(outcome.added), replaced=len(outcome.replaced))
    if outcome.criteria:
        recurrences.share_imported(by.project_id)
    lifecycle.begin([case for case in outcome.added if not case.rubric_number], by=by)
    if outcome.replaced:
        enqueue("reconsider", by.project_id)


def _insert(arrivals: Sequence[Arrival]) -> None:
    rows = versions.NewRows()
    for one in arrivals:
        case, record = one.case, one.record
        source = {"origin": record.origin, "extra": record.extra, "canary": record.canary}
        version = rows.add_described_version(case, record.messages, **source)
        if record.criteria:
            is_two_person = TWO_PERSON in record.labels.tags
            rows.add_rubric(case, version, record.criteria, earlier=one.earlier, is_two_person=is_two_person)
    added = [one.case for one in arrivals if one.is_new]
    for some in (added, rows.versions, rows.rubrics, rows.criteria, rows.entries):
        bulk.insert(some, analyse=False)
