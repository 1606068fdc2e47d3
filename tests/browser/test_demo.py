import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import arrive, check_and_submit, press, type_criteria, under_more
from tests.servers import Installation

pytestmark = pytest.mark.thorough


def test_one_visitor_takes_a_case_from_blank_to_final_and_reads_the_audit(tmp_path, new_page):
    with Installation(tmp_path) as site:
        page = new_page(timezone_id="Asia/Tokyo")
        page.goto(site.serve("demo", "--no-browser"))
        expect(page.get_by_text("Example data, written by a model.")).to_be_visible()
        for expert, criterion in (
            ("Expert 1", ("Asks about caffeine", 5)),
            ("Expert 2", ("Suggests a routine", 4)),
        ):
            page.get_by_role("button", name=f"Continue as {expert}").click()
            type_criteria(page, criterion)
            check_and_submit(page)
        page.get_by_role("button", name="Continue as Adjudicator").click()
        arrive(page, "Merge two drafts")
        press(page, "a", "a")
        check_and_submit(page)
        for expert, key in (("Expert 1", "a"), ("Expert 2", "o")):
            page.get_by_role("button", name=f"Continue as {expert}").click()
            arrive(page, "Confirm criteria")
            press(page, key, "Enter")
        page.get_by_role("button", name="See the result").click()
        expect(page.locator(".dropped")).to_contain_text("Asks about caffeine")

        page.get_by_role("link", name="Switch role").click()
        page.get_by_role("button", name="Auditor").click()
        page.get_by_role("link", name="Release check").click()
        expect(page.locator(".conclusion")).to_contain_text(re.compile(r"95% interval \d"))
        under_more(page, "Log")
        expect(page.get_by_role("columnheader", name="When (Asia/Tokyo)")).to_be_visible()

        assert "There is no project" in site.run("report", "demo", "--audit", "Release check").stderr
        site.environment["CONSILIUM_DATA"] += "/demo"
        report = json.loads(site.run("report", "demo", "--audit", "Release check", "--json").stdout)
        assert 30 <= report["graded"] < report["sampled"]
