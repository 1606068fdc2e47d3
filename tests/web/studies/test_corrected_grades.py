"""A meeting corrects the grades that it kept, and everything that used them follows."""

import pytest
from django.utils import timezone

from reviewer.studies.calibration import meeting, rounds
from reviewer.studies.calibration.models import Minute, Resolution
from reviewer.studies.controls import placement, reports
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.exercises.models import Reference
from reviewer.studies.onboarding import manager_actions, newcomer_actions
from reviewer.studies.onboarding.models import Attempt
from reviewer.studies.references import actions as reference_actions
from reviewer.studies.references.visibility import usable
from tests.web.studies.examples.calibration import add_answers, mark
from tests.web.studies.examples.controls import held_controls
from tests.web.studies.test_controls import grade


@pytest.fixture
def round(study):
    study.configure(features=["calibration", "onboarding", "controls"])
    study.join("First"), study.join("Second")
    add_answers(study, ["a", "b"])
    opened = rounds.open_round(task="grade", size=2, days=1, by=study.operator).round
    for held in study.held():
        mark(held, Asks="yes")
    rounds.close_round(round=opened, by=study.operator)
    return opened


def values(study, exercise, asks):
    criteria = exercise_actions.criteria_for(exercise, study.operator)
    return {str(c.id): asks if c.text == "Asks" else "no" for c in criteria}


def agree(study, round, asks, keep=True, note=""):
    exercise = round.exercises[0]
    given = values(study, exercise, asks)
    return meeting.resolve(exercise=exercise, values=given, note=note, as_reference=keep, by=study.operator)


def in_use(study):
    return list(usable(study.project))


def test_only_the_grades_that_were_agreed_last_are_in_use(study, round):
    first = agree(study, round, "yes").reference
    assert agree(study, round, "yes", note="Reworded.").reference == first
    second = agree(study, round, "no").reference
    assert in_use(study) == list(placement.usable(study.project).values()) == [second] != [first]
    agree(study, round, "yes", keep=False, note="Back again.")
    assert second not in in_use(study)
    third = agree(study, round, "no").reference
    assert in_use(study) == [third]
    reference_actions.remove_reference(reference=third, by=study.operator)
    assert in_use(study) == []


def test_unticking_takes_the_answer_out_of_use(study, round):
    agree(study, round, "yes")
    agree(study, round, "yes", keep=False)
    assert in_use(study) == []


def test_a_note_that_an_older_version_recorded_without_the_tick_leaves_the_grades_in_use(study, round):
    kept = agree(study, round, "yes")
    own = {"project": study.project, "exercise": kept.exercise, "made_by": study.operator}
    Resolution.objects.create(values=kept.values, note="Later.", made_at=timezone.now(), **own)
    assert in_use(study) == [kept.reference]


def test_the_same_answer_typed_by_a_manager_replaces_the_meetings_and_goes_with_it(study, round):
    kept = agree(study, round, "yes")
    typed = reference_actions.type_reference(
        rubric=kept.exercise.rubric,
        text=kept.exercise.text,
        values=values(study, kept.exercise, "no"),
        notes={},
        by=study.operator,
    )
    assert in_use(study) == [typed]
    reference_actions.remove_reference(reference=typed, by=study.operator)
    assert in_use(study) == []


def test_an_assessment_under_way_is_marked_by_the_corrected_grades_and_a_finished_one_stays(study, round):
    manager_actions.compose(items=[agree(study, round, "yes").reference], by=study.operator)
    early, late = study.join("Early"), study.join("Late")
    for member in (early, late):
        newcomer_actions.read_guidelines(by=member)
    mark(newcomer_actions.take_next(by=early), Asks="yes")
    held = newcomer_actions.take_next(by=late)
    corrected = agree(study, round, "no").reference
    mark(held, Asks="no")
    assert list(Attempt.objects.values_list("matched", "marked")) == [(2, 2), (2, 2)]
    assert "on 2 of 2" in study.post(late, "onboarding_feedback", held).text
    form = study.client(study.join("Boss", "manager")).get(study.url("edit_programme")).context["form"]
    assert form["items"].value() == [str(corrected.id)]


def test_a_control_is_marked_by_the_corrected_grades_or_by_none(study, round):
    agree(study, round, "yes")
    grader, boss = study.join("Grader"), study.join("Boss", "manager")
    placement.set_rate(per_hundred=30, by=study.operator)
    study.draw(study.add_run(12))
    placement.plant(study.project)
    grade(*held_controls(study, grader), Asks="no")

    def agreement():
        return [one.agreement.value for one in reports.standings(boss)]

    assert agreement() == [0.5]
    agree(study, round, "no")
    assert agreement() == [1]
    meeting.resolve(exercise=round.exercises[0], values={}, note="Unsure.", as_reference=False, by=boss)
    assert agreement() == []


def test_recording_one_part_of_a_meeting_keeps_what_is_typed_in_the_rest(study, round):
    boss, first = study.join("Boss", "manager"), round.exercises[0]
    typed = {"case1-note": "ONE", "case2-note": "TWO", "case2-as_reference": "on"}
    typed |= {"note": "MINUTE", "guidelines": "NEW RULES", "based_on": 1}
    for _ in range(2):  # the second time, as when the page is reloaded
        page = study.post(boss, "meeting", round, exercise=first.id, **typed).text
    assert all(text in page for text in ("TWO<", "MINUTE<", "NEW RULES<", 'case2-as_reference" checked'))
    assert [one.note for one in Resolution.objects.all()] == ["ONE"]
    assert not (Minute.objects.exists() or Reference.objects.exists())
    for _ in range(2):
        page = study.post(boss, "meeting", round, **typed).text
    assert "TWO<" in page and Minute.objects.get().guidelines.text == "NEW RULES"
