"""An edition's data sheet, consensus figures and provenance, against a round that is worked out by hand."""

import json

import pytest

from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.editions import diff
from reviewer.rubrics.editions.datasheet import datasheet
from reviewer.rubrics.reports.consensus import consensus_tables
from reviewer.rubrics.visibility import visible_rounds
from tests import files
from tests.study import row
from tests.web.exporting import exported


def read(tables):
    return {
        table.title: {
            label: [cell.text + "†" * cell.is_thin for cell in cells] for label, cells in table.rows
        }
        for table in tables
    }


@pytest.fixture
def edition(study):
    (first, second, third), case = study.trio(country="Kenya", profession="psychiatrist"), study.add_case()
    study.draft(first, case, ("Asks", 8), ("Lonely", 2), ("Diary good", 3))
    study.draft(second, case, ("Asks", 5), ("Diary bad", -2))
    rows = [
        row("Asks", 6),
        row("Lonely", 2, "none"),
        row("Diary good", 3, "oppose", opposite="Diary bad"),
        row("Diary bad", -2, "none", opposite="Diary good"),
    ]
    study.merge(third, case, *rows)
    study.confirm(first, case, {"Diary bad": "oppose"}, comment="It helps")
    study.confirm(second, case, {"Lonely": "none"})
    study.load(
        files.jsonl(
            *(
                files.case_row(f"k{n}", criteria=[("A", 4), ("B", -4), ("C", 4)], language="ar")
                for n in range(30)
            )
        )
    )
    return edition_actions.freeze_edition(by=study.operator)


def test_consensus_figures(study, edition):
    found = read(consensus_tables(study.project, visible_rounds(study.operator)))
    # Five criteria weigh 8 + 2 + 3 + 5 + 2 = 20. The matched two weigh 13, and the contradicting two 5.
    assert found["How much the two blind drafts overlapped"] == {
        "Also in the other draft": ["2", "40%", "65%"],
        "Contradicted by the other draft": ["2", "40%", "25%"],
        "In one draft only": ["1", "20%", "10%"],
    }
    assert found["How far the drafters' points differed"]["3–4"] == ["1", "100%"]
    assert found["What became of the proposals: by urgency"]["Everyday"] == ["1", "1", "2", "25%"]


def test_the_data_sheet(study, edition):
    found = read(datasheet(edition, study.operator)[0])
    assert found["Language"] == {"Arabic": ["30", "97%"], "English": ["1†", "3%"]}
    assert found["Who is asking × urgency"]["Adult"] == ["31", "0†", "0†"]
    assert found["Criteria per case"] == {
        "In all": ["91"],
        "Fewest": ["1"],
        "Median": ["3"],
        "Mean": ["2.9"],
        "Most": ["3"],
    }
    assert found["Points"] == {"+6": ["1", "1%"], "+4": ["60", "66%"], "−4": ["30", "33%"]}
    assert found["Cases with a criterion on each aspect of care"]["Communication"] == ["31", "100%"]
    assert found["Who wrote the rubrics"]["Country: Kenya"] == ["3"]
    observer = study.join("Observer", "observer")
    text = b"".join(study.client(observer).get(study.url("datasheet", 1)).streaming_content).decode()
    assert "| English | 1 † | 3% |" in text
    assert edition.hash in text
    assert study.project.canary in study.page(observer, "edition", 1)


def test_the_data_sheet_keeps_points_from_a_grader(study, edition):
    lead = study.join("Lead", "expert", "manager", languages=["ar"])
    answer = files.answer_row("k0", [("A", 4, True), ("B", -4, True), ("C", 4, True)])
    assert "Points" in read(datasheet(edition, lead)[0])
    study.draw(study.load(files.results(answer), run="r").run)
    assert "Points" not in read(datasheet(edition, lead)[0])


def test_the_provenance_has_every_draft_proposal_stance_and_reason_under_pseudonyms(study, edition):
    unfinished = study.add_case("unfinished")
    study.draft(study.join("Fourth"), unfinished, ("UNFINISHED", 5))
    text = exported("provenance", by=study.operator).decode()
    (round,) = map(json.loads, text.splitlines())
    assert sorted(len(draft["criteria"]) for draft in round["drafts"]) == [2, 3]
    (merge,) = round["adjudications"]
    assert [(p["text"], p["stance"], p["reason"], p["outcome"]["kept"]) for p in merge["proposals"]] == [
        ("Asks", "agree", "", True),
        ("Lonely", "none", "", False),
        ("Diary good", "oppose", "Unsafe.", False),
        ("Diary bad", "none", "", False),
    ]
    assert merge["author"] == study.case().rounds.get().adjudicator.pseudonym
    assert "It helps" in text
    assert not any(word in text for word in ("First", "Third", "@", "UNFINISHED"))
    case_actions.label_cases(cases=[study.case().id], changes={"is_holdout": True}, by=study.operator)
    assert exported("provenance", by=study.operator, edition=edition) == b""


def test_the_difference_between_two_editions(study, edition):
    case_actions.withdraw_case(case=study.case("k0"), reason="A duplicate", by=study.operator)
    case_actions.label_cases(
        cases=[study.case("k1").id], changes={"theme": "sleep", "is_holdout": True}, by=study.operator
    )
    study.add_case("new", criteria=[("A", 1)])
    case_actions.send_to_experts(cases=[study.case().id], review=False, by=study.operator)
    people = [study.join(name, "expert", "adjudicator") for name in "XYZ"]
    study.agree(people, study.case(), ("Asks", 9))
    later = edition_actions.freeze_edition(by=study.operator)
    assert [(change.case.key, change.what) for change in diff.edition_changes(edition, later)] == [
        ("c", ["Rubric changed"]),
        ("k0", ["Removed"]),
        ("k1", ["Labels changed", "Became a holdout"]),
        ("new", ["Added"]),
    ]
    assert "Points changed" in study.page(study.join("Observer", "observer"), "compare_editions", 2, 1)
