import pytest
from playwright.sync_api import expect

from reviewer.projects.models import Case, CaseVersion
from reviewer.runs.models import WaitingAnswer
from reviewer.work.models import Exposure
from tests import logs
from tests.browser import inbox_steps
from tests.browser.steps import accessible, activate, press
from tests.web.inbox.logged import change, chat, load, session

pytestmark = pytest.mark.thorough


def test_a_clinician_takes_200_sessions_to_30_labelled_cases_and_may_still_draft(committed_study, visit):
    page = visit(committed_study.join("Lead", "manager", "expert"), "home")
    assert inbox_steps.thirty_cases(page, logs.as_csv()) <= 19
    assert sorted(Case.objects.values_list("acuity", "persona", "language")) == [
        *[("emergent", "adult", "en")] * 10,
        *[("non_acute", "adult", "en")] * 20,
    ]
    conversations = list(CaseVersion.objects.values_list("messages", flat=True))
    assert {said[-1]["content"] for said in conversations} <= {one[2] for one in logs.ORDINARY + logs.RISKY}
    left = str([conversations, list(WaitingAnswer.objects.values_list("text"))])
    assert [detail for one in logs.sessions() for detail in one.details if detail in left] == []
    assert (WaitingAnswer.objects.count(), Exposure.objects.count()) == (30, 0)


def test_redacting_by_keyboard_keeps_the_place_and_what_was_chosen_elsewhere(committed_study, visit):
    load(
        committed_study, chat("a", "I'm Maria, and Bubbles left", "Oh", "Why?", "Hm"), chat("b", "Hello Omar")
    )
    lead = committed_study.join("Lead", "manager")
    change(lead, "a", "b")
    page = visit(lead, "inbox")
    page.get_by_role("link", name="Shortlisted (2)").click()
    accessible(page)
    inbox_steps.open_shortlist(page)
    page.locator("#session-2").get_by_label("Urgency").select_option("emergent")
    activate(page, "Replace Maria")
    expect(page.get_by_role("button", name="Replaced. Keep Maria [name]")).to_be_focused()
    press(page, "Enter")
    expect(page.get_by_role("button", name="Kept. Replace Maria")).to_be_focused()
    names = page.locator("#session-1").get_by_label("Also replace")
    names.fill("bubbles")
    press(page, "Enter")
    expect(page.get_by_role("button", name="Replaced. Keep Bubbles")).to_be_visible()
    accessible(page)

    page.context.set_offline(True)
    page.get_by_role("button", name="Replace the marked detail").click()
    expect(page.get_by_role("alert")).to_contain_text("That was not saved")
    page.context.set_offline(False)
    press(page, "Enter")
    expect(page.get_by_role("button", name="Preview")).to_be_focused()
    press(page, "Enter")
    expect(page.get_by_text("I'm Maria, and [name 2] left", exact=True)).to_be_visible()
    accessible(page)
    assert (session("b").labels, Case.objects.count()) == ({"acuity": "emergent"}, 0)
