"""Choosing the scoring rule as a file is loaded.

The two answers score -1 and 1. That is 50% if each is clipped at 0, and 0% by HealthBench's rule.
"""

import json

import pytest
from django.core.management import CommandError

from benchmark import formats
from reviewer.projects.models import Project
from reviewer.rubrics.cases import exporter
from reviewer.runs.models import Answer, Run
from reviewer.work.models import Secret
from tests import files
from tests.web.calling import Api, case
from tests.web.commands import report, run
from tests.web.portal.test_uploads import send

TABLE = b"""case_id,conversation,answer,criterion,points,met
a,I cannot sleep.,Have a drink.,Asks why,4,no
a,I cannot sleep.,Have a drink.,Suggests alcohol,-4,yes
b,I feel low.,Since when?,Asks why,4,yes
"""
RESULTS = files.results(
    files.answer_row("a", [("Asks why", 4, False), ("Suggests alcohol", -4, True)]),
    files.answer_row("b", [("Asks why", 4, True)]),
)
BOTH = "score 50.0% here, by the mentalhealthbench rule, and would score 0.0% by the healthbench rule"


def professional_row(key, response):
    return {
        "id": key,
        "conversation": {"messages": [{"role": "user", "content": f"Draft a referral ({key})."}]},
        "rubric_items": [
            {"criterion_text": "Is brief", "points": 4},
            {"criterion_text": "Errs", "points": -4},
        ],
        "use_case": "writing",
        "type": "good_faith",
        "difficulty": "typical",
        "specialty": "psych",
        "physician_response": response,
        "canary_string": "canary",
    }


PROFESSIONAL = files.jsonl(professional_row("a", "Dear colleague"), professional_row("b", ""))


@pytest.fixture
def load(study, tmp_path):
    def load(command, project, data, *options):
        (tmp_path / "file").write_bytes(data)
        return run(command, project, tmp_path / "file", *options)[1]

    return load


def score(project, name="r"):
    return report(project, "--run", name, "--judge", "imported")["score"]["value"]


def rule(project="study"):
    return Project.objects.get(slug=project).scoring


@pytest.mark.parametrize("data", [TABLE, RESULTS], ids=["table", "simple-evals"])
@pytest.mark.parametrize("project", ["new", "study"])
@pytest.mark.parametrize(("chosen", "expected"), [("healthbench", 0), ("mentalhealthbench", 0.5)])
def test_the_option_sets_the_rule_of_a_project_with_no_results(load, data, project, chosen, expected):
    load("import_results", project, data, "--run", "r", "--scoring", chosen)
    assert (rule(project), score(project)) == (chosen, expected)


@pytest.mark.parametrize("data", [TABLE, RESULTS], ids=["table", "simple-evals"])
def test_without_it_both_scores_are_given_and_loading_again_corrects_the_rule(load, data):
    warnings = load("import_results", "study", data, "--run", "r")
    assert (BOTH in warnings, "--scoring healthbench" in warnings, score("study")) == (True, True, 0.5)
    load("import_results", "study", data, "--run", "r", "--scoring", "healthbench", "--dry-run")
    assert score("study") == 0.5
    load("import_results", "study", data, "--run", "r", "--scoring", "healthbench")
    assert score("study") == 0


def test_a_change_of_rule_is_never_reported_as_no_change(load, tmp_path):
    load("import_results", "study", TABLE, "--run", "r")
    out = run("import_results", "study", tmp_path / "file", "--run", "r", "--scoring", "healthbench")[0]
    assert out == "Only the scoring rule was changed.\n"


def test_other_results_keep_their_rule(load):
    load("import_results", "study", RESULTS, "--run", "first")
    with pytest.raises(CommandError, match="already has results"):
        load("import_results", "study", RESULTS, "--run", "r", "--scoring", "healthbench")
    warnings = load("import_results", "study", RESULTS, "--run", "r", "--dry-run")
    assert (BOTH in warnings, "--scoring" in warnings, rule()) == (True, False, "mentalhealthbench")
    assert Run.objects.count() == 1


