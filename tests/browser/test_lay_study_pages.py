import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, activate, arrive, check_and_submit, press, proposal, saved

pytestmark = pytest.mark.thorough


def test_a_lay_study_from_its_start_to_its_report(committed_study, visit):
    study = committed_study
    study.configure(features=["lay"])
    study.add_run(1, name="chatty", criteria=(("Asks about caffeine", 6), ("Suggests sleeping pills", -4)))
    lay, third = study.join("Lay", "contributor"), study.join("Third", "adjudicator")
    auditor = visit(study.join("Auditor", "auditor"), "lay_start")
    auditor.get_by_label("Name").fill("Users")
    auditor.get_by_label("chatty").check()
    auditor.get_by_role("button", name="Start the study").click()
    arrive(auditor, "Lay studies")

    page = visit(lay)
    arrive(page, "Describe a good answer")
    for text, points in (("Asks about my caffeine", 3), ("Sounds warm", 5), ("Offers a tablet", 4)):
        activate(page, "Add something it should do")
        page.keyboard.type(text)
        press(page, "Enter", str(points))
    accessible(page)
    check_and_submit(page)
    arrive(page, "Rate an answer")
    accessible(page)
    press(page, "4", "5", "2", "Enter")
    expect(page.get_by_text("Your rating is in.")).to_be_visible()

    page = visit(third)
    arrive(page, "Compare a lay rubric")
    expect(page.locator("#answers").get_by_role("checkbox")).to_have_count(1)  # the one suggestion
    press(page, "y", "s", "n", "ArrowDown", "Tab", "Tab", "c", "Tab", "Space")
    expect(proposal(page, "Offers a tablet").get_by_label("Suggests sleeping pills")).to_be_checked()
    saved(page)
    page.reload()
    expect(page.locator("#answers").get_by_role("checkbox", checked=True)).to_have_count(2)
    accessible(page)
    activate(page, "Submit")
    expect(page.get_by_text("Your comparison is in.")).to_be_visible()

    auditor.get_by_role("link", name="Read the report").click()
    expect(auditor.locator(".conclusion")).to_contain_text("42.5% of the points are for")
    expect(auditor.get_by_role("row", name="chatty")).to_contain_text(
        "4.00 5.00 2.00 100.0%", use_inner_text=True
    )
    accessible(auditor)
