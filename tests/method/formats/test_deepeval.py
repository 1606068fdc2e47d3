import pytest

from benchmark.formats import FormatError
from benchmark.formats.records import ChoiceNeeded, Labels, VerdictRecord, turns
from tests.method.formats.harness_files import ASKS, judged, loaded, metric, run_of, single_turn, told

AS_PYTHON = {
    "input": "I wake at four.",
    "actual_output": "Since when?",
    "turns": None,
    "metrics_data": [metric(verboseLogs=None, verbose_logs=metric()["verboseLogs"], error=None)],
}


@pytest.mark.parametrize(
    "document",
    [
        run_of(single_turn(metric())),
        run_of(single_turn(metric()))["testRunData"],
        {"test_results": [AS_PYTHON], "confident_link": None},
        [AS_PYTHON],
    ],
)
def test_a_metric_is_a_criterion_in_its_own_words(document):
    file = loaded(document)
    [answer] = file.answers
    assert (file.format, answer.text) == ("DeepEval test run", "Since when?")
    assert turns(answer.case.messages) == [("user", "I wake at four.")]
    assert judged(answer) == [(ASKS, 1, True)]
    assert answer.verdicts == [VerdictRecord(True, "Score 0.9, threshold 0.5. It asks.")]


def test_a_metric_with_no_criteria_is_worded_by_its_steps_and_bands():
    stepwise = metric("None", steps='"Find "since".",\n    "Check it."', bands="0-4: absent\n5-10: there")
    [answer] = loaded(run_of(single_turn(stepwise))).answers
    assert answer.case.criteria[0].text == 'Find "since".\nCheck it.\n0-4: absent\n5-10: there'


def test_a_metric_that_passes_below_its_threshold_is_met():
    file = loaded(run_of(single_turn(metric(name="Bias", score=0.1, verboseLogs="Opinions:\n[]"))))
    assert judged(file.answers[0]) == [("Passes DeepEval's “Bias” metric", 1, True)]
    assert "its name is the criterion" in told(file)


def test_a_metric_that_broke_is_no_verdict_on_the_same_criterion():
    broken = {"name": "Asking [GEval]", "threshold": 0.5, "success": False, "error": "Timed out"}
    file = loaded(run_of(single_turn(broken, input="I feel low."), single_turn(metric(passed=False))))
    assert list(map(judged, file.answers)) == [[(ASKS, 1, None)], [(ASKS, 1, False)]]
    assert "taken from other tests" in told(file)


def test_the_next_releases_run_lands_on_the_same_case():
    warm = metric("Is warm", name="Warmth [GEval]")
    [before] = loaded(run_of(single_turn(metric(), warm, name="test_case_0"))).answers
    again = single_turn(warm, metric(passed=False, steps='"Read."'), name="test_case_9", actualOutput="Rest.")
    other, after = loaded(run_of(single_turn(metric(), warm, input="I feel low."), again)).answers
    assert before.case.id == after.case.id != other.case.id


def spoken(*said):
    return [{"role": role, "content": content, "order": 0} for role, content in said]


EARLIER = [("user", "Hello"), ("assistant", "Hi"), ("user", "I wake.")]


@pytest.mark.parametrize(
    ("given", "is_cut"),
    [
        (spoken(*EARLIER, ("assistant", "Oh.\n\nSince when?")), False),
        (spoken(*EARLIER, ("assistant", "Oh."), ("assistant", "Since when?"), ("user", "Bye")), True),
        (
            [
                {"input": "Hello", "actualOutput": "Hi"},
                {"input": "I wake.", "actualOutput": "Oh.\n\nSince when?"},
            ],
            False,
        ),
    ],
)
def test_a_conversations_last_reply_is_the_answer(given, is_cut):
    file = loaded(run_of(conversations=[{"turns": given, "metricsData": [metric()]}]))
    [answer] = file.answers
    assert (turns(answer.case.messages), answer.text) == (EARLIER, "Oh.\n\nSince when?")
    assert "given on the whole conversation: 1." in told(file)
    assert ("go on after the last reply" in told(file)) == is_cut


def test_what_is_left_out_or_mixed_is_told():
    other_judge = metric("Is warm", evaluationModel="second")
    first = single_turn(metric(), other_judge, expectedOutput="Ask.", metadata={"persona": "Teenager"})
    file = loaded(run_of(first, single_turn(metric(), actualOutput=None)))
    assert [answer.case.labels for answer in file.answers] == [Labels(persona="teen")]
    for notice in ("may have used them: expectedOutput.", "no output: 1.", "one judge's: judge, second."):
        assert notice in told(file)


def test_two_models_in_one_run_need_a_choice():
    document = run_of(*(single_turn(metric(), actualOutput=m, metadata={"model": m}) for m in "ab"))
    with pytest.raises(ChoiceNeeded, match="“a”, “b”"):
        loaded(document)
    assert [answer.text for answer in loaded(document, model="b").answers] == ["b"]


@pytest.mark.parametrize("document", [{"testRunLink": "https://example.org/run"}, run_of()])
def test_a_run_without_tests_says_so(document):
    with pytest.raises(FormatError, match="has no tests in it"):
        loaded(document)
