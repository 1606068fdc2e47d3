"""The demo's onboarding: a cohort that has passed, and a newcomer who has it all to do."""

import tomllib
from collections.abc import Mapping

from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.models import Case, Feature, Member, Project
from reviewer.rubrics.cases import versions
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.exercises.models import Reference
from reviewer.studies.onboarding import manager_actions, newcomer_actions
from reviewer.studies.references.actions import type_reference
from reviewer.work.routing.eligibility import active_clinicians

RUBRIC_CASE = "daughter-body-comment"


def stage(people: Mapping[str, Member]) -> None:
    """Call it last, and before the newcomer joins: from here on, work goes only to those who passed."""
    manager = people["manager"]
    features = Project.objects.get(id=manager.project_id).features
    protocol.change_settings(features=sorted({*features, Feature.ONBOARDING.value}), by=manager)
    cases = {case.key: case for case in Case.objects.filter(project=manager.project)}
    made: dict[str, list[Reference]] = {"practice": [], "assessment": []}
    for one in tomllib.loads((FIXTURES / "demo" / "onboarding.toml").read_text("utf-8"))["references"]:
        rubric = versions.current_rubrics(manager.project).get(case=cases[one["case"]])
        ids = {entry.text: str(entry.criterion_id) for entry in versions.entries_of(rubric.id)}
        made[one["use"]].append(
            type_reference(
                rubric=rubric,
                text=one["text"],
                values={ids[text]: value for text, value, _why in one["grades"]},
                notes={ids[text]: why for text, _value, why in one["grades"]},
                by=manager,
            )
        )
    terms = manager_actions.publish_terms(text=manager_actions.default_terms(), by=manager)
    # The cohort passed a shorter version, which keeps the demo quick to build.
    manager_actions.compose(items=made["assessment"][:1], by=manager)
    for member in active_clinicians(manager.project):
        newcomer_actions.accept_terms(number=terms.number, by=member)
        if member.is_clinician:
            _pass(member, made["assessment"][0], manager)
    manager_actions.compose(
        practice=made["practice"], items=made["assessment"], rubric_cases=[cases[RUBRIC_CASE]], by=manager
    )
    manager_actions.require_entry(required=True, by=manager)


def _pass(member: Member, reference: Reference, manager: Member) -> None:
    newcomer_actions.read_guidelines(by=member)
    if (held := newcomer_actions.take_next(by=member)) is None:
        manager_actions.waive_entry(member=member, reason="Joined before the assessment was set.", by=manager)
        return
    criteria = exercise_actions.criteria_for(exercise_actions.exercise_of(held), member)
    fields = {f"grade-{n}": reference.values[str(c.id)] for n, c in enumerate(criteria, 1)}
    exercise_actions.submit_marks(assignment=held, fields=fields, by=member)
