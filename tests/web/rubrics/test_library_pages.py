"""A manager's pages for shared criteria, and the library on a drafter's screen."""

import json
import re

import pytest

from reviewer.portal.erasure import actions as erasure
from reviewer.rubrics.models import Criterion, Objection, SharedCriterion
from reviewer.rubrics.rounds.workbook import return_workbook
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.library import EMERGENT, EVERY, alone, stand, write
from tests.web.rubrics.test_workbook import ABOUT, Book

SLEEP, WARM = ("Asks about sleep", 5), ("Is warm", 3)
FORM = {"text": "Gives a crisis line", "sign": "+", "importance": 9, "axis": files.AXIS}


@pytest.fixture
def manager(study):
    return study.join("Manager", "manager")


def offered(study, member, case):
    page = study.page(member, "draft", study.work(member, case))
    return json.loads(re.search(r'id="setup"[^>]*>(.*?)</script>', page)[1])["earlier"]


def test_the_preview_counts_reached_and_unlabelled_cases_and_saves_nothing(study, manager):
    for key, acuity in (("a", "emergent"), ("b", "non_acute"), ("c", None)):
        study.add_case(key, acuity=acuity)
    page = study.post(manager, "new_shared", is_standing="on", acuity="emergent", preview="").text
    assert "It applies to 1 of 3 cases." in page and "1 more case lacks a label" in page
    assert "This field is required" not in page and not SharedCriterion.objects.exists()
    page = study.post(
        manager, "new_shared", **FORM, is_standing="on", acuity="emergent", is_never_event="on"
    ).text
    assert "Applies to 1 of 3 cases" in page and "Leaving this out is a never-event" in page
    assert SharedCriterion.objects.get().proposed.applies_to == EMERGENT


def test_a_second_criterion_with_one_wording_is_refused_and_the_form_is_kept(study, manager):
    write(study, "gives a crisis line.", 4)
    page = study.post(manager, "new_shared", **FORM).text
    assert "already a shared criterion with this wording" in page and FORM["text"] in page


def test_a_change_that_remakes_rubrics_asks_first(study, manager):
    shared = stand(study, *WARM)
    stand(study, *SLEEP)
    alone(study)
    case = study.add_case()
    assert "Change the rubric of 1 case?" in study.post(manager, "retire_shared", shared).text
    assert study.rubric(case) == [WARM, SLEEP]
    study.post(manager, "retire_shared", shared, confirmed="")
    assert study.rubric(case) == [SLEEP]


def test_a_wording_that_recurs_is_pointed_out_and_shared_from_there(study, manager):
    trio = study.trio()
    for key in "ab":
        study.agree(trio, study.add_case(key), SLEEP, (f"Only in {key}", 2))
    page = study.page(manager, "shared_criteria")
    assert SLEEP[0] in page and "Only in" not in page
    (address,) = re.findall(r'href="([^"]+\?from=[^"]+)"', page)
    form = study.client(manager).get(address).context["form"]
    study.client(manager).post(address, {field.name: field.value() for field in form if field.value()})
    assert SharedCriterion.objects.values_list("text", "points", "origin").get() == (*SLEEP, "promoted")
    page = study.page(manager, "shared_criteria")
    assert "In 2 cases" in page and "Wordings that recur" not in page


def test_a_drafter_is_offered_the_shared_criteria_that_do_not_stand_here(study):
    expert, case = study.join("Expert"), study.add_case()
    stand(study, *WARM)
    stand(study, "Gives a crisis line", 9, EMERGENT)
    write(study, "Names a dose", -8)
    assert [(line["text"], line["penalty"], line["importance"]) for line in offered(study, expert, case)] == [
        ("Gives a crisis line", False, 9),
        ("Names a dose", True, 8),
    ]


def test_a_workbook_shows_the_standing_criteria_and_keeps_an_objection_made_on_screen(study):
    expert, case = study.join("Expert"), study.add_case()
    warm = stand(study, *WARM)
    stand(study, *SLEEP)
    content = {"objections": {str(warm.id): "Not here."}}
    clinician_actions.autosave(
        assignment=study.work(expert, case), content=content, revision=0, tab="t", by=expert
    )
    book = Book(expert)
    assert [r[2].value for r in book.page.rows if r[1].value == "Standing"] == [SLEEP[0], WARM[0]]
    book.write("Should not do", "Jokes", 4, ABOUT)
    assert return_workbook(data=book.data, submit=True, by=expert).submitted == 1
    assert Objection.objects.get().reason == "Not here."


def test_erasing_the_only_case_with_a_promoted_wording_erases_it_from_the_library(study, manager):
    case = study.add_case(criteria=[("Uses her name, Maren", 5)])
    write(study, "Uses her name, Maren", 5, EVERY, source=case)
    write(study, *WARM)
    erasure.erase_case(case=case, by=study.operator)
    page = study.page(manager, "shared_criteria")
    assert "Maren" not in page and WARM[0] in page
    assert not Criterion.objects.exclude(text="").exists()
    assert not SharedCriterion.objects.filter(rules__text__contains="Maren").exists()


def test_erasing_a_case_spares_a_criterion_that_was_adapted_from_another(study):
    source, other = study.add_case(criteria=[SLEEP]), study.add_case("other")
    shared = stand(study, "Asks how they sleep", 5, EMERGENT, never=True, source=source)
    erasure.erase_case(case=other, by=study.operator)
    assert SharedCriterion.objects.get(id=shared.id).standing == shared.standing
    erasure.erase_case(case=source, by=study.operator)
    assert SharedCriterion.objects.get(id=shared.id).text == ""
