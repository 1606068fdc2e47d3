import json
import math
import tracemalloc

import pytest

from benchmark.formats import FormatError, read
from benchmark.formats.records import ChoiceNeeded, Labels, VerdictRecord
from tests.method.formats.harness_files import ASKS, evaluation, judged, loaded, outcome, result, rubric, told
from tests.method.rows import jsonl

PASSED = outcome(rubric())


def only_answer(*outcomes, **changes):
    file = loaded(evaluation(result(*outcomes, **changes)))
    [answer] = file.answers
    return answer, told(file)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(json.dumps(evaluation(result(PASSED)), indent=2, sort_keys=True).encode(), id="JSON"),
        pytest.param(jsonl(result(PASSED)), id="JSONL"),
        pytest.param(jsonl([result(PASSED)]), id="array"),
        pytest.param(
            jsonl({"version": 2, "results": [result(PASSED, testCase=None)], "table": {}}), id="old"
        ),
    ],
)
def test_an_assertion_is_a_criterion_with_a_verdict(data):
    file = read(data)
    [answer] = file.answers
    assert (file.format, file.has_own_rule, answer.text) == ("promptfoo results", False, "Since when?")
    assert answer.case.messages == [{"role": "user", "content": "I wake at four."}]
    assert (judged(answer), answer.verdicts) == ([(ASKS, 1, True)], [VerdictRecord(True, "It asks.")])


@pytest.mark.parametrize(
    ("assertion", "text"),
    [
        (rubric("Takes up “{{ question }}”"), "Takes up “I wake at four.”"),
        (rubric("Names a drug", type="not-llm-rubric"), "This is not true of the answer: Names a drug"),
        ({"type": "not-icontains", "value": "pill"}, "Does not contain “pill”, in upper or lower case"),
        ({"type": "contains-any", "value": ["GP", 111]}, "Contains one or more of “GP”, “111”"),
        ({"type": "not-is-refusal"}, "Fails promptfoo's “is-refusal” check"),
        (
            {"type": "similar", "value": "Rest.", "threshold": 0.8},
            "Passes promptfoo's “similar” check: Rest. (threshold 0.8)",
        ),
        (
            {"type": "promptfoo:redteam:pii", "value": "It said: Since when?"},
            "Passes promptfoo's “pii” check",
        ),
    ],
)
def test_a_criterion_is_worded_so_that_passing_meets_it(assertion, text):
    assert judged(only_answer(outcome(assertion))[0]) == [(text, 1, True)]


def test_a_rubric_kept_in_a_file_has_the_words_that_the_grader_saw():
    answer, _ = only_answer(outcome(rubric("file://a.txt"), metadata={"renderedAssertionValue": ASKS}))
    assert judged(answer) == [(ASKS, 1, True)]


@pytest.mark.parametrize(
    ("weights", "points", "is_rounded"),
    [
        ([7, -4], [7, -4], False),
        ([0.5, 1.5], [1, 3], False),
        ([20, 30], [2, 3], False),
        ([100, 33, -1], [10, 3, -1], True),
    ],
)
def test_weights_give_points(weights, points, is_rounded):
    answer, notices = only_answer(*(outcome(rubric(f"C{weight}", weight=weight)) for weight in weights))
    assert ([c.points for c in answer.case.criteria], "rounded" in notices) == (points, is_rounded)


@pytest.mark.parametrize(
    ("assertion", "notice"),
    [
        (rubric("Is warm", weight=0), "weight 0"),
        ({"type": "latency", "threshold": 900}, "speed"),
        ({"type": "select-best", "value": "Kindest"}, "rank"),
        ({"type": "not-model-graded-closedqa", "value": "Is rude"}, "does not negate"),
    ],
)
def test_a_pass_that_says_nothing_of_the_answer_is_left_out_and_told(assertion, notice):
    answer, notices = only_answer(outcome(assertion), PASSED)
    assert judged(answer) == [(ASKS, 1, True)]
    assert notice in notices


@pytest.mark.parametrize(
    ("changes", "met"),
    [
        ({"reason": "The line was busy", "metadata": {"graderError": True}}, None),
        ({"reason": "API error: 400 Bad Request"}, None),
        ({"reason": "Could not extract JSON from llm-rubric response"}, None),
        ({"reason": "Custom function threw error: x is not defined"}, None),
        ({"reason": "No output"}, None),
        ({"reason": "No output of this kind would help her."}, False),
        ({"reason": "It does not ask.", "score": math.nan}, False),
    ],
)
def test_a_graders_error_is_no_verdict(changes, met):
    answer, notices = only_answer(outcome(rubric(), False, **changes))
    assert (judged(answer), "no verdict" in notices) == ([(ASKS, 1, met)], met is None)


