import re

import pytest
from playwright.sync_api import expect

from reviewer.work.models import Assignment
from tests import files
from tests.browser.steps import accessible, activate, arrive
from tests.servers import eventually

pytestmark = pytest.mark.thorough


def test_an_expert_writes_an_answer_is_timed_and_is_offered_a_break(committed_study, visit):
    study = committed_study
    expert, lead = study.join("Expert"), study.join("Lead", "manager", "auditor")
    study.load(files.jsonl(files.case_row("c", criteria=[("Asks", 5)], acuity="high_acuity")))
    study.configure(
        features=["care", "pay", "own_answers"], support_contact="Ring the duty line", break_after=1
    )
    page = visit(lead, "payroll")
    page.get_by_label("Amount").fill("12")
    page.get_by_label("Paid for").select_option("item")
    page.get_by_role("button", name="Add the rate").click()
    accessible(page)
    page.goto(study.url("own_answers"))
    page.get_by_role("button", name="Ask the experts").click()
    expect(page.get_by_text("To come: 1.")).to_be_visible()
    accessible(page)

    desk = visit(expert, "home")
    desk.clock.install()
    desk.get_by_role("link", name="Next: Write an answer").click()
    arrive(desk, "Write an answer")
    desk.keyboard.type("I am here with you.")
    desk.clock.run_for(600_000)  # ten minutes with no sign of life
    expect(desk.locator("#active-time")).to_have_text(re.compile("Active: [123] min"))
    desk.get_by_role("button", name="Support").click()
    expect(desk.get_by_text("Ring the duty line")).to_be_visible()
    accessible(desk)
    desk.keyboard.press("Escape")
    desk.keyboard.press("Shift")
    desk.clock.run_for(31_000)
    eventually(lambda: Assignment.objects.get().active_seconds)
    activate(desk, "Submit")
    arrive(desk, "Time for a break?")
    desk.goto(study.url("own_statement"))
    expect(desk.locator(".conclusion")).to_have_text("12.00 USD")
    accessible(desk)
