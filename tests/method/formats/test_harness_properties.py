import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats import FormatError
from tests.method.formats import harness_files as files
from tests.method.formats.test_bad_files import with_one_value_replaced
from tests.method.rows import health_row

WORDS = st.text('ab é睡\n:"[]', min_size=1, max_size=8).map(lambda text: f"Says {text}.")
CHECKS = st.dictionaries(
    WORDS, st.tuples(st.integers(1, 10), st.sampled_from([True, False, None])), max_size=4
)
SUITES = st.dictionaries(WORDS, CHECKS, min_size=1, max_size=4)


def as_promptfoo(suite):
    def outcome(text, weight, met):
        error = {"reason": "API error: 500"} if met is None else {}
        return files.outcome(files.rubric(text, weight=weight), bool(met), **error)

    return files.evaluation(
        *(files.result(*(outcome(t, *rest) for t, rest in checks), question=asked) for asked, checks in suite)
    )


def as_deepeval(suite):
    def metric(text, _, met):
        return files.metric(text, bool(met), error="Timed out" if met is None else None)

    return files.run_of(
        *(
            files.single_turn(*(metric(t, *rest) for t, rest in checks), input=asked)
            for asked, checks in suite
        )
    )


@pytest.mark.parametrize(("write", "has_weights"), [(as_promptfoo, True), (as_deepeval, False)])
@given(suite=SUITES)
def test_a_suite_reads_back_and_keeps_its_ids_in_any_order(write, has_weights, suite):
    listed = [(asked, list(checks.items())) for asked, checks in suite.items()]
    answers = files.loaded(write(listed)).answers
    assert [(answer.case.messages[0]["content"], files.judged(answer)) for answer in answers] == [
        (asked, [(text, weight if has_weights else 1, met) for text, (weight, met) in checks])
        for asked, checks in listed
    ]
    ids = [answer.case.id for answer in answers]
    backwards = files.loaded(write([(asked, checks[::-1]) for asked, checks in listed[::-1]])).answers
    assert [answer.case.id for answer in backwards] == ids[::-1]
    assert len(set(ids)) == len(suite)


@given(st.lists(st.floats(0.001, 1000), min_size=1, max_size=5))
def test_points_keep_each_weights_share_of_the_largest(weights):
    [answer] = files.loaded(as_promptfoo([("Hi", [("Asks", (weight, True)) for weight in weights])])).answers
    points = [criterion.points for criterion in answer.case.criteria]
    assert all(type(worth) is int and 1 <= worth <= 10 for worth in points)
    assert [worth / max(points) for worth in points] == pytest.approx(
        [weight / max(weights) for weight in weights], abs=0.1
    )


MEMBER = files.outcome(files.rubric(weight=2), metadata={"renderedAssertionValue": "Asks"})
DOCUMENTS = [
    files.evaluation(
        files.result(
            {"pass": True, "reason": "", "componentResults": [MEMBER]},
            MEMBER,
            defined=[{"type": "assert-set", "threshold": 0.5, "weight": 1, "assert": [MEMBER["assertion"]]}],
            metadata={"case_id": "c1", "acuity": "emergent"},
            response={"output": "Oh", "prompt": "Hi", "metadata": {"messages": []}},
        )
    ),
    files.run_of(
        files.single_turn(files.metric(), metadata={"model": "a", "language": "en"}, order=0),
        conversations=[{"metricsData": [], "turns": [{"role": "user", "content": "Hi"}]}],
    ),
    health_row(
        response="Oh",
        metadata={"lang": "en"},
        responses=[{"response_dict": {"criteria_met": True}, "points": 6}],
    ),
]


@pytest.mark.parametrize("document", DOCUMENTS)
def test_a_wrong_value_anywhere_gives_sound_records_or_a_refusal(document):
    for other in (None, True, -3, 10**400, 1e-320, math.nan, "", "\ud83d", [], [None], [[]], {}, {"text": 1}):
        for changed in with_one_value_replaced(document, other):
            try:
                file = files.loaded(changed)
            except FormatError as error:
                assert str(error).encode()
                continue
            for answer in getattr(file, "answers", ()):
                case, reasons = answer.case, [verdict.explanation for verdict in answer.verdicts if verdict]
                assert "".join([case.id, answer.text, *reasons, *file.notices]).encode()
                assert case.messages[-1]["role"] == "user"
                assert all(c.text.encode().strip() and 1 <= abs(c.points) <= 10 for c in case.criteria)
