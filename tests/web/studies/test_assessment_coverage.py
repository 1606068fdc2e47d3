"""How many of the entry assessment's answers a newcomer must grade, and where that count is shown."""

import pytest

from reviewer.studies.onboarding import newcomer_actions
from reviewer.studies.onboarding.progress import programme_of
from reviewer.work.assignments import clinician_actions
from tests.web.studies.examples.onboarding import reference
from tests.web.studies.test_onboarding import assess, newcomer, scores, sit, step


@pytest.fixture
def items(study):
    study.configure(features=["onboarding"])
    return [reference(study, key) for key in "abc"]


def decline(member, times):
    for _ in range(times):
        clinician_actions.decline(
            assignment=newcomer_actions.take_next(by=member), reason="expertise", by=member
        )


def test_by_default_most_answers_must_be_graded_and_every_score_says_how_many_were(study, items):
    boss = study.join("Boss", "manager")
    study.post(boss, "edit_programme", items=[one.id for one in items], pass_mark=80, attempts=2)
    assert programme_of(study.project).number == 1
    choosy, willing = newcomer(study, "Choosy"), newcomer(study, "Willing")
    assert "at least 2 of the 3" in study.page(choosy, "first_visit")
    decline(choosy, 2)
    sit(choosy, {})
    assert (step(choosy), scores(choosy)) == ("too_few", [])
    decline(willing, 1)
    sit(willing, {}, {})
    passed = "100% (8 of 8 grades matched). Answers graded: 2 of 3."
    assert passed in study.page(willing, "first_visit")
    page = study.page(boss, "onboarding")
    assert passed in page and "Answers graded: 1 of 3, and 2 are needed." in page
    assert "can decline half" not in page


def test_a_lower_number_that_was_saved_holds_and_the_manager_is_warned_of_it(study, items):
    assess(study, *items, fewest_items=1)
    member = newcomer(study)
    decline(member, 2)
    sit(member, {})
    page = study.page(study.join("Boss", "manager"), "onboarding")
    assert "100% (4 of 4 grades matched). Answers graded: 1 of 3." in page and "can decline half" in page
