"""A family's pairs after one of their cases is reworded or withdrawn."""

import pytest

from reviewer.rubrics.cases import actions as case_actions
from reviewer.studies.families import contrasts, findings, pairing
from tests import files
from tests.web.studies.test_families import vary

ASKS = ("Asks", 5)


@pytest.fixture
def trio(study):
    study.configure(features=["families"])
    trio = study.trio()
    study.add_case("c", "I missed one dose today.", [ASKS])
    study.agree(trio, vary(study, "recurrence", "I missed every dose today."), ASKS)
    return trio


def reword(study, key, text):
    case_actions.change_conversation(
        case=study.case(key), messages=[{"role": "user", "content": text}], by=study.operator
    )


def answer(study, name):
    rows = []
    for key in ("c", "c-recurrence"):
        row = files.answer_row(key, [(*ASKS, key == "c")])
        rows.append(row | {"prompt": study.case(key).current_version().messages})
    return study.load(files.results(*rows), run=name, judge="judge").run


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("c", "I missed one dose in May."), ("c-recurrence", "I missed every dose in May.")),
        (("c-recurrence", "I missed every dose in May."), ("c", "I missed one dose in May.")),
    ],
)
def test_rewording_one_case_breaks_the_pair_until_the_other_has_the_same_change(study, trio, first, second):
    lead = study.join("Lead", "manager")
    reword(study, *first)
    assert "No longer a one-fact pair" in study.page(lead, "family", study.case())
    assert "differs in more than one fact" in study.page(lead, "families")
    reword(study, *second)
    assert "No longer a one-fact pair" not in study.page(lead, "family", study.case())


def test_a_variant_of_a_wording_that_was_changed_earlier_is_whole_however_it_arrived(study, trio):
    reword(study, "c", "I missed one dose in May.")
    vary(study, "wish", "I missed one dose in May. Just listen.")
    study.load(files.jsonl(files.case_row("v", "I missed two doses in May.", [ASKS]) | {"variant_of": "c"}))
    assert pairing.broken(study.project.id) == {study.case("c-recurrence").id}


def test_a_broken_pair_is_in_no_figure_of_a_later_run_and_an_earlier_run_keeps_it(study, trio):
    auditor, before = study.join("Auditor", "auditor"), answer(study, "before")
    reword(study, "c", "I missed one dose in May.")
    fresh = (study.join("Fourth"), study.join("Fifth"), study.join("Sixth", "adjudicator"))
    study.agree(fresh, study.case(), ASKS)
    after = answer(study, "after")
    reports = [findings.report(run, run.judges.get()) for run in (before, after)]
    assert [(r.total.shift.variants, r.broken, r.unpaired) for r in reports] == [(1, 0, 0), (0, 1, 0)]
    assert [len(contrasts.unasked(run)) for run in (before, after)] == [1, 0]
    assert "1 variant is left out" in study.page(auditor, "family_report", after)
    assert "No longer a one-fact pair" in study.page(auditor, "family_answers", after, study.case())
    assert "left out" not in study.page(auditor, "family_report", before)


@pytest.mark.parametrize(("key", "tag"), [("c-recurrence", ">Withdrawn<"), ("c", "original is withdrawn")])
def test_a_withdrawn_case_is_marked_wherever_its_pair_is_reported(study, trio, key, tag):
    auditor, run = study.join("Auditor", "auditor"), answer(study, "run")
    assert "ithdrawn" not in study.page(auditor, "family_report", run)
    case_actions.withdraw_case(case=study.case(key), reason="Unrealistic", by=study.operator)
    page = study.page(auditor, "family_report", run)
    assert "has been withdrawn" in page and page.count("Withdrawn: 1") == 2  # its row, and its family
    assert tag in study.page(auditor, "family_answers", run, study.case())
    assert contrasts.ask(run=run, by=study.operator) == 0
