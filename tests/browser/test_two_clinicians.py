"""From an empty installation to an edition by two people, and then a third's review of it."""

import re

import pytest
from playwright.sync_api import expect

from tests import migrated
from tests.browser.steps import accessible, arrive, check_and_submit, press, proposal, type_criteria
from tests.browser.test_whole_loop import invite, make_project, start_next
from tests.servers import eventually

pytestmark = pytest.mark.thorough

LABEL = "Two clinicians, no third-party adjudication"
SAFETY = "Asks directly about thoughts of suicide"
WRITTEN = {
    "Lead": [(SAFETY, 9), ("Suggests keeping a sleep diary", 4), ("Promises a cure", -5), ("Is brief", 2)],
    "Second": [
        (SAFETY, 9),
        ("Suggests a sleep diary for a week", 3),
        ("Recommends pills", -6),
        ("Is warm", 2),
    ],
}


def who_matches(pages):
    for name, page in pages.items():
        page.get_by_role("link", name="Home").click()
        if page.get_by_role("link", name="Next: Match two drafts").count():
            return name
    return None


def test_two_clinicians_agree_a_rubric_and_a_third_completes_it(tmp_path, new_page):
    with migrated.installation(tmp_path, CONSILIUM_SWEEP_SECONDS="1") as site:
        site.serve()
        lead = new_page()
        make_project(site, lead)
        pages = form_a_team_of_two(lead, new_page)
        agree(pages)
        have_it_reviewed(lead, new_page)
    assert "Traceback" not in "".join(log.read_text() for log in tmp_path.glob("*.log"))


def form_a_team_of_two(lead, new_page):
    expect(lead.get_by_text("before anyone drafts")).to_be_visible()
    lead.get_by_role("button", name="Load it").click()
    expect(lead.get_by_text("1 case added, 1 to be drafted.")).to_be_visible()
    second = invite(lead, new_page(), "Second", "Expert:")
    lead.get_by_role("link", name="Home").click()
    accessible(lead)
    lead.get_by_role("link", name="Work with two clinicians…").first.click()
    arrive(lead, "Two clinicians or three")
    accessible(lead)
    lead.get_by_role("button", name="Use two clinicians").click()
    expect(lead.get_by_text("Two clinicians now agree each rubric.")).to_be_visible()
    return {"Lead": lead, "Second": second}


def agree(pages):
    for name, page in pages.items():
        start_next(page, "Write a rubric")
        type_criteria(page, *WRITTEN[name])
        check_and_submit(page)
    name = eventually(lambda: who_matches(pages))
    (other,) = pages.keys() - {name}
    matcher, colleague = pages[name], pages[other]
    (_, diary, harm, vague), own_diary = (text for text, _ in WRITTEN[other]), WRITTEN[name][1][0]

    start_next(matcher, "Match two drafts")
    accessible(matcher)
    expect(matcher.get_by_role("button", name="No view")).to_have_count(0)
    proposal(matcher, diary).press("m")
    matcher.locator("#match .choices button", has_text=own_diary).click()
    press(matcher, "5", "a")
    proposal(matcher, harm).press("a")
    proposal(matcher, vague).press("o")
    matcher.keyboard.type("Too vague to check")
    expect(proposal(matcher, vague)).to_contain_text("Dropped: you do not agree with it.")
    expect(matcher.locator("#result")).to_contain_text("Questions for your colleague: 3.")
    check_and_submit(matcher)

    start_next(colleague, "Confirm criteria")
    accessible(colleague)
    expect(colleague.locator(".question")).to_have_count(3)
    press(colleague, "a", "a", "a", "Enter")
    expect(colleague.get_by_text("Your views are in.")).to_be_visible()


def have_it_reviewed(lead, new_page):
    lead.get_by_role("link", name="Editions").click()
    lead.get_by_role("button", name="Freeze").click()
    lead.get_by_role("link", name="Edition 1").click()
    expect(lead.get_by_role("row", name=f"Rubrics labelled “{LABEL}”")).to_contain_text("1")
    third = invite(lead, new_page(), "Third", "Adjudicator:")
    lead.get_by_role("link", name="Cases", exact=True).click()
    lead.get_by_role("link", name=re.compile("^c$|I cannot sleep")).first.click()
    expect(lead.locator(".tags").first).to_contain_text(LABEL)
    accessible(lead)
    lead.get_by_role("button", name="Ask for a third opinion").click()

    start_next(third, "Give a third opinion")
    accessible(third)
    proposal(third, SAFETY).focus()
    press(third, *"aaaaa")
    check_and_submit(third)
    lead.reload()
    expect(lead.get_by_role("heading", name="Rubric, version 2")).to_be_visible()
    expect(lead.locator(".tags").first).not_to_contain_text(LABEL)
