"""Shared criteria, driven through the product's own actions."""

from benchmark.formats.records import SharedRecord
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import SharedCriterion
from reviewer.rubrics.rounds import draft_actions
from reviewer.rubrics.shared import actions
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.study import sheet, weight

EVERY = {}
EMERGENT = {"acuity": ["emergent"]}


def write(study, text, points, applies_to=None, never=False, **more):
    record = SharedRecord(text, points, files.AXIS, applies_to, never)
    return actions.save_criterion(record=record, by=study.operator, **more).shared


def stand(study, text, points, applies_to=EVERY, never=False, **more):
    """A standing criterion that is in force at once, and claims no consensus."""
    shared = write(study, text, points, applies_to, never, **more)
    actions.use_without_agreement(by=study.operator)
    return SharedCriterion.objects.get(id=shared.id)


def alone(study, is_on=True):
    return actions.use_standing_alone(is_on=is_on, by=study.operator).rubrics


def draft_opposing(study, member, case, objections, *criteria):
    """`objections` has a reason for each shared criterion."""
    content = sheet(*criteria) | {"objections": {str(s.id): reason for s, reason in objections.items()}}
    return draft_actions.submit_draft(assignment=study.work(member, case), content=content, by=member)


def review(study, member, case, changes=None, added=()):
    """Keep each of the rubric's own criteria, but for `changes`, which are by text."""
    rubric = versions.current_rubrics(study.project, of_every_kind=True).get(case=case)
    lines = [
        {"key": str(entry.criterion_id), "text": entry.text, **weight(entry.points), "verdict": "keep"}
        | (changes or {}).get(entry.text, {})
        for entry in versions.own_entries(rubric.id)
    ]
    content = {"lines": lines + sheet(*added)["lines"]}
    return draft_actions.submit_draft(assignment=study.work(member, case), content=content, by=member)


def run_jobs():
    """As a worker would, once a set's round has ended."""
    for id in Job.objects.filter(kind="standing").values_list("id", flat=True):
        jobs.run_if_free(id)
