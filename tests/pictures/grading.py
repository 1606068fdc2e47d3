"""Grading the example's second release on the screen, as a careful reader would."""

import csv
import re
import tomllib

from playwright.sync_api import expect

from tests.browser.steps import arrive, press
from tests.servers import ROOT

EXAMPLES = ROOT / "reviewer" / "static" / "examples"


def rows_of(release):
    with (EXAMPLES / f"example-{release}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def careful_grades():
    """By criterion, for each answer. An answer is known by its case's own criterion, which is its first."""
    grades = tomllib.loads((ROOT / "fixtures" / "demo" / "walk.toml").read_text(encoding="utf-8"))["grades"]
    rows, found = rows_of("v2"), {}
    for n, row in enumerate(rows):
        if own := grades.get(row["case_id"]):
            criteria = [later["criterion"] for later in rows[n : n + len(own)]]
            found[row["criterion"]] = dict(zip(criteria, own, strict=True))
    return found


def keys_for_this_answer(page):
    arrive(page, "Grade an answer")
    asked = page.locator(".question legend").all_inner_texts()
    (grades,) = (grades for own, grades in careful_grades().items() if own in asked)
    return [grades[criterion][0] for criterion in asked]


def grade(page, answers):
    for left in range(answers, 0, -1):
        expect(
            page.get_by_text(re.compile(rf"^{left} answers to go" if left > 1 else "your last answer"))
        ).to_be_visible()
        keys = keys_for_this_answer(page)
        with page.expect_navigation():
            press(page, *keys, "Enter")
