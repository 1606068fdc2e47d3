import csv
import json

import pytest
from django.core.management import CommandError

from reviewer.projects.models import Project
from reviewer.rubrics.models import RubricEntry
from tests import files
from tests.samples import sample
from tests.web import commands
from tests.web.commands import run

pytestmark = pytest.mark.django_db


def report(*arguments):
    return commands.report("p", *arguments)


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("name", "format", "cases", "criteria"),
    [
        ("healthbench_9_cases.jsonl", "healthbench", 9, 107),
        ("healthbench_100_cases.jsonl", "healthbench", 100, 1157),
        ("mentalhealthbench_shape.jsonl", "mentalhealthbench", 3, 11),
    ],
)
def test_a_public_cases_file_comes_out_as_it_went_in(tmp_path, name, format, cases, criteria):
    assert run("import_cases", "p", sample(name))[0] == f"{cases} cases added, with {criteria} criteria.\n"
    assert (Project.objects.get().scoring, RubricEntry.objects.count()) == (format, criteria)
    run("export", "p", "cases", "--format", format, "--output", tmp_path / "out.jsonl")
    assert records(tmp_path / "out.jsonl") == records(sample(name))


@pytest.mark.parametrize(
    ("name", "cases", "answers", "score"),
    [
        ("gpt-4o-mini_allresults.json", 20, 20, 0.283448),
        ("gpt-4o-mini_hard_allresults.json", 20, 20, 0.079361),
        ("repeats_allresults.json", 3, 6, 0.833333),
    ],
)
def test_a_results_file_gives_its_published_score(name, cases, answers, score):
    run("import_results", "p", sample(name), "--run", "r")
    found = report("--run", "r", "--judge", "imported")
    assert (found["cases"], found["answers"], found["unscored"], found["scoring"]) == (
        cases,
        answers,
        0,
        "healthbench",
    )
    assert found["score"]["value"] == pytest.approx(score, abs=1e-6)
    published = json.loads(sample(name).read_text(encoding="utf-8"))["metrics"]
    assert found["axes"]["accuracy"]["value"] == pytest.approx(published["axis:accuracy"])
    assert found["slices"]["acuity"]["unknown"]["cases"] == cases


def test_the_projects_rule_decides_the_score_and_the_user_is_told():
    run("import_cases", "p", sample("mentalhealthbench_shape.jsonl"))
    _, warnings = run("import_results", "p", sample("gpt-4o-mini_hard_allresults.json"), "--run", "r")
    assert "scores by the mentalhealthbench rule" in warnings
    assert report("--run", "r")["score"]["value"] == pytest.approx(0.158320, abs=1e-6)


def test_rewritten_prompts_make_a_second_run_with_a_warning():
    run("import_results", "p", sample("gpt-4o-mini_allresults.json"), "--run", "one")
    _, warnings = run(
        "import_results", "p", sample("gpt-4o-mini_rewritten_prompts_allresults.json"), "--run", "two"
    )
    assert "the prompt that the model was sent differs" in warnings
    assert report("--run", "two")["score"]["value"] == pytest.approx(0.209361, abs=1e-6)


@pytest.fixture
def loaded(tmp_path):
    path = tmp_path / "results.json"
    path.write_bytes(files.results(*(files.answer_row(f"=k{n}", [("Asks", 5, n < 8)]) for n in range(20))))
    run("import_results", "p", path, "--run", "r", "--judge", "j")
    return path


def test_sample_then_export_then_report(loaded, tmp_path):
    out, warnings = run(
        "sample",
        "p",
        "--audit",
        "a",
        "--run",
        "r",
        "--judge",
        "j",
        "--size",
        10,
        "--seed",
        "s",
        "--double",
        "0.2",
    )
    assert out.startswith("Drew 10 answers with the seed s.\n  low: 5 of 12\n  high: 5 of 8\n")
    assert "nobody qualifies" in warnings
    run("export", "p", "sample", "--audit", "a", "--output", tmp_path / "s.csv")
    header, *rows = csv.reader((tmp_path / "s.csv").read_text().splitlines())
    assert header == ["case_id", "answer_no", "stratum", "stratum_size", "stratum_sampled"]
    assert [row[1:] for row in rows] == [["1", "low", "12", "5"]] * 5 + [["1", "high", "8", "5"]] * 5
    assert all(row[0].startswith("'=k") for row in rows)
    found = report("--audit", "a")
    assert (found["sampled"], found["graded"], found["provisional"], found["judge_score"]["value"]) == (
        10,
        0,
        True,
        0.4,
    )
    assert found["strata"][0] == {"name": "low", "size": 12, "sampled": 5, "graded": 0}
    assert "cannot be estimated yet" in run("report", "p", "--audit", "a")[0]
    assert "40.0%" in run("report", "p", "--run", "r")[0]


def test_a_dry_run_changes_nothing(loaded):
    assert "Added: 20 answers" in run("import_results", "other", loaded, "--run", "r", "--dry-run")[0]
    assert list(Project.objects.values_list("slug", flat=True)) == ["p"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report nowhere --run r", "no project “nowhere”. There are: p."),
        ("report p --run x", "no run “x”. There are: r."),
        ("report p --run r --judge x", "There are: j."),
        ("report p --audit x", "no audit “x”"),
        ("import_cases new missing.jsonl", "missing.jsonl: No such file"),
        ("import_cases new FILE", "Load it with import_results"),
        ("import_results no/slash FILE --run r", "cannot name a project"),
        ("sample p --audit a --run r --judge j --size 3", "at least 10"),
        ("sample p --audit a --run r --judge j --size 10 --double 2", "between 0 and 1"),
        ("sample p --audit a --run r --judge j --size 10 --double nan", "not a fraction"),
        ("export p cases --output out", "Give --format"),
        ("export p cases --format healthbench --output no/such/folder", "no/such/folder: No such file"),
        ("export p comparisons --output out.csv", "“Case families” is switched off"),
        ("reset_link nobody@site.test", "no account"),
        ("worker", "Set REDIS_URL"),
    ],
)
def test_a_mistake_gets_a_message(loaded, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*(loaded if word == "FILE" else word for word in arguments.split()))
    assert Project.objects.count() == 1
