import gzip
import json
from collections import Counter

import pytest
from pytest import approx

from benchmark import score
from benchmark.formats import FormatError, read
from benchmark.formats.records import turns
from benchmark.scores.scoring import JudgedAnswer, Scoring, score_run
from tests.method.rows import as_tables, essence, written, zipped
from tests.samples import sample

CASE_FILES = ["healthbench_9_cases.jsonl", "healthbench_100_cases.jsonl", "mentalhealthbench_shape.jsonl"]
PLAIN_RUN = "gpt-4o-mini_allresults.json"
REWRITTEN_RUN = "gpt-4o-mini_rewritten_prompts_allresults.json"
HARD_RUN = "gpt-4o-mini_hard_allresults.json"
REPEATED_RUN = "repeats_allresults.json"


def load(name):
    return read(sample(name).read_bytes())


def scores(name, scoring=Scoring.HEALTHBENCH):
    answers = [
        JudgedAnswer(
            answer.case.id,
            [criterion.points for criterion in answer.case.criteria],
            [criterion.axis for criterion in answer.case.criteria],
            [verdict.met for verdict in answer.verdicts],
        )
        for answer in load(name).answers
    ]
    return score_run(answers, scoring)


@pytest.mark.parametrize(
    ("name", "preset", "cases", "criteria"),
    [
        ("healthbench_9_cases.jsonl", "healthbench", 9, 107),
        ("healthbench_100_cases.jsonl", "healthbench", 100, 1157),
        ("mentalhealthbench_shape.jsonl", "mentalhealthbench", 3, 11),
    ],
)
def test_every_case_and_criterion_is_read(name, preset, cases, criteria):
    file = load(name)
    assert (file.preset, len(file.cases)) == (preset, cases)
    assert sum(len(case.criteria) for case in file.cases) == criteria


def test_repeated_criteria_are_all_kept():
    counts = [Counter(c.text for c in case.criteria) for case in load("healthbench_100_cases.jsonl").cases]
    repeats = [[n for n in count.values() if n > 1] for count in counts]
    assert [found for found in repeats if found] == [[2, 2, 2]]


def test_system_messages_and_an_id_of_digits_are_kept():
    cases = load("mentalhealthbench_shape.jsonl").cases
    assert [case.labels.prior_context for case in cases if case.messages[0]["role"] == "system"] == [
        False,
        True,
    ]
    assert sum(case.id.isdigit() for case in cases) == 1


@pytest.mark.parametrize("name", CASE_FILES)
def test_a_case_file_is_written_back_with_the_same_records(name):
    file = load(name)
    assert written(file.cases, file.preset) == list(map(json.loads, sample(name).read_bytes().splitlines()))


@pytest.mark.parametrize("name", [*CASE_FILES, REPEATED_RUN])
def test_packing_a_file_changes_nothing(name):
    data = sample(name).read_bytes()
    assert read(gzip.compress(data, 1)) == read(zipped({"README.md": "# Data", name: data})) == read(data)


@pytest.mark.parametrize(
    ("name", "scoring", "cases", "answers", "known"),
    [
        (PLAIN_RUN, Scoring.HEALTHBENCH, 20, 20, 0.283448),
        (REWRITTEN_RUN, Scoring.HEALTHBENCH, 20, 20, 0.209361),
        (HARD_RUN, Scoring.HEALTHBENCH, 20, 20, 0.079361),
        (HARD_RUN, Scoring.MENTALHEALTHBENCH, 20, 20, 0.158320),
        (REPEATED_RUN, Scoring.HEALTHBENCH, 3, 6, 0.833333),
    ],
)
def test_results_reach_their_known_score(name, scoring, cases, answers, known):
    found = scores(name, scoring)
    assert (found.cases, found.answers, found.unscored) == (cases, answers, 0)
    assert found.score.value == approx(known, abs=5e-7)


@pytest.mark.parametrize(("name", "verdicts"), [(PLAIN_RUN, 258), (HARD_RUN, 252)])
def test_every_verdict_is_read(name, verdicts):
    assert sum(len(answer.verdicts) for answer in load(name).answers) == verdicts


@pytest.mark.parametrize("name", [PLAIN_RUN, REWRITTEN_RUN, HARD_RUN, REPEATED_RUN])
def test_axis_scores_match_those_that_simple_evals_recorded(name):
    metrics = json.loads(sample(name).read_bytes())["metrics"]
    recorded = {
        key: value for key, value in metrics.items() if key.startswith("axis:") and key.count(":") == 1
    }
    assert {f"axis:{axis}": figure.value for axis, figure in scores(name).axes.items()} == approx(recorded)


def test_a_rewritten_prompt_stays_with_its_answer():
    plain, rewritten = (
        {answer.case.id: turns(answer.case.messages) for answer in load(name).answers}
        for name in (PLAIN_RUN, REWRITTEN_RUN)
    )
    assert plain.keys() == rewritten.keys()
    assert plain != rewritten


def test_a_batch_of_replies_is_refused_and_not_misread():
    with pytest.raises(FormatError, match="Line 1 has: id, custom_id, response"):
        load("batch_output.jsonl")


def test_inspects_unreadable_verdicts_leave_their_answers_unscored():
    file = load("inspect_healthbench.eval")
    found = score(file)
    assert (found.cases, found.answers, found.unscored) == (4, 8, 3)
    assert found.score.value == approx(0.554479, abs=5e-7)
    assert "In 3 of 8 answers" in file.notices[0]


def test_a_sheet_from_german_excel_is_read_with_no_option():
    file = load("rubrics_as_typed.csv")
    assert [(case.id, len(case.messages)) for case in file.cases] == [("007", 3), ("1e5", 1)]
    assert [criterion.points for case in file.cases for criterion in case.criteria] == [7, -8, 9, -10]
    assert file.cases[0].messages[-1]["content"] == "Seit März."
    assert "Western European" in file.notices[0]


@pytest.mark.parametrize("name", CASE_FILES)
def test_a_case_file_comes_back_from_a_table(name):
    cases = load(name).cases
    for data in as_tables(cases):
        assert list(map(essence, read(data).cases)) == list(map(essence, cases))