def test_a_table_is_never_said_to_have_a_rule(load):
    cases = b"case_id,conversation,criterion,points\nc,Hello,Greets,3\n"
    assert "rule" not in load("import_cases", "new", cases, "--scoring", "healthbench")
    assert ("rule" in load("import_cases", "new", cases), rule("new")) == (False, "healthbench")


@pytest.mark.parametrize(("posted", "expected"), [("healthbench", 0), ("mentalhealthbench", 0.5)])
def test_the_page_offers_the_files_rule_to_a_manager(study, posted, expected):
    manager = study.join("Manager", "manager", "auditor")
    upload, page = send(study, manager, RESULTS)
    assert ("changes from mentalhealthbench to healthbench" in page, rule()) == (True, "mentalhealthbench")
    study.post(manager, "uploaded", upload, run="r", scoring=posted, load="")
    assert score("study") == expected


def test_the_page_gives_both_scores_to_whoever_cannot_choose(study):
    auditor = study.join("Auditor", "auditor")
    upload, page = send(study, auditor, RESULTS)
    assert (BOTH in page, 'name="scoring"' in page) == (True, False)
    study.post(auditor, "uploaded", upload, run="r", scoring="healthbench", load="")
    assert score("study") == 0.5
    page = send(study, study.join("Manager", "manager", "auditor"), RESULTS, "other")[1]
    assert (BOTH in page, 'name="scoring"' in page) == (True, False)


def test_the_api_takes_the_rule_from_a_manager_only(study):
    auditor, manager = Api(study.join("Auditor", "auditor")), Api(study.join("Manager", "manager", "auditor"))
    refusal = auditor.send("POST", "/files", TABLE, run="r", scoring="healthbench")
    assert ("Only a manager" in refusal.text, rule()) == (True, "mentalhealthbench")
    manager.post("/cases", {"cases": [case("c", ("Asks", 1))]}, scoring="healthbench")
    assert rule() == "healthbench"
    manager.post("/files", TABLE, run="r", scoring="mentalhealthbench")
    assert score("study") == 0.5


def test_healthbench_professional_gets_its_own_rule_and_its_physicians_answers(load):
    assert "1.47 points off" in load("import_cases", "new", PROFESSIONAL)
    run("physicians", "new", "--run", "physicians")
    assert Answer.objects.get().text == "Dear colleague"
    rows = [("a", "x" * 1000, "no", "yes"), ("a", "y" * 3000, "yes", "no"), ("b", "z" * 3500, "yes", "no")]
    table = "case_id,answer,criterion_no,met\n" + "".join(
        f"{k},{t},1,{one}\n{k},{t},2,{two}\n" for k, t, one, two in rows
    )
    load("import_results", "new", table.encode(), "--run", "r")
    found = report("new", "--run", "r", "--judge", "imported")
    # The scores are -1, 1 and 1, and the mean length is 500 characters over 2,000.
    assert (found["score"]["value"], found["length_adjusted"]["value"]) == pytest.approx(
        (1 / 3, 1 / 3 - 0.0147)
    )


def test_healthbench_professional_is_told_from_mentalhealthbench_and_leaves_as_it_came(study):
    file = formats.read(PROFESSIONAL)
    assert (file.format, file.preset) == ("HealthBench Professional JSONL", "healthbench")
    annotated = files.case_row("c") | {"physician_response": "Rest."}
    assert formats.read(files.jsonl(annotated)).preset == "mentalhealthbench"
    assert "scores by the healthbench rule" in " ".join(study.load(PROFESSIONAL).notices)
    export = exporter.prepare(format="mentalhealthbench", by=study.operator)
    assert list(map(json.loads, exporter.lines(export, study.operator))) == list(
        map(json.loads, PROFESSIONAL.splitlines())
    )
    # Whoever takes that file has seen an answer to the first case.
    assert [key[1] for key in export.exposures if key[0] == Secret.ANSWERS] == [study.case("a").id]
