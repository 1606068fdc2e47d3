"""The library's pages, and shared criteria on the Write screen."""

import pytest
from playwright.sync_api import expect

from reviewer.rubrics.models import Draft, Objection, SharedCriterion
from tests.browser.steps import accessible, activate, arrive, check_and_submit, press, saved
from tests.library import EMERGENT, stand, write

pytestmark = pytest.mark.thorough


@pytest.fixture
def study(committed_study):
    return committed_study


def test_a_manager_writes_a_standing_criterion_and_sees_what_it_reaches(study, visit):
    study.add_case("calm"), study.add_case("urgent", acuity="emergent")
    write(study, "Asks about sleep", 5)
    page = visit(study.join("Manager", "manager"), "new_shared")
    page.get_by_label("What does the answer do?").fill("Gives a crisis line")
    page.get_by_label("Emergency").check()
    page.get_by_label("Never-event").check()
    page.get_by_role("button", name="See which cases it applies to").click()
    expect(page.get_by_text("It applies to 1 of 2 cases.")).to_be_visible()
    accessible(page)
    page.get_by_label("Importance").select_option("9")
    page.get_by_label("Aspect of care").select_option(index=1)
    page.get_by_role("button", name="Save", exact=True).click()
    arrive(page, "Shared criteria")
    accessible(page)
    page.get_by_role("button", name="Use them now").click()
    expect(page.get_by_text("Not agreed by this project's experts")).to_be_visible()
    rule = SharedCriterion.objects.get(points=9).standing
    assert (rule.applies_to, rule.is_never_event) == (EMERGENT, True)


def test_a_drafter_picks_a_shared_criterion_and_opposes_a_standing_one(study, visit):
    study.add_case()
    stand(study, "Is warm", 3)
    write(study, "Asks about sleep", 5)
    page = visit(study.join("Expert"))
    arrive(page, "Write a rubric")
    page.keyboard.type("slee")
    expect(page.get_by_role("option", name="Asks about sleep")).to_be_visible()
    press(page, "ArrowDown", "Enter", "Enter")
    page.get_by_label("Oppose here").check()
    page.keyboard.type("They asked for facts alone.")
    page.get_by_label("Oppose here").uncheck()
    activate(page, "Undo")
    saved(page)
    page.reload()
    expect(page.get_by_label("Why does it not fit")).to_have_value("They asked for facts alone.")
    accessible(page)
    check_and_submit(page)
    assert list(Draft.objects.get().criteria.values_list("text", "points", "is_picked")) == [
        ("Asks about sleep", 5, True)
    ]
    assert Objection.objects.get().reason == "They asked for facts alone."


def test_combining_two_tabs_keeps_the_objections_of_both(study, visit):
    study.add_case()
    for text in ("Is warm", "Is brief", "Is clear"):
        stand(study, text, 3)
    expert = study.join("Expert")
    one, other = visit(expert), visit(expert)
    for page, position, reason in ((one, 0, "First tab"), (other, 1, "Second tab")):
        page.get_by_label("Oppose here").nth(position).check()
        page.keyboard.type(reason)
        if page is one:
            saved(one)
    other.get_by_role("button", name="Combine the two").click()
    saved(other)
    check_and_submit(other)
    assert sorted(Objection.objects.values_list("shared__text", "reason")) == [
        ("Is brief", "Second tab"),
        ("Is warm", "First tab"),
    ]