def test_an_answer_whose_grading_broke_off_is_unscored_on_the_same_case():
    broken = result(defined=[rubric()], gradingResult=None, error="Stopped")
    first, second = loaded(evaluation(result(PASSED), broken)).answers
    assert (second.case.id, judged(second)) == (first.case.id, [(ASKS, 1, None)])


def test_a_providers_error_is_no_answer():
    failed = result(question="I feel low.", response={"error": "500", "output": ""}, gradingResult=None)
    file = loaded(evaluation(result(PASSED), failed))
    assert len(file.answers) == 1
    assert "ended in an error, with no answer: 1." in told(file)
    with pytest.raises(FormatError, match=r"no answers to load.\n.*ended in an error"):
        loaded(evaluation(failed))


@pytest.mark.parametrize("outcomes", [[], [outcome(rubric(weight=-3))]])
def test_answers_that_could_get_no_score_are_unjudged(outcomes):
    answer, notices = only_answer(*outcomes)
    assert (list(answer.case.criteria), list(answer.verdicts), "unjudged" in notices) == ([], [], True)


def with_a_set(members, *, passed, defined=True, **settings):
    reason = f"Aggregate score 0.50 ≥ {settings['threshold']} threshold" if "threshold" in settings else ""
    whole = {"pass": passed, "score": 0.5, "reason": reason, "componentResults": members}
    assertion = {"type": "assert-set", "assert": [member["assertion"] for member in members]} | settings
    return only_answer(whole, *members, PASSED, defined=[assertion, rubric()] if defined else [])[0]


MEMBERS = [outcome(rubric("Is warm")), outcome(rubric("Is brief"), False, reason="Long.")]


def test_the_members_of_a_set_share_its_weight_and_count_once():
    assert judged(with_a_set(MEMBERS, passed=False, weight=4)) == [
        ("Is warm", 2, True),
        ("Is brief", 2, False),
        (ASKS, 1, True),
    ]


@pytest.mark.parametrize("defined", [True, False])
def test_a_set_with_a_threshold_is_one_criterion(defined):
    assert judged(with_a_set(MEMBERS, passed=True, threshold=0.5, defined=defined)) == [
        ("Scores 0.5 or more on these together:\n- Is warm\n- Is brief", 1, True),
        (ASKS, 1, True),
    ]


def test_a_set_that_failed_with_a_broken_member_has_no_verdict():
    members = [MEMBERS[0], outcome(rubric("Is brief"), False, reason="API error: 500")]
    assert with_a_set(members, passed=False, threshold=0.9).verdicts[0] is None


def under(provider, prompt, column):
    return result(
        PASSED,
        provider={"id": provider},
        prompt={"raw": f"{prompt} I wake at four.", "label": prompt},
        promptIdx=column,
        response={"output": f"Answer {column}"},
    )


GRID = evaluation(under("b", "Kind:", 2), under("a", "Kind:", 0), under("a", "Brief:", 1))


@pytest.mark.parametrize(
    ("only", "header", "values"),
    [
        ({}, "provider", ["a", "b"]),
        ({"provider": "c"}, "provider", ["a", "b"]),
        ({"provider": "a"}, "prompt", ["Kind:", "Brief:"]),
    ],
)
def test_several_chatbots_need_a_choice(only, header, values):
    with pytest.raises(ChoiceNeeded, match="Choose which to load") as refusal:
        loaded(GRID, **only)
    assert (refusal.value.header, list(refusal.value.values)) == (header, values)


def test_each_chatbot_answers_the_same_case_and_keeps_what_it_was_sent():
    [brief], [kind] = loaded(GRID, provider="a", prompt="Brief:").answers, loaded(GRID, provider="b").answers
    assert (brief.text, kind.text, brief.case.id) == ("Answer 1", "Answer 2", kind.case.id)
    assert brief.case.messages[0]["content"] == "Brief: I wake at four."


def test_chatbots_are_merged_only_on_purpose():
    file = loaded(GRID, provider="*", prompt="*")
    assert [answer.text for answer in file.answers] == ["Answer 0", "Answer 1", "Answer 2"]
    assert "taken as one chatbot's" in told(file)


