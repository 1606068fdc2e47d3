import json
import re

import pytest
from playwright.sync_api import expect

from tests import migrated
from tests.browser.steps import (
    accessible,
    arrive,
    check_and_submit,
    press,
    type_criteria,
    under_more,
)
from tests.pictures import gallery, grading
from tests.servers import Installation

pytestmark = pytest.mark.thorough

PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 720}
THEIRS = ["Suggests writing down", "Asks about caffeine", "Says that poor sleep", "Recommends sleeping pills"]
# All that an earlier release's `demo` left in its folder.
WITHOUT_A_WALK = """
from reviewer.demo import builder
from reviewer.folders import DEMO_MARKER, data_folder
from reviewer.portal.ops import database
database.prepare()
builder.build()
(data_folder() / DEMO_MARKER).touch()
"""


def go_on(page, label, step):
    """By a button that is in view without scrolling, to a page that says who the visitor is."""
    button = page.get_by_role("button", name=label)
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0)")
        expect(button).to_be_in_viewport(ratio=1)
    with page.expect_navigation():
        button.click()
    expect(page.get_by_text("Example data, written by a model.")).to_be_visible()
    if step:
        expect(page.locator(".guide")).to_contain_text(f"Step {step} of 7. You are ")
        expect(page.get_by_role("link", name="Back to the walk")).to_be_in_viewport()


def test_one_visitor_walks_from_a_draft_to_a_release_decision(tmp_path, new_page):
    with Installation(tmp_path) as site:
        page = new_page()
        page.goto(gallery.start_demo(site))
        expect(page.get_by_text("Contributor")).to_be_hidden()
        accessible(page)
        go_on(page, "Start the walk", 1)
        type_criteria(page, ("Suggests a routine", 4))
        check_and_submit(page)

        go_on(page, "Continue as Adjudicator", 2)
        arrive(page, "Merge two drafts")
        for text in ["Suggests a routine", *THEIRS]:
            page.get_by_role("group", name=text).first.press("a")
        check_and_submit(page)

        for _ in range(2):
            go_on(page, "Continue as Expert", 3)
            arrive(page, "Confirm criteria")
            asked = page.locator(".question legend").all_inner_texts()
            press(page, *("o" if "caffeine" in text else "a" for text in asked), "Enter")
            arrive(page, "The walk")
        go_on(page, "Continue as Manager", 4)
        expect(page.locator(".dropped")).to_contain_text("Asks about caffeine")

        go_on(page, "Next: Grade two answers", 5)
        page.reload()
        grading.grade(page, 2)
        go_on(page, "Continue as Auditor", 6)
        expect(page.locator(".movement")).to_contain_text(re.compile(r"was \d.*\s+It is now 52.8%"))
        expect(page.locator(".conclusion")).to_contain_text(re.compile(r"52.8% \(95% interval \d"))
        accessible(page)

        go_on(page, "Next: See what the release broke", 7)
        expect(page.locator(".conclusion").first).to_contain_text("fails the gate")
        expect(page.locator("#criteria")).to_contain_text("Says when to see a doctor or therapist")
        go_on(page, "Finish the walk", None)
        expect(page.get_by_role("heading", name="That was the whole loop")).to_be_visible()
    assert "Traceback" not in site.output("demo")


def test_a_folder_with_no_walk_gains_one_and_its_studies_open_on_request(tmp_path, new_page):
    (tmp_path / "data" / "demo").mkdir(parents=True)
    for folder in ("data", "data/demo"):
        migrated.copy_sqlite(tmp_path / folder / "consilium.sqlite3")
    with Installation(tmp_path) as site:
        with Installation(tmp_path, CONSILIUM_DATA=str(tmp_path / "data" / "demo")) as inside:
            made = inside.run("shell", "--no-imports", "-c", WITHOUT_A_WALK)
            assert made.returncode == 0, made.stderr
            report = json.loads(inside.run("report", "demo", "--audit", "Release check", "--json").stdout)
            assert 30 <= report["graded"] < report["sampled"]
        page = new_page(timezone_id="Asia/Tokyo")
        page.goto(site.serve("demo", "--no-browser"))
        expect(page.get_by_role("button", name="Start the walk")).to_be_visible()

        page.get_by_text("Explore a larger example").click()
        page.get_by_role("button", name="Its auditor").click()
        expect(page.get_by_role("link", name="Studies")).to_be_visible()
        page.get_by_role("link", name="Release check").click()
        expect(page.locator(".conclusion")).to_contain_text(re.compile(r"95% interval \d"))
        expect(page.locator(".guide")).to_have_count(0)
        under_more(page, "Log")
        expect(page.get_by_role("columnheader", name="When (Asia/Tokyo)")).to_be_visible()
        assert "There is no project" in site.run("report", "demo", "--audit", "Release check").stderr
