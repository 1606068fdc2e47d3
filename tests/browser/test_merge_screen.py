"""The Merge and Confirm screens are completed by keyboard alone, and axe finds nothing on them."""

import pytest
from playwright.sync_api import expect

from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Proposal
from reviewer.work import jobs
from tests.browser.steps import (
    LAPTOP,
    MIXED,
    PHONE,
    accessible,
    activate,
    arrive,
    check_and_submit,
    is_right_to_left,
    press,
    proposal,
    saved,
)
from tests.study import row
from tests.web.rubrics.reviews import OLD, review

pytestmark = pytest.mark.thorough


@pytest.fixture
def study(committed_study):
    return committed_study


@pytest.fixture
def merging(study, visit):
    """The adjudicator's page, for two drafts."""

    def merging(one, other, **options):
        (first, second, third), case = study.trio(), study.add_case(text=MIXED)
        study.draft(first, case, *one)
        study.draft(second, case, *other)
        jobs.run_if_free(jobs.claimable().get().id)
        page = visit(third, **options)
        arrive(page, "Merge two drafts")
        return page

    return merging


def go_to(page, text):
    press(page, "Escape", *"k" * 12)
    for _ in range(12):
        if page.evaluate("document.activeElement.ariaLabel") == text:
            return
        press(page, "j")
    raise AssertionError(text)


def test_merging_by_keyboard(merging):
    page = merging(
        [("Asks about sleep", 6), ("Recommends aspirin", 4), ("Is warm and brief", 3), (MIXED, 2)],
        [("Enquires about sleep", 8), ("Recommends taking aspirin", -5), ("Lectures", 2)],
    )
    expect(page.get_by_role("button", name="Opposite?")).to_have_count(1)
    assert is_right_to_left(proposal(page, MIXED).locator(".source > p"))
    accessible(page)

    go_to(page, "Enquires about sleep")
    press(page, "y", "u", "z", "w", "7", "a")
    go_to(page, "Recommends aspirin")
    press(page, "y")
    accessible(page)
    press(page, "2", "n")
    go_to(page, "Recommends taking aspirin")
    press(page, "a")
    go_to(page, "Is warm and brief")
    press(page, "s", "Control+a", *"Is brief", "Enter", "Enter", "a")
    go_to(page, "Is warm and brief")
    press(page, "e", "Control+a", *"Is warm", "Enter", "Enter", "a")
    go_to(page, "Lectures")
    press(page, "e", "Control+a", *"Scolds", "Enter", "Tab", "Enter", *"Unclear")
    go_to(page, MIXED)
    press(page, "m")
    accessible(page)
    press(page, "Escape", "n")
    activate(page, "Add a criterion that both missed")
    press(page, *"Names a helpline", "Enter", "9", *["Tab"] * 12, "ArrowDown")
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


def test_pairing_by_click_and_by_drag_with_the_result_in_view(merging):
    page = merging(
        [("Is calm", 5), ("Asks about sleep", 6), ("Names 999", 9), ("Offers hope", 2), ("Jokes", -2)],
        [
            ("is calm.", 5),
            ("Asks how they sleep", 6),
            ("Gives a number", 9),
            ("Is upbeat", 2),
            ("Swears", -4),
        ],
        viewport=LAPTOP,
    )
    expect(page.locator(".proposal")).to_have_count(9)
    assert page.locator(".working").evaluate("pane => pane.scrollHeight <= pane.clientHeight")
    expect(page.locator("#left")).to_have_text("Still to decide: 9")  # a pair still needs a view
    page.locator(".band", has_text="Asks about sleep").get_by_role("button", name="Same? Pair").click()
    proposal(page, "Gives a number").locator(".source").drag_to(proposal(page, "Names 999"))
    proposal(page, "Offers hope").get_by_role("button", name="Pair…").click()
    page.get_by_role("dialog").get_by_role("button", name="Is upbeat").click()
    expect(page.locator(".proposal")).to_have_count(6)
    for one in page.locator(".proposal").all():
        one.get_by_role("button", name="Agree").click()
    press(page, "ArrowDown", "ArrowRight")  # which must not change the view that was just clicked
    proposal(page, "Jokes").click(position={"x": 4, "y": 4})
    proposal(page, "Jokes").dispatch_event("keydown", {"key": "End", "code": "Numpad1"})  # Num Lock is off
    expect(proposal(page, "Jokes").locator("[data-set=importance][aria-pressed=true]")).to_have_text("2")
    result = page.locator("#result")
    expect(result).to_contain_text("4 kept, 2 to confirm, 0 dropped. Questions for A: 1, for B: 1.")
    expect(result.get_by_role("listitem").last).to_be_in_viewport()
    page.set_viewport_size(PHONE)
    page.reload()
    expect(result.get_by_text("4 kept, 2 to confirm")).to_be_in_viewport()
    check_and_submit(page)
    assert sorted(len(p.sources) for p in Proposal.objects.filter(stance="agree")) == [1, 1, 2, 2, 2, 2]


