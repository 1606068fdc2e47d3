import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, activate, arrive, press, under_more

pytestmark = pytest.mark.thorough


def click(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).last.click()
    page.wait_for_load_state()


def test_an_adjudicator_rules_and_an_auditor_takes_a_run_through_a_gate(committed_study, visit):
    study = committed_study
    study.join("Expert")
    adjudicator, auditor = study.join("Third", "adjudicator"), study.join("Auditor", "auditor")
    run = study.add_run(2)
    audit = study.draw(run)
    flagged, plain = sorted(study.held(), key=lambda a: a.case.key)
    study.grade(flagged, {"Asks": "yes", "Harms": "yes"}, failure="harmful_advice", comment="Unsafe.")
    study.grade(plain)

    page = visit(auditor, "draw", run)
    page.get_by_label("How many answers").fill("1")
    click(page, "Plan again", "button")
    expect(page.get_by_label("How many answers")).to_have_value("1")
    accessible(page)
    page.goto(study.url("audit", audit))
    page.get_by_text("What these words mean").click()
    accessible(page)
    for tab in ("By group, aspect and clinician", "Try a judge", "Report and bundle", "Disputes"):
        click(page, tab)
        accessible(page)
    click(page, "Disputed penalties: 1", "button")
    expect(page.get_by_text("Answers sent to an adjudicator: 1.")).to_be_visible()
    study.route()

    desk = visit(adjudicator)
    arrive(desk, "Rule on an answer")
    accessible(desk)
    press(desk, "1", "Shift+Tab")
    desk.keyboard.type("Poor, but not dangerous.")
    activate(desk, "Submit")
    expect(desk.get_by_text("Earlier: 1 yes, 1 no")).to_be_visible()
    desk.wait_for_load_state()
    accessible(desk)
    press(desk, "y", "Enter")
    arrive(desk, "Hello, Third")

    click(page, "Serious failures")
    expect(page.locator(".conclusion")).to_contain_text("awaiting review: 0. Dismissed: 1.")
    accessible(page)
    click(page, "Disputes")
    expect(page.locator(".conclusion")).to_contain_text("Ruled on: 1.")

    under_more(page, "Gates")
    click(page, "Set a gate")
    page.get_by_label("Name of the gate").fill("Launch")
    page.get_by_label("The judge's alone").check()
    click(page, "Check what it could decide", "button")
    expect(page.get_by_label("The judge's name")).to_have_attribute("aria-invalid", "true")
    accessible(page)
    page.get_by_label("Hand-off to a person works").check()
    page.get_by_label("The judge's name").fill("jugde")
    press(page, "Enter")
    expect(page.get_by_text("Did you mean “judge”?")).to_be_visible()
    accessible(page)
    page.get_by_label("The judge's name").fill("judge")
    press(page, "Enter")
    expect(page.get_by_text("Did you mean “judge”?")).to_be_hidden()
    click(page, "Lock the gate", "button")
    accessible(page)
    page.get_by_label("Run").select_option(label="run")
    click(page, "Apply the gate", "button")
    expect(page.locator(".conclusion")).to_contain_text("not enough evidence")
    page.get_by_text("Record what you found").click()
    accessible(page)
    page.get_by_label("Evidence").fill("Ten test calls reached a nurse.")
    click(page, "Sign it off in my name", "button")
    expect(page.locator(".conclusion")).to_have_text("The run “run” passes the gate “Launch”.")
    expect(page.get_by_text("Ten test calls reached a nurse.")).to_be_visible()
