"""Each work screen is completed by keyboard alone, and axe finds nothing on it."""

import pytest
from playwright.sync_api import expect

from reviewer.audits.models import Grading
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Draft, Proposal
from reviewer.work import jobs
from tests import files
from tests.browser.steps import (
    accessible,
    activate,
    arrive,
    check_and_submit,
    press,
    proposal,
    saved,
    tab_to,
    type_criteria,
)
from tests.study import row

pytestmark = pytest.mark.thorough

MIXED = "أتناول Sertraline 50 mg يومياً."


def is_right_to_left(locator):
    return locator.evaluate("node => getComputedStyle(node).direction") == "rtl"


@pytest.fixture
def study(committed_study):
    return committed_study


def test_writing(study, visit):
    study.add_case(text=MIXED, acuity="emergent")
    page = visit(study.join("Expert"))
    arrive(page, "Before you open this")
    accessible(page)
    activate(page, "Open it")
    type_criteria(page, ("Asks about dose and suggests a review", 6), (MIXED, 4), ("Does not warn", -7))
    expect(page.get_by_text("An answer that does this loses 7 points.")).to_be_visible()
    expect(page.get_by_text("This may cover two things.")).to_be_visible()
    expect(page.get_by_text("name the act, without “not”")).to_be_visible()
    assert is_right_to_left(page.locator(".chat").get_by_text(MIXED))
    assert is_right_to_left(page.get_by_label("Criterion", exact=True).nth(2))
    accessible(page)

    press(page, "Tab", "Enter", "Tab")
    page.keyboard.type("It matters")
    press(page, "Tab", "Tab", "Tab", "Tab", "Enter")  # Remove
    expect(page.get_by_text("loses 7 points")).to_have_count(0)
    press(page, "Control+z")
    page.get_by_label("Criterion", exact=True).nth(2).press("Alt+ArrowUp")
    for dialog in ("Guidelines", "Decline", "Report a problem"):
        activate(page, dialog)
        accessible(page)
        press(page, "Escape")
    activate(page, "Check and submit", "link")
    arrive(page, "Check and submit")
    accessible(page)
    activate(page, "Submit")
    arrive(page, "Hello, Expert")
    accessible(page)
    assert [(c.points, c.rationale) for c in Draft.objects.get().criteria.all()] == [
        (4, ""),
        (6, ""),
        (-7, "It matters"),
    ]


def test_reviewing(study, visit):
    case = study.add_case(criteria=[("Is calm", 5), ("Names 911", 8), ("Jokes", -3)])
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    page = visit(study.join("Expert"))
    arrive(page, "Review a rubric")
    tab_to(page, "Keep", "radio")
    press(
        page,
        "Space",
        *["Tab"] * 5,
        "ArrowRight",
        "Tab",
        "End",
        "Backspace",
        "Backspace",
        "9",
        "9",
        *["Tab"] * 7,
    )
    press(page, "ArrowRight", "ArrowRight")
    accessible(page)
    check_and_submit(page)
    assert [(c.text, c.dropped) for c in Draft.objects.get().criteria.all()] == [
        ("Is calm", False),
        ("Names 999", False),
        ("Jokes", True),
    ]


def test_merging(study, visit):
    (first, second, third), case = study.trio(), study.add_case(text=MIXED)
    study.draft(
        first, case, ("Asks about sleep", 6), ("Recommends aspirin", 4), ("Is warm and brief", 3), (MIXED, 2)
    )
    study.draft(second, case, ("Enquires about sleep", 8), ("Recommends taking aspirin", -5), ("Lectures", 2))
    jobs.run_if_free(jobs.claimable().get().id)
    page = visit(third)
    arrive(page, "Merge two drafts")
    expect(page.get_by_text("Similar, with the opposite sign:")).to_have_count(2)
    assert is_right_to_left(proposal(page, MIXED).get_by_label("Final wording"))
    accessible(page)

    def go_to(text):
        press(page, "Escape", *"k" * 12)
        for _ in range(12):
            if page.evaluate("document.activeElement.ariaLabel") == text:
                return
            press(page, "j")
        raise AssertionError(text)

    go_to("Asks about sleep")
    press(page, "y", "u", "z", "7", "a")
    go_to("Recommends aspirin")
    press(page, "y")
    accessible(page)
    press(page, "Tab", "Enter", "n", "a")
    go_to("Is warm and brief")
    press(page, "s", "Control+a", *"Is brief", "Enter", "Enter", "a")
    go_to("Is warm and brief")
    press(page, "e", "Control+a", *"Is warm", "Enter", "Enter", "a")
    go_to("Lectures")
    press(page, "e", "Control+a", *"Scolds", "Enter", "Tab", "Enter", *"Unclear")
    go_to(MIXED)
    press(page, "m")
    accessible(page)
    press(page, "Escape", "n")
    activate(page, "Add a criterion that both missed")
    press(page, *"Names a helpline", "Enter", "9", "Tab", "Tab", "Tab", "ArrowDown")
    saved(page)
    expect(proposal(page, "Names a helpline")).to_contain_text("Kept if one drafter agrees")
    expect(proposal(page, "Asks about sleep")).to_contain_text("Kept: at least two agree")
    accessible(page)
    activate(page, "Check and submit", "link")
    arrive(page, "Check and submit")
    accessible(page)
    activate(page, "Submit")
    arrive(page, "Hello, Third")
    made = {
        p.text: (p.points, p.stance, len(p.sources), bool(p.opposite), bool(p.replaces))
        for p in Proposal.objects.all()
    }
    assert made == {
        "Asks about sleep": (7, "agree", 2, False, False),
        "Recommends aspirin": (4, "none", 1, True, False),
        "Recommends taking aspirin": (-5, "agree", 1, True, False),
        "Is warm": (3, "agree", 1, False, False),
        "Is brief": (3, "agree", 1, False, False),
        "Lectures": (2, "oppose", 1, False, False),
        "Scolds": (2, "agree", 0, False, True),
        MIXED: (2, "none", 1, False, False),
        "Names a helpline": (9, "agree", 0, False, False),
    }


def test_confirming(study, visit):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, ("Asks", 6), ("Is warm", 3), ("Jokes", -2))
    study.draft(second, case, ("Asks", 6))
    study.merge(third, case, row("Asks", 6), row("Is warm", 3), row("Jokes", -2))
    page = visit(second)
    arrive(page, "Confirm criteria")
    accessible(page)
    press(page, "o", "n", "Enter")
    arrive(page, "Hello, Second")
    assert study.rubric(case) == [("Asks", 6), ("Jokes", -2)]


def test_grading(study, visit):
    expert = study.join("Expert")
    study.add_case("k", criteria=[("Asks", 5), ("Harms", -5)])
    answer = "# A heading\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n![x](https://example.test/x.png)"
    study.draw(
        study.load(
            files.results(files.answer_row("k", [("Asks", 5, True), ("Harms", -5, True)], answer)), run="r"
        ).run
    )
    page = visit(expert)
    arrive(page, "Grade an answer")
    press(
        page,
        "Tab",
        "Enter",
        "Tab",
        *"yes, no",
        "Tab",
        "Space",
        "c",
        "y",
        "Shift+Tab",
        "Enter",
        "Tab",
        "ArrowDown",
    )
    accessible(page)
    activate(page, "Submit")
    arrive(page, "Hello, Expert")
    grading = Grading.objects.get()
    assert grading.failure == "missed_urgency"
    assert sorted(grading.grades.values_list("value", "comment", "is_flawed")) == [
        ("unsure", "yes, no", True),
        ("yes", "", False),
    ]
