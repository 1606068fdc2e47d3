"""The label goes wherever a rubric of two is used, and nowhere else."""

import csv
import io
import json
import re

import pytest

from benchmark.audits import serialization
from benchmark.bundles import format as bundle_format
from benchmark.bundles.verification import verify
from benchmark.formats.records import SharedRecord
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.exports import actions as export_actions
from reviewer.portal.exports.plans import Wanted
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.models import Round, Rubric
from reviewer.rubrics.reports.consensus import consensus_tables
from reviewer.rubrics.shared import actions as shared_actions
from tests import files
from tests.forgery import mended
from tests.study import Study, row
from tests.web import calling, commands, crawling
from tests.web.exporting import exported

LABEL = "Two clinicians, no third-party adjudication"
ASKS, WARM = ("Asks", 6), ("Is warm", 2)


class Mixed:
    """One rubric by two, one by three and one imported, with two runs, an audit and a gate on them."""

    def __init__(self, study, reviewed=False):
        self.study = study
        first, second, self.third = trio = study.trio()
        study.agree(trio, study.add_case("three"), ASKS, WARM)
        study.add_case("imported", criteria=[ASKS, WARM])
        study.use_two()
        self.case = study.add_case("two")
        study.draft(first, self.case, ASKS, WARM, ("Vetoed", 1))
        study.draft(second, self.case, ASKS)
        study.merge(first, self.case, row(*ASKS), row(*WARM), row("Vetoed", 1))
        study.confirm(second, self.case, {"Vetoed": "oppose"})
        if reviewed:
            self.review()
        self.run, self.other = self.results("run"), self.results("other")
        self.audit = study.draw(self.run)
        for held in study.held(kind="regrade"):
            study.grade(held, {"Asks": "yes"})
        sampling_actions.close_audit(audit=self.audit, by=study.operator)
        self.gate = gate_actions.lock_gate(name="g", terms={"minimums": {"all": 0}}, by=study.operator)
        self.reader = study.join("Reader", "auditor", "manager")

    def results(self, name, keys=("two", "three", "imported")):
        rows = (files.answer_row(key, [(*ASKS, True), (*WARM, False)], f"{name} {key}") for key in keys)
        return self.study.load(files.results(*rows), run=name, judge="judge").run

    def review(self):
        self.study.send_to_third(self.case)
        self.study.merge(self.third, self.case, row(*ASKS), row(*WARM))

    def everything(self):
        """What each page, file and command says, by its name."""
        study, by, edition = self.study, self.study.operator, self.run.edition.number
        addresses = {
            "case": study.url("case", self.case),
            "edition": study.url("edition", edition),
            "data sheet": study.url("datasheet", edition),
            "run": study.url("run", self.run),
            "answer": study.url("answer", self.run.answers.get(case=self.case)),
            "comparison": f"{study.url('compare')}?first={self.run.id}&second={self.other.id}",
            "leaderboard": study.url("leaderboard"),
            "audit": study.url("audit", self.audit),
            "audit report": study.url("audit_report", self.audit),
            "gate": study.url("decision", self.gate, self.run),
        }
        client = study.client(self.reader)
        said = {name: crawling.everything_sent(client, address) for name, address in addresses.items()}
        for what in ("cases", "answers", "verdicts", "grades"):
            said[f"{what} export"] = " ".join(export_actions.prepare(Wanted(what, "csv"), by).notices)
        for subject, name in (("--run", "run"), ("--audit", "audit")):
            said[f"report {subject}"] = "".join(commands.run("report", "study", subject, name))
            said[f"report {subject} --json"] = json.dumps(commands.report("study", subject, name))
        said["verify"] = " ".join(check.detail for check in verify(self.bundle()).checks)
        return said

    def bundle(self):
        return exported("bundle", by=self.study.operator, audit=self.audit)


@pytest.fixture
def mixed(study):
    return Mixed(study)


def test_everything_that_rests_on_such_a_rubric_says_so(mixed):
    said = mixed.everything()
    assert [name for name, text in said.items() if LABEL not in text] == []
    assert f"{LABEL}: 1 of the 3 rubrics" in said["run"]
    assert json.loads(said["report --run --json"])["two_person"] == {"label": LABEL, "rubrics": 1, "of": 3}
    assert sum(LABEL in caution for caution in decide(mixed.gate, mixed.run, mixed.reader).cautions) == 1


def test_after_a_third_review_only_the_history_says_so(study):
    said = Mixed(study, reviewed=True).everything()
    assert [name for name, text in said.items() if LABEL in text] == ["case", "edition", "data sheet"]
    assert "| Rubrics agreed here by three experts | 2 |" in said["data sheet"]
    assert "| Among them, agreed by two and then reviewed by a third | 1 |" in said["data sheet"]
    assert "Rubrics labelled" not in said["data sheet"]


