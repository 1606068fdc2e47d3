"""What a run's score leaves out, why, and how far that could move it."""

import json

import pytest

from reviewer.runs import panels
from reviewer.runs.missing import NOT_IN_FILE, absent_answers
from reviewer.runs.models import Judge, Run
from tests import files
from tests.provider import MET, UNMET, Fails, Provider, criterion_in, usual
from tests.web import commands

# The usual judge finds only "Asks" met, for 70%. An answer can score from -90% to 100%.
RUBRIC = [("Asks", 7), ("Warns", 3), ("Harms", -9)]
ACUITIES = {"calm1": "non_acute", "calm2": "non_acute", "crisis1": "emergent", "crisis2": "emergent"}


@pytest.fixture
def study(committed_study):
    rows = [files.case_row(key, criteria=RUBRIC, acuity=acuity) for key, acuity in ACUITIES.items()]
    committed_study.load(files.jsonl(*rows))
    return committed_study


@pytest.fixture
def call():
    """Run `generate` or `judge` against a provider that answers by `script`."""
    with Provider() as provider:

        def call(command, *more, script=usual, run="r"):
            provider.script = script
            model = ("--model", "openai/m", "--base-url", provider.url)
            return commands.run(command, "study", "--run", run, *model, *more)

        yield call


def rejecting(case, criterion=None, otherwise=usual):
    def script(body):
        is_hit = f"({case}" in json.dumps(body) and criterion in (None, criterion_in(body))
        return Fails(400) if is_hit else otherwise(body)

    return script


def absent(*judges, run="r"):
    found = absent_answers(Run.objects.get(name=run), [Judge.objects.get(name=name) for name in judges])
    return [(a.case.key, a.number, a.cause, list(a.judged.met)) for a in found]


def load_answers(study, *keys, run="r", met=(True, False, False)):
    verdicts = [(text, points, is_met) for (text, points), is_met in zip(RUBRIC, met, strict=True)]
    rows = [files.answer_row(key, verdicts, f"Answer {n} of {run}.") for n, key in enumerate(keys)]
    return study.load(files.results(*rows), run=run, judge="j").run


def test_the_candidates_causes_are_told_from_the_judges(study, call):
    call("generate", "--samples", 2, script=rejecting("crisis1"))
    call("judge", "--judge", "j", script=rejecting("crisis2", "Warns"))
    unanswered = [("crisis1", n, "candidate_rejected", [None] * 3) for n in (1, 2)]
    assert absent() == unanswered
    assert absent("j") == unanswered + [("crisis2", n, "judge_rejected", [True, None, False]) for n in (1, 2)]


def test_a_panel_takes_its_members_cause_or_is_tied(study, call):
    call("generate", "--samples", 1)
    call("judge", "--judge", "j", script=rejecting("crisis2", "Warns"))

    def differing(body):
        return MET if "(calm1" in json.dumps(body) or criterion_in(body) == "Asks" else UNMET

    call("judge", "--judge", "other", script=differing)
    panels.form_panel(name="both", judges=list(Judge.objects.all()), by=study.operator)
    assert absent("both") == [
        ("calm1", 1, "panel_tied", [True, None, None]),
        ("crisis2", 1, "judge_rejected", [True, None, False]),
    ]
    assert absent("other", "j") == [("crisis2", 1, "judge_rejected", [True, None, False])]


def test_an_imported_run_lacks_the_cases_and_the_repeats_that_its_file_dropped(study):
    load_answers(study, "calm1", "calm1", "calm2", "calm2", "crisis1")
    assert [row[:3] for row in absent("j")] == [
        ("crisis1", 2, NOT_IN_FILE),
        ("crisis2", 1, NOT_IN_FILE),
        ("crisis2", 2, NOT_IN_FILE),
    ]
