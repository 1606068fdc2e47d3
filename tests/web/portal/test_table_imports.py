import csv
import random

import pytest
from django.core.management import CommandError
from pytest import approx

import benchmark
from reviewer.projects.models import Case, Project, Stage
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Answer, Run, Verdict
from tests.samples import sample
from tests.web.commands import report, run

CASES = "case_id,conversation,criterion,points\nk,Hi,Asks,6\n,,Warns,2\n,,Blames,-4\n"


@pytest.fixture
def load(db, tmp_path):
    def load(kind, text, *options):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return run(f"import_{kind}", "p", path, *options)

    return load


def scored():
    return report("p", "--run", "r", "--judge", "imported")


@pytest.mark.parametrize(
    "table",
    [
        "case_id,answer,criterion_no,met\nk,A,3,y\nk,A,1,y\nk,A,2,n\nk,B,1,y\n",
        "case_id,answer,criterion,met\nk,A,Blames,y\n,,Warns,n\n,,Asks,y\n,B,Asks,y\n",
    ],
)
def test_verdicts_find_their_criteria_by_number_or_text_in_any_order(load, table):
    load("cases", CASES)
    out, err = load("results", table, "--run", "r")
    assert out == "Added: 2 answers, 4 verdicts.\n"
    assert (
        err == "Warning: In 1 of 2 answers, a verdict is missing or could not be read. They are unscored.\n"
    )
    assert (scored()["score"]["value"], scored()["unscored"]) == (2 / 8, 1)
    assert "Nothing was changed" in load("results", table, "--run", "r")[0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("case_id,answer,criterion_no,met\nk,A,4,y\n", "Row 2, case k: it has another number of criteria"),
        ("case_id,answer,criterion,met\nk,A,Hugs,y\n", "“Hugs” is not in the case's rubric"),
        ("case_id,answer,criterion_no,criterion,met\nk,A,1,Warns,y\n", "criterion 1 is not worded as"),
        ("case_id,answer\nk,A\nm,B\n", "Row 3: there is no case m here"),
        ("case_id,conversation,answer,criterion,met\nm,Ho,A,Asks,y\n", "every criterion with its points"),
    ],
)
def test_results_that_do_not_fit_leave_nothing_behind(load, table, cause):
    load("cases", CASES)
    with pytest.raises(CommandError, match=cause):
        load("results", table, "--run", "r")
    assert (Case.objects.count(), Run.objects.count(), Verdict.objects.count()) == (1, 0, 0)


def test_an_answer_waits_for_its_cases_rubric(load):
    chats = 'id,conversation\nm,"User: Ho\nAI: Hm"\n'
    with pytest.raises(CommandError, match="--last-turn-is-answer"):
        load("cases", chats)
    out, err = load("results", chats, "--run", "r", "--last-turn-is-answer")
    assert out == "Cases added, to be drafted: 1. Answers stored, to wait for rubrics: 1.\n"
    assert "no rubric yet: 1" in err
    assert (Case.objects.get().stage, Run.objects.count()) == (Stage.DRAFTING, 0)

    load("cases", CASES)
    _, err = load("results", chats + 'k,"User: Hi\nAI: Hello"\n', "--run", "r", "--last-turn-is-answer")
    assert "no rubric yet: 1" in err
    assert list(Answer.objects.values_list("case__key", "text", "sent")) == [("k", "Hello", [])]


def test_an_axis_may_be_typed_as_the_project_shows_it(load):
    load("cases", CASES)
    project = Project.objects.get()
    project.taxonomy["axis"].append({"key": "own", "label": "Warmth & tact", "description": ""})
    project.save()
    _, err = load("cases", "id,conversation,criterion,points,axis\nm,Ho,Is kind,3,warmth and tact\n")
    assert RubricEntry.objects.get(rubric__case__key="m").axis == "own"
    assert "aspects of care were added" not in err


def test_the_library_and_the_commands_draw_and_estimate_alike(load, tmp_path):
    chance = random.Random(1)
    table = "case_id,conversation,acuity,answer,criterion,points,met\n" + "".join(
        f"c{n},Hi {n},{'non_acute' if n % 4 else 'emergent'},Reply {n} "
        f"{a},{text},{points},{chance.random() < 0.6}\n"
        for n in range(40)
        for a in range(1 + n % 2)
        for text, points in (("Asks", 6), ("Warns", 2), ("Blames", -4))
    )
    load("results", table, "--run", "r")
    run(
        "sample",
        "p",
        "--audit",
        "a",
        "--run",
        "r",
        "--judge",
        "imported",
        "--size",
        35,
        "--seed",
        "s",
        "--double",
        0,
    )
    run("export", "p", "sample", "--audit", "a", "--output", tmp_path / "sample.csv")
    drawn = benchmark.draw(benchmark.read(table.encode()), size=35, seed="s")
    with (tmp_path / "sample.csv").open(encoding="utf-8-sig") as file:
        assert {(r["case_id"], int(r["answer_no"]), r["stratum"]) for r in csv.DictReader(file)} == {
            (a.case_id, a.answer_no, a.stratum) for a in drawn.answers
        }
    grades = "case_id,answer_no,criterion_no,clinician,grade\n" + "".join(
        f"{a.case_id},{a.answer_no},{n},A,{chance.random() < 0.5}\n" for a in drawn.answers for n in (1, 2, 3)
    )
    load("grades", grades, "--audit", "a")
    found = benchmark.estimate(drawn, benchmark.read(grades.encode())).corrected_score
    assert report("p", "--audit", "a")["corrected_score"] == approx(vars(found))


def test_the_sample_sheet_and_log_load_with_no_option(db):
    out, err = run("import_cases", "sheet", sample("rubrics_as_typed.csv"))
    assert (out, "Western European" in err) == ("2 cases added, with 4 criteria.\n", True)
    _, err = run("import_results", "p", sample("inspect_healthbench.eval"), "--run", "r")
    assert "Inspect could not read a verdict" in err
    found = scored()
    assert (found["answers"], found["unscored"], found["score"]["value"]) == (
        8,
        3,
        approx(0.554479, abs=5e-7),
    )