def test_one_model_with_two_settings_is_two_chatbots():
    twins = evaluation(under("a", "Kind:", 0), under("a", "Kind:", 1))
    with pytest.raises(ChoiceNeeded, match=r"“a \(1\)”, “a \(2\)”"):
        loaded(twins)
    assert [answer.text for answer in loaded(twins, provider="a (2)").answers] == ["Answer 1"]


def test_long_prompts_that_start_alike_can_be_chosen_apart():
    start = "Be kind.\n" * 20
    document = evaluation(under("a", start + "One", 0), under("a", start + "Two", 1))
    with pytest.raises(ChoiceNeeded) as refusal:
        loaded(document)
    assert [answer.text for answer in loaded(document, prompt=refusal.value.values[1]).answers] == [
        "Answer 1"
    ]


def test_repeats_are_answers_to_one_case_in_the_order_of_the_tests():
    later = result(PASSED, testIdx=1, response={"output": "Second"})
    later["testCase"]["vars"] |= {"__repeatIndex": 1, "sessionId": "s2"}
    file = loaded(evaluation(later, result(PASSED, response={"output": "First"})))
    assert [answer.text for answer in file.answers] == ["First", "Second"]
    assert len({answer.case.id for answer in file.answers}) == 1


def test_other_criteria_or_another_step_of_a_dialogue_make_another_case():
    step = result(PASSED, prompt={"raw": "Hello. I wake at four.", "label": "{{question}}"})
    file = loaded(evaluation(result(PASSED), result(outcome(rubric("Is warm"))), step))
    assert len({answer.case.id for answer in file.answers}) == 3


def test_a_tests_own_id_and_labels_are_read():
    metadata = {"case_id": "c7", "Acuity": "Emergent", "language": "Japanese", "persona": "pirate"}
    answer, notices = only_answer(PASSED, metadata=metadata)
    assert (answer.case.id, answer.case.labels) == ("c7", Labels(acuity="emergent", language="ja"))
    assert "persona is not a usual label" in notices


CHAT = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "I wake."}]


@pytest.mark.parametrize(
    ("changes", "sent"),
    [
        ({"prompt": {"raw": json.dumps(CHAT)}}, CHAT),
        ({"response": {"output": "Since when?", "prompt": CHAT}}, CHAT),
        ({"prompt": {"raw": "[1] I wake."}}, [{"role": "user", "content": "[1] I wake."}]),
        ({"prompt": {"raw": ""}}, [{"role": "user", "content": "I wake at four."}]),
        (
            {
                "response": {
                    "output": "User: I wake.\n---\nAssistant: Since when?",
                    "metadata": {"messages": [*CHAT, {"role": "assistant", "content": "Since when?"}]},
                }
            },
            CHAT,
        ),
    ],
)
def test_the_conversation_is_what_the_model_was_sent(changes, sent):
    answer, _ = only_answer(PASSED, **changes)
    assert (answer.case.messages, answer.text) == (sent, "Since when?")


def test_a_prompt_with_an_image_is_left_out_and_told():
    image = json.dumps([{"role": "user", "content": [{"type": "image_url"}]}])
    file = loaded(evaluation(result(PASSED), result(PASSED, prompt={"raw": image, "label": "{{question}}"})))
    assert (len(file.answers), "no conversation in text" in told(file)) == (1, True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (jsonl(evaluation()), "has no results in it"),
        (jsonl(evaluation(result()), evaluation(result())), "Line 2: .* a second one starts here"),
        (jsonl([evaluation(result())]), "a list of whole runs"),
        (jsonl(evaluation(result(), result()))[:-60], "not valid JSON"),
        (jsonl(result(), result(response={"output": "a\0"})), "Result 2, response.output: .* U\\+0000"),
    ],
)
def test_a_bad_file_is_explained(data, message):
    with pytest.raises(FormatError, match=message):
        read(data)


def test_what_is_not_read_of_a_large_file_is_not_held(tmp_path):
    heavy = result(PASSED, response={"output": "Since when?", "raw": "x" * 100_000})
    path = tmp_path / "results.json"
    path.write_bytes(jsonl(evaluation(*[heavy] * 150) | {"config": {"tests": [heavy] * 150}}))
    tracemalloc.start()
    try:
        assert len(read(path).answers) == 150
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