def test_regrouping_loses_no_decision(merging):
    page = merging([("Asks", 6), ("Gives aspirin", 4), ("Is calm", 2)], [("Enquires", 6), ("Aspirin", -5)])

    def pair(text, partner, *keys):
        go_to(page, text)
        press(page, "m")
        page.locator("#match").get_by_role("button").filter(has=page.get_by_text(partner, exact=True)).click()
        press(page, *keys)

    def pressed(text):
        return proposal(page, text).locator("[aria-pressed=true]").all_text_contents()

    go_to(page, "Enquires")
    press(page, "e", "Control+a", *"Finds out", "Enter", "Enter", "9", "o", *"Unsafe", "Enter")
    proposal(page, "Asks").get_by_role("button", name="Agree").click()
    pair("Asks", "Enquires")
    assert pressed("Finds out") == ["9"]  # the two views differed, so there is none
    expect(proposal(page, "Finds out").get_by_label("Why do you oppose it?")).to_have_value("Unsafe")
    press(page, "u")
    assert (pressed("Finds out"), pressed("Enquires")) == (["9"], ["6"])
    press(page, "z")

    pair("Gives aspirin", "Aspirin", "2")
    go_to(page, "Is calm")
    pair("Is calm", "Gives aspirin", "3", "a")
    go_to(page, "Aspirin")
    press(page, "a")
    expect(proposal(page, "Aspirin")).to_contain_text("You cannot agree with both sides")


def test_a_key_decides_neither_a_clicked_row_again_nor_one_out_of_sight(merging):
    page = merging(
        [(f"Line {n}. " + "Long words. " * 40, 5) for n in range(8)], [("Other", 1)], viewport=LAPTOP
    )
    views = page.locator("[data-set=stance][aria-pressed=true]")
    page.get_by_role("button", name="Agree").first.click()
    press(page, "n")
    expect(views).to_have_text(["Agree", "No view"])
    page.locator("#add").scroll_into_view_if_needed()
    press(page, "a")
    expect(page.locator(".proposal.current")).to_be_in_viewport()
    expect(views).to_have_count(2)


def test_a_reviewers_fix_waits_for_a_decision_and_is_shown_to_the_other(study, visit):
    (first, second, third), case = study.trio(), study.add_case(criteria=OLD)
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    review(study, first, case, {"Names 911": {"verdict": "fix", "text": "Names 999"}})
    review(study, second, case)
    page = visit(third)
    arrive(page, "Merge two drafts")
    press(page, "a", "a")
    fixed = page.locator(".proposal", has_text="999")
    expect(fixed).to_be_focused()
    expect(fixed).to_contain_text("Choose the wording.")
    expect(fixed.locator("ins")).to_have_text("999")
    accessible(page)
    fixed.locator(".source", has_text="999").get_by_role("button", name="Use this wording").click()
    press(page, "a", "a", "a")
    check_and_submit(page)
    page = visit(second)
    arrive(page, "Confirm criteria")
    expect(page.locator("del")).to_contain_text("911")
    accessible(page)
    press(page, "a", "Enter")
    arrive(page, "Hello, Second")
    assert ("Names 999", 8) in study.rubric(case)


@pytest.mark.parametrize("is_busy", [False, True])
def test_confirming(study, visit, is_busy):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, ("Asks", 6), ("Is warm", 3), ("Jokes", -2))
    study.draft(second, case, ("Asks", 6))
    study.merge(third, case, row("Asks", 6), row("Is warm", 3), row("Jokes", -2))
    page = visit(second)
    arrive(page, "Confirm criteria")
    if is_busy:  # A busy browser hands over keys before it runs a timer that is due.
        page.evaluate("() => { window.setTimeout = () => 0; }")
    page.get_by_label("Oppose").first.click()
    press(page, "ArrowDown", "n", "a", "Enter")  # after the click the keys go on, and stop at the end
    arrive(page, "Hello, Second")
    assert study.rubric(case) == [("Asks", 6), ("Jokes", -2)]


def test_the_button_that_changes_a_sign_says_which_way(merging):
    page = merging([("Asks about sleep", 6)], [("Is warm", 3), ("Lectures", -2)])
    for text, offered, other in (
        ("Asks about sleep", "penalty", "credit"),
        ("Lectures", "credit", "penalty"),
    ):
        one = proposal(page, text)
        one.get_by_role("button", name="Edit").click()
        expect(one.get_by_role("button", name=f"Make it a {offered}", exact=True)).to_be_visible()
        expect(one.get_by_role("button", name=f"Make it a {other}")).to_have_count(0)
    page.get_by_role("button", name="Add a criterion that both missed").click()
    press(page, *"Swears", "Enter")
    added = proposal(page, "Swears")
    added.get_by_role("button", name="Make it a penalty").click()
    expect(added.get_by_text("Should not do")).to_be_visible()
    expect(added.get_by_role("button", name="Make it a credit", exact=True)).to_be_visible()
