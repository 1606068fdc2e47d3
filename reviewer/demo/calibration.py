"""The demo's two calibration rounds, and its control items."""

import tomllib
from collections.abc import Mapping, Sequence

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.grades import sources
from reviewer.audits.kinds import REGRADE
from reviewer.demo import examples
from reviewer.demo.examples import Example
from reviewer.demo.rounds import DRAFTERS
from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.models import Feature, Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Criterion
from reviewer.studies.calibration import candidates, meeting, rounds
from reviewer.studies.calibration.models import Task
from reviewer.studies.controls import placement
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.references import actions as reference_actions
from reviewer.work.models import Assignment

Marks = Mapping[str, Example]  # by criterion text
REFERENCES = 8


def _fields(criteria: Sequence[Criterion], marks: Marks, *, slips: bool) -> dict[str, str]:
    """Someone who `slips` errs where one of the demo's judges does."""
    met = (marks[c.text]["met"] != (slips and bool(marks[c.text].keys() & examples.JUDGES)) for c in criteria)
    return {f"grade-{n}": "yes" if is_met else "no" for n, is_met in enumerate(met, 1)}


def _known(rubric: Sequence[Criterion], marks: Marks) -> dict[str, str]:
    return {str(c.id): "yes" if marks[c.text]["met"] else "no" for c in rubric}


def stage(written: Sequence[Example], people: Mapping[str, Member]) -> None:
    """After the audit's grading, and leaving nobody with more to do."""
    manager = people["manager"]
    manager.project.refresh_from_db()
    features = {*manager.project.features, Feature.CALIBRATION, Feature.CONTROLS}
    protocol.change_settings(features=[f for f in Feature.values if f in features], by=manager)
    for member in people.values():
        member.project = manager.project
    marks = {
        answer["text"].strip(): examples.marks_of(example, answer)
        for example in written
        for answer in example.get("answers", ())
    }
    _calibrate(marks, people)
    _control(written, marks, people)


def _calibrate(marks: Mapping[str, Marks], people: Mapping[str, Member]) -> None:
    manager = people["manager"]
    said = tomllib.loads((FIXTURES / "demo" / "calibration.toml").read_text(encoding="utf-8"))
    for number in (1, 2):
        round = rounds.open_round(task=Task.GRADE, size=5, days=5, by=manager).round
        for who in DRAFTERS:
            for held in people[who].assignments.filter(slot__in=rounds.slots_of(round)):
                exercise = exercise_actions.exercise_of(held)
                criteria = exercise_actions.criteria_for(exercise, people[who])
                slips = who == DRAFTERS[1] and (number == 1 or exercise.position <= 2)
                fields = _fields(criteria, marks[exercise.text.strip()], slips=slips)
                exercise_actions.submit_marks(assignment=held, fields=fields, by=people[who])
        rounds.close_round(round=round, by=manager)
        if number == 1:
            exercise = round.exercises[0]
            values = _known(exercise_actions.criteria_for(exercise, manager), marks[exercise.text.strip()])
            meeting.resolve(
                exercise=exercise, values=values, note=said["case"], as_reference=True, by=manager
            )
            now = protocol.current_guidelines(manager.project)
            text = f"{now.text}\n\n{said['guidelines']}"
            meeting.minute(
                round=round, note=said["meeting"], guidelines=text, based_on=now.number, by=manager
            )


def _control(written: Sequence[Example], marks: Mapping[str, Marks], people: Mapping[str, Member]) -> None:
    manager = people["manager"]
    used = {text.strip() for text in Exercise.objects.values_list("text", flat=True)}
    cases = {case.key: case for case in candidates.final_cases(manager.project)}
    spare = [
        (cases[example["id"]], answer["text"].strip())
        for example in written
        for answer in examples.answers_of(example, "careful")
        if example["id"] in cases and answer["text"].strip() not in used
    ]
    for case, text in spare[:REFERENCES]:
        rubric = case.rubrics.get(number=case.rubric_number)
        values = _known([entry.criterion for entry in versions.entries_of(rubric.id)], marks[text])
        reference_actions.type_reference(rubric=rubric, text=text, values=values, notes={}, by=manager)
    placement.set_rate(per_hundred=25, by=manager)
    placement.plant(manager.project)
    for who in DRAFTERS:
        for held in people[who].assignments.filter(slot__in=placement.slots(manager.project_id)):
            selection = sources.selection_of(held)
            criteria = grade_actions.criteria_for(selection, people[who])
            fields = _fields(criteria, marks[selection.answer.text.strip()], slips=who == DRAFTERS[1])
            grade_actions.submit_grades(assignment=held, fields=fields, by=people[who])
    # A script grades in no time at all, so its work is given an invented minute or two.
    Assignment.objects.filter(kind=REGRADE.key, state=Assignment.State.SUBMITTED, active_seconds=0).update(
        active_seconds=90
    )
