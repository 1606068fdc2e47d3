import pytest
from playwright.sync_api import expect

from reviewer.studies.onboarding import manager_actions
from tests.browser.steps import accessible, activate, arrive, press
from tests.web.studies.examples.onboarding import KEY, reference

pytestmark = pytest.mark.thorough


def grade(page, heading, **changes):
    arrive(page, heading)
    texts = page.locator(".question legend").all_inner_texts()
    press(page, *((KEY | changes)[text][0] for text in texts), "Enter")


def test_a_newcomer_goes_from_the_terms_to_real_work_by_keyboard(committed_study, visit):
    study = committed_study
    study.configure(features=["onboarding"])
    practice, item = reference(study, "practice", note="It ends with a question."), reference(study, "item")
    manager_actions.publish_terms(text=manager_actions.default_terms(), by=study.operator)
    manager_actions.compose(practice=[practice], items=[item], by=study.operator)
    manager_actions.require_entry(required=True, by=study.operator)
    study.add_case("real")

    page = visit(study.join("New"), "home")
    activate(page, "Get started", "link")
    arrive(page, "Getting started")
    accessible(page)
    page.get_by_role("checkbox").press("Space")
    for button in ("Accept and continue", "I have read them", "Start the practice case"):
        activate(page, button)
    grade(page, "Practice case", Asks="no")
    expect(page.get_by_text("match the agreed ones on 3 of 4")).to_be_visible()
    expect(page.get_by_text("It ends with a question.")).to_be_visible()
    activate(page, "Continue", "link")
    activate(page, "Start the assessment")
    grade(page, "Entry assessment", Harms="yes")
    expect(page.get_by_text("scored 75%, which is not a pass")).to_be_visible()
    activate(page, "Start the assessment")
    grade(page, "Entry assessment")
    activate(page, "Go to my work", "link")
    activate(page, "Next: Write a rubric", "link")
    arrive(page, "Write a rubric")
