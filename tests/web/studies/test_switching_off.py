"""What becomes of unfinished work when its study is switched off."""

import pytest

from reviewer.projects.models import Feature
from reviewer.runs.execution import operations
from reviewer.studies.calibration import rounds
from reviewer.studies.continuations import scripts
from reviewer.studies.families import contrasts
from reviewer.studies.lay import actions as lay_actions
from reviewer.studies.onboarding import manager_actions, newcomer_actions
from reviewer.studies.own_answers import actions as own_answer_actions
from reviewer.studies.synthesis.mixes import Group
from tests.web.studies.examples import calibration, families, onboarding, synthesis


@pytest.fixture
def boss(study):
    study.configure(features=Feature.values)
    return study.join("Boss", "manager")


def switch_off(study, boss, feature, **more):
    page = study.post(boss, "switches", **{f: "on" for f in Feature.values if f != feature}, **more)
    study.project.refresh_from_db()
    return page.text


def own_answers(study):
    study.add_case(criteria=[("Asks", 5)])
    own_answer_actions.commission(name="ours", size=None, by=study.operator)


def lay(study):
    study.add_case(criteria=[("Asks", 5)], acuity="non_acute")
    lay_actions.start(name="lay", rubrics_each=1, ratings_each=0, by=study.operator)


def comparisons(study):
    families.load(study, {"c": ["v"]})
    contrasts.ask(run=families.answer(study, {"c": True, "v": True}), by=study.operator)


def script(study):
    scripts.add_script(name="Insists", steps=["Ask again."], acuity="non_acute", by=study.operator)


def practice_rubric(study):
    manager_actions.compose(rubric_cases=[onboarding.reference(study, "a").case], by=study.operator)
    newcomer_actions.read_guidelines(by=(writer := study.join("Writer")))
    onboarding.write(writer)


@pytest.mark.parametrize(
    ("feature", "begin", "waiting"),
    [
        ("own_answers", own_answers, "“Write an answer”: 1."),
        ("lay", lay, "“Describe a good answer”: 1."),
        ("families", comparisons, "“Compare two answers”: 1."),
        ("continuations", script, "not agreed yet: 1."),
        ("onboarding", practice_rubric, "“Mark a practice rubric”: 1."),
    ],
)
def test_the_manager_is_asked_first_and_is_shown_the_work_on_hold_until_it_goes_on(
    study, boss, feature, begin, waiting
):
    study.trio(), study.join("Lay", "contributor")
    begin(study)
    assert waiting in switch_off(study, boss, feature) and study.project.uses(feature)
    switch_off(study, boss, feature, confirmed="")
    study.sweep()
    assert not study.project.uses(feature) and not study.held()
    assert all(waiting in study.page(boss, name) for name in ("studies", "switches"))
    assert "on hold" not in switch_off(study, boss, None)
    study.sweep()
    assert study.held()


def test_a_study_with_nothing_unfinished_is_switched_off_at_once(study, boss):
    assert "Settings saved" in study.post(boss, "switches").text


def test_written_cases_are_still_checked_and_the_writing_is_paused(study, boss):
    case, writing = synthesis.written(study), synthesis.order(study, Group(2))
    operations.start(operation=writing, by=study.operator)
    asked = switch_off(study, boss, "synthesis")
    assert all(text in asked for text in ("check: 1.", "yet to write: 2.", "are paused"))
    switch_off(study, boss, "synthesis", confirmed="")
    writing.refresh_from_db()
    assert (writing.state, study.project.uses("synthesis")) == ("paused", False)
    expert = study.join("Expert")
    study.sweep()
    (held,) = study.held(expert)
    study.post(expert, "check_case", held, decision="accepted", acuity="non_acute")
    assert study.case(case.key).stage == "drafting"


def test_an_open_calibration_round_is_closed_with_its_work_kept(study, boss):
    first, _second = study.join("First"), study.join("Second")
    calibration.add_answers(study, ["a"])
    round = rounds.open_round(task="grade", size=1, days=3, by=study.operator).round
    calibration.mark(*study.held(first))
    assert "The open round is closed" in switch_off(study, boss, "calibration")
    switch_off(study, boss, "calibration", confirmed="")
    round.refresh_from_db()
    assert round.closed_at and not study.held() and round.exercises.get().markings.count() == 1
