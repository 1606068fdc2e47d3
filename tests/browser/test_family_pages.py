import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, arrive, press
from tests.web.studies.examples.families import answer, load

pytestmark = pytest.mark.thorough


def test_a_variant_is_made_and_a_pair_of_answers_is_compared(committed_study, visit):
    study = committed_study
    study.configure(features=["families"])
    load(study, {"c": ["v"]})
    run, expert = answer(study, {"c": True, "v": False}), study.join("Expert")
    lead = visit(study.join("Lead", "manager", "auditor"), "family_report", run)
    lead.get_by_role("button", name="Send them to clinicians").click()
    expect(lead.get_by_text("Waiting: 1.")).to_be_visible()
    page = visit(expert)
    arrive(page, "Compare two answers")
    accessible(page)
    press(page, "4", "Enter")
    expect(page.get_by_text("Your comparison is in.")).to_be_visible()
    lead.reload()
    lead.get_by_role("link", name="c", exact=True).click()
    expect(lead.get_by_text("It is much the same, and should have changed")).to_be_visible()

    lead.goto(lead.url.partition("/p/")[0] + study.url("case", study.case()))
    lead.get_by_role("link", name="Make a variant").click()
    lead.get_by_role("button", name="Once or recurring").click()
    lead.get_by_label("User").first.fill("I can never sleep (c).")
    lead.get_by_role("button", name="Show the difference").click()
    expect(lead.locator(".marked ins")).to_contain_text("can never")
    accessible(lead)
    lead.get_by_role("button", name="Send it to the experts").click()
    arrive(lead, "The family of c")
