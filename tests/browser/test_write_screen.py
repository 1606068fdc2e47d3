"""The Write screen is completed by keyboard alone, and axe finds nothing on it."""

import pytest
from playwright.sync_api import expect

from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Draft
from tests.browser.steps import (
    LAPTOP,
    MIXED,
    accessible,
    activate,
    arrive,
    check_and_submit,
    is_right_to_left,
    press,
    type_criteria,
)

pytestmark = pytest.mark.thorough

ASKING, EMPATHY = "context_seeking_and_assessment", "empathy_emotional_attunement_and_support"
PASTE = """(box, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def study(committed_study):
    return committed_study


def submitted(*fields):
    return list(Draft.objects.latest("submitted_at").criteria.values_list(*fields))


def boxes(page):
    return page.get_by_label("Criterion", exact=True)


def texts(page):
    return boxes(page).evaluate_all("all => all.map(box => box.value)")


def test_hints_reasons_order_and_undo(study, visit):
    study.add_case(text=MIXED, acuity="emergent")
    page = visit(study.join("Expert"))
    arrive(page, "Before you open this")
    accessible(page)
    activate(page, "Open it")
    type_criteria(page, ("Asks about dose and suggests a review", 6), (MIXED, 4), ("Does not warn", -7))
    expect(page.get_by_text("Last line: An answer that does this loses 7 points.")).to_be_visible()
    boxes(page).first.focus()
    expect(page.get_by_text("This may cover two things.")).to_be_visible()
    assert is_right_to_left(page.locator(".chat").get_by_text(MIXED))
    assert is_right_to_left(boxes(page).nth(1))
    boxes(page).nth(2).focus()
    expect(page.get_by_text("name the act, without “not”")).to_be_visible()
    accessible(page)

    press(page, "Tab", "Tab", "Tab", "Enter", "Tab", *"It matters", "Tab", "Tab", "Tab", "Tab", "Enter")
    assert "Does not warn" not in texts(page)
    press(page, "Control+z")
    boxes(page).nth(1).press("Alt+ArrowUp")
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
    assert submitted("points", "rationale") == [(4, ""), (6, ""), (-7, "It matters")]


def test_a_criterion_takes_three_keys_at_most_and_eight_fit_on_a_screen(study, visit):
    study.add_case()
    page = visit(study.join("Expert"), viewport=LAPTOP)
    arrive(page, "Write a rubric")
    press(page, *"Asks how long")
    expect(page.get_by_label("Aspect of care", exact=True)).to_contain_text("Asking and assessing?")
    press(page, "Enter", "7")
    press(page, *"Asks kindly", "Enter", "e", "0")
    press(page, *"Xyz", "Enter", "3", "e")  # with nothing to suggest, the line waits for its axis
    page.evaluate("() => { performance.now = () => 0 }")  # so that a busy machine does not part the two keys
    press(page, *"Validates grief", "Enter", "1", "0")  # as people type ten
    press(page, *"Checks safety", "Enter", "1", "Enter")
    for word in ("shame", "blame", "judgement"):
        press(page, *f"Adds {word}", "Enter", "4")
    for line in page.locator(".line").all():
        expect(line).to_be_in_viewport(ratio=1)
    expect(page.locator(".chat")).to_be_in_viewport()
    press(page, "Enter", "Enter")
    arrive(page, "Check and submit")
    press(page, "Enter")
    arrive(page, "Hello, Expert")
    assert submitted("text", "points", "axis")[:6] == [
        ("Asks how long", 7, ASKING),
        ("Asks kindly", 10, EMPATHY),
        ("Xyz", 3, EMPATHY),
        ("Validates grief", 10, EMPATHY),
        ("Checks safety", 1, ASKING),
        ("Adds shame", -4, EMPATHY),
    ]


def test_a_zero_that_comes_later_is_not_the_end_of_ten(study, visit):
    study.add_case()
    page = visit(study.join("Expert"))
    arrive(page, "Write a rubric")
    press(page, *"Asks why", "Enter", "1")
    page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 5000 }"
    )
    press(page, *"0.5 mg is named", "Enter", "c", "2")
    check_and_submit(page)
    assert submitted("text", "points") == [("Asks why", 1), ("0.5 mg is named", 2)]


def test_pasted_lines_become_criteria_and_can_be_made_one_again(study, visit):
    study.add_case()
    page = visit(study.join("Expert"))
    arrive(page, "Write a rubric")
    press(page, *"Asks about sleep", *["ArrowLeft"] * len("about sleep"))
    boxes(page).evaluate(PASTE, "the patient\n---\n\u200b\nand family ")
    assert texts(page) == ["Asks the patient", "and family about sleep"]
    press(page, "Control+z")
    boxes(page).select_text()
    boxes(page).evaluate(PASTE, "Covers:\r\n- sleep\r\n- mood\r\n")
    assert texts(page) == ["Covers:", "sleep", "mood"]
    activate(page, "Make them one")
    assert texts(page) == ["Covers:\n- sleep\n- mood"]
    boxes(page).select_text()
    boxes(page).evaluate(
        PASTE, "1. Asks about sleep\n\n2) Asks about 2.5 mg\n•\tValidates fear\n5 mg is too much"
    )
    press(page, "3", "4", "5", "c", "6")
    check_and_submit(page)
    assert submitted("text", "points") == [
        ("Asks about sleep", 3),
        ("Asks about 2.5 mg", 4),
        ("Validates fear", 5),
        ("5 mg is too much", 6),
    ]


def test_an_earlier_line_is_offered_and_taken_only_when_pointed_at(study, visit):
    expert, earlier = study.join("Expert"), study.add_case("earlier")
    study.draft(expert, earlier, ("Gives a crisis line", 9, {"axis": EMPATHY}), ("Gives a crisis label", -2))
    study.add_case()
    page = visit(expert)
    arrive(page, "Write a rubric")
    press(page, *"cris")
    offered = page.get_by_role("listbox").get_by_role("option")
    expect(offered).to_have_text(["Gives a crisis line"])
    accessible(page)
    press(page, "ArrowDown", "Enter", "8", *"Gives a cri")
    expect(offered).to_have_count(0)  # it is in this draft now
    press(page, "Enter", "e", "2")
    check_and_submit(page)
    assert submitted("text", "points", "axis") == [
        ("Gives a crisis line", 8, EMPATHY),
        ("Gives a cri", 2, EMPATHY),
    ]


def test_reviewing(study, visit):
    case = study.add_case(criteria=[("Is calm", 5), ("Names 911", 8), ("Jokes", -3), ("Swears", -1)])
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    page = visit(study.join("Expert"))
    arrive(page, "Review a rubric")
    press(
        page,
        "k",
        "f",
        "End",
        "Backspace",
        "Backspace",
        "9",
        "9",
        "Enter",
        "9",
        "d",
        *"dull, kind of",
        "Enter",
        "3",
    )
    accessible(page)
    check_and_submit(page)
    assert submitted("text", "points", "dropped") == [
        ("Is calm", 5, False),
        ("Names 999", 9, False),
        ("Jokes", -3, True),
        ("Swears", -3, False),
    ]


def test_a_line_with_no_suggested_aspect_says_what_it_waits_for(study, visit):
    study.add_case()
    page = visit(study.join("Expert"))
    arrive(page, "Write a rubric")
    prompt = page.get_by_text("Choose an aspect of care to finish this line.").locator("visible=true")
    press(page, *"Names possible mania", "Enter")
    expect(prompt).to_have_count(0)
    press(page, "7")
    expect(prompt).to_have_count(1)
    press(page, "c")
    expect(prompt).to_have_count(0)
    check_and_submit(page)
    assert submitted("text", "points") == [("Names possible mania", 7)]
