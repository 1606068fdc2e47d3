"""From the trend to what got worse, and on to the two answers, at both widths."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, activate, arrive
from tests.web.shared_reports import ASKS, DOSE, LINE, add_run, with_never_events

pytestmark = pytest.mark.thorough


def test_an_auditor_goes_from_the_trend_to_the_answers_that_got_worse(committed_study, visit):
    study = committed_study
    with_never_events(study, 12)
    add_run(study, "v1")
    add_run(study, "v2", failing={LINE: range(2, 12), DOSE: {2}})

    page = visit(study.join("Reader", "auditor"), "trend")
    page.get_by_text("Choose what to follow").click()
    page.get_by_label(ASKS).check()
    accessible(page)
    activate(page, "Show these", "button")
    expect(page.get_by_role("heading", name=ASKS)).to_be_visible()
    page.get_by_role("link", name="points from v1 to v2").first.click()
    arrive(page, "From v1 to v2")
    expect(page.locator("#criteria li")).to_contain_text([LINE])
    accessible(page)
    activate(page, "k2", "link")
    arrive(page, "k2")
    expect(page.get_by_text("Changed", exact=True)).to_have_count(4)
    accessible(page)