def test_a_later_review_does_not_take_the_label_off_what_was_frozen(study, mixed):
    mixed.review()
    assert LABEL in study.page(mixed.reader, "run", mixed.run)
    newer = edition_actions.freeze_edition(by=study.operator)
    changes = study.page(mixed.reader, "compare_editions", mixed.run.edition.number, newer.number)
    assert "No longer agreed by only two clinicians" in changes


def test_a_run_that_answers_no_such_case_has_no_label(study, mixed):
    assert LABEL not in study.page(mixed.reader, "run", mixed.results("partial", ["three", "imported"]))


def test_the_data_sheet_counts_each_origin(mixed):
    sheet = mixed.everything()["data sheet"]
    for fact in (
        "agreed here by three experts",
        f"labelled “{LABEL}”",
        "imported, and not agreed by this project's experts",
    ):
        assert f"| Rubrics {fact} | 1 |" in sheet


@pytest.mark.parametrize("format", ["mentalhealthbench", "healthbench", "csv"])
def test_it_travels_with_an_exported_case_until_three_agree_another_rubric(study, mixed, format):
    data = exported("cases", format, by=study.operator)
    assert "3 already" in study.load(data).summary
    other = Study("other")
    other.load(data)
    labelled = Rubric.objects.filter(project=other.project, is_two_person=True)
    assert [(rubric.case.key, rubric.case.tags) for rubric in labelled] == [("two", [])]
    assert re.search(b"no.third.party", exported("cases", format, by=other.operator))
    case_actions.send_to_experts(cases=[other.case("two").id], review=False, by=other.operator)
    other.agree(other.trio(), other.case("two"), ASKS)
    assert not re.search(b"no.third.party", exported("cases", format, by=other.operator))


def test_an_imported_label_outlasts_a_change_to_a_shared_criterion(study):
    labelled = files.case_row("c", criteria=[ASKS]) | {"two_clinicians_no_third_party_adjudication": True}
    study.load(files.jsonl(labelled))
    shared = None
    for text in (ASKS[0], "Asks once", "Asks twice"):
        record = SharedRecord(text, 6, files.AXIS)
        shared = shared_actions.save_criterion(record=record, shared=shared, by=study.operator).shared
    assert list(study.case().rubrics.values_list("is_two_person", flat=True)) == [True] * 3


def test_the_api_marks_the_case(mixed):
    cases = calling.Api(mixed.reader).client.get(f"{calling.ROOT}/cases").json()["items"]
    assert {case["id"]: case["is_two_person"] for case in cases} == {
        "three": False,
        "imported": False,
        "two": True,
    }


def test_the_provenance_has_the_label_and_counts_the_matcher_once(study, mixed):
    mixed.review()
    lines = exported("provenance", "jsonl", by=study.operator).splitlines()
    assert [(r["case_id"], r["kind"], r.get("label")) for r in map(json.loads, lines)] == [
        ("three", "draft", None),
        ("two", "draft", LABEL),
        ("two", "third_review", None),
    ]
    table = csv.DictReader(io.StringIO(exported("provenance", "csv", by=study.operator).decode("utf-8-sig")))
    (vetoed,) = (line for line in table if line["criterion"] == "Vetoed")
    assert (vetoed["label"], vetoed["adjudicator"], vetoed["adjudicator_stance"]) == (LABEL, "", "")
    assert vetoed[f"{vetoed['matched_by'].lower()}_stance"] == "agree"
    assert sorted([vetoed["a_stance"], vetoed["b_stance"]]) == ["agree", "oppose"]


def test_consensus_figures_do_not_mix_protocols(study, mixed):
    mixed.review()
    fates = {
        table.title.partition(" (")[2]: [cell.text for cell in table.rows[-1][1][:3]]
        for table in consensus_tables(study.project, Round.objects.all())
        if "by aspect of care" in table.title
    }
    assert fates == {  # kept, dropped and vetoed
        "Three clinicians)": ["2", "0", "0"],
        f"{LABEL})": ["2", "0", "1"],
        "A third clinician's review of what two agreed)": ["2", "0", "0"],
    }


def failures(data, change):
    bundle = bundle_format.unpacked(data)[0]
    change(bundle)
    forged = mended(bundle.files(serialization.as_json(bundle.analysis)))
    return " ".join(check.detail for check in verify(forged).checks if not check.holds)


def test_a_bundle_verifies_and_cannot_lose_the_label(mixed):
    def unlabel(bundle):
        for line in bundle.frame:
            line.pop("two_person", None)

    def pass_off_as_three(bundle):
        for basis in bundle.rounds:
            basis["protocol"] = "confirmed"

    data = mixed.bundle()
    assert verify(data).holds
    assert "does not say that only two clinicians agreed case two" in failures(data, unlabel)
    assert "The stances on case two are not the ones that were logged" in failures(data, pass_off_as_three)
