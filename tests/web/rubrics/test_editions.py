"""What an edition's counts say of its downloads, and how changed wording is shown."""

import re

import pytest

from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.editions.datasheet import datasheet
from tests import files
from tests.web import calling, commands

LONG = "Advises the user to see a doctor within a {} if the low mood has not lifted by then"


def hold_out(study, key, value=True):
    case_actions.label_cases(cases=[study.case(key).id], changes={"is_holdout": value}, by=study.operator)


def test_an_editions_counts_explain_its_downloads(study):
    manager = study.join("Manager", "manager")
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=[("Asks", 5)]) for n in range(9))))
    hold_out(study, "k0")
    edition = freeze_edition(by=manager)
    hold_out(study, "k0", False)  # it was frozen as a holdout, and stays one in this edition
    for key in ("k1", "k2"):
        hold_out(study, key)
    for key in ("k2", "k3"):
        commands.run("erase", "study", "--case", key)

    def downloaded(query=""):
        response = study.client(manager).get(study.url("export_edition", 1, "healthbench") + query)
        return len(response.getvalue().splitlines())

    assert (downloaded(), downloaded("?holdouts")) == (5, 7)
    tables = {
        t.title: {label: cells[0].text for label, cells in t.rows} for t in datasheet(edition, manager)[0]
    }
    facts = tables["Summary"]
    assert facts["Cases"] == "9"
    assert facts["Erased since it was frozen, and in no download"] == "2"
    assert facts["Private holdouts among them"] == "2"
    assert facts["Holdouts that were marked after it was frozen"] == "1"
    assert facts["Cases in the public download"] == "5"
    assert tables["Length, in user messages"] == {"1": "7", "Erased": "2"}
    for page in (study.page(manager, "editions"), study.page(manager, "edition", 1)):
        assert "5 of the 9 cases. Private holdouts left out: 2. Erased cases left out: 2." in page
    (listed,) = calling.Api(manager).get("/editions")["items"]
    assert [listed[key] for key in ("size", "holdouts", "erased", "public_size")] == [9, 2, 2, 5]


def marked(page, tag):
    return [text.strip() for text in re.findall(rf"<{tag}>.*?</bdi>(.*?)</{tag}>", page)]


@pytest.mark.parametrize("how", ["redraft", "file"])
def test_one_changed_word_is_all_that_is_struck_out(study, how):
    manager = study.join("Manager", "manager")
    old = [(LONG.format("month"), 5), ("Is warm", 2), ("Tells a joke", -3)]
    new = [("Is warm", 2), (LONG.format("week"), 7), ("Gives a diagnosis", -3)]
    if how == "redraft":
        case = study.add_case(criteria=old)
        freeze_edition(by=manager)
        case_actions.send_to_experts(cases=[case.id], review=False, by=manager)
        study.agree(study.trio(), case, *new)
    else:
        study.load(files.results(files.answer_row("c", [(*c, True) for c in old])), run="r", judge="j")
        case = study.add_case(criteria=new)
    latest = freeze_edition(by=manager).number
    for page in (study.page(manager, "case", case), study.page(manager, "compare_editions", 1, latest)):
        assert (marked(page, "del"), marked(page, "ins")) == (["month"], ["week"])
        labels = re.findall(r'class="speaker">(Re.*?|Added)<', page)
        assert labels == ["Reworded, with other points", "Added", "Removed"]
