from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.audits.strata import (
    FOR_PAIRS,
    Condition,
    Rule,
    SampleError,
    Unit,
    check,
    read_rule,
    split_by,
    stratum_of,
)


def unit(*scores, tags=(), **attributes):
    return Unit("case", 1, tuple(map(Fraction, scores)), attributes, tags)


def test_a_rule_is_read_whatever_its_spacing_and_capitals():
    assert read_rule(" Teens in crisis :Persona=Teen,acuity = emergent | HIGH_acuity , score<=.2,") == Rule(
        "Teens in crisis",
        (
            Condition("persona", ("teen",)),
            Condition("acuity", ("emergent", "high_acuity")),
            Condition("score", (), "<=", Fraction(1, 5)),
        ),
        Fraction(1, 5),
    )


def test_a_priority_is_exact_and_is_no_condition():
    assert read_rule("All: priority = 0.3") == Rule("All", (), Fraction(3, 10))


@pytest.mark.parametrize(
    ("conditions", "answer", "fits"),
    [
        ("score <= 0.3", unit("0.1", "0.5"), True),
        ("score < 0.3", unit("0.1", "0.5"), False),
        ("disagreement >= 0.2", unit("0.1", "0.2", "0.3"), True),  # in floats, 0.3 − 0.1 falls short
        ("disagreement > 0.2", unit("0.1", "0.2", "0.3"), False),
        ("gap >= 0.25", unit("-0.25"), True),
        ("score > -0.25", unit("-0.25"), False),
        ("persona = teen | adult", unit(persona="adult"), True),
        ("persona = teen, language = es", unit(persona="teen", language="en"), False),
        ("Urgency = Emergency | serious", unit(acuity="high_acuity"), True),
        ("urgency = everyday", unit(acuity="emergent"), False),
        ("acuity = emergency", unit(acuity="emergent"), True),
        ("theme = emergency", unit(theme="emergency"), True),
        ("persona = unknown", unit(), True),
        ("persona = unknown", unit(persona=""), True),
        ("tag = theme:Grief | other", unit(tags=["theme:Grief"]), True),
        ("tag = theme:grief", unit(tags=["theme:Grief"]), False),
    ],
)
def test_an_answer_fits_a_rule_if_every_condition_holds(conditions, answer, fits):
    assert read_rule(f"Name: {conditions}").fits(answer) is fits


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("persona = teen", "short name and a colon"),
        (" : persona = teen", "short name and a colon"),
        ("a+b: persona = teen", "short name and a colon"),
        ("a\0: persona = teen", "short name and a colon"),
        ("a" * 81 + ": persona = teen", "short name and a colon"),
        ("A: teen", "“teen” is not a condition"),
        ("A: persona =", "is not a condition"),
        ("A: colour = red", "use = with"),
        ("A: persona < teen", "use = with"),
        ("A: score = 0.5", "use = with"),
        ("A: priority > 0.5", "use = with"),
        ("A: score < 20", "“20” is not a number from -1 to 1"),
        ("A: score < nan", "not a number"),
        ("A: score < 1/0", "not a number"),
        ("A: score < 1e-999999999", "not a number"),
        ("A: priority = -0.1", "not a number from 0 to 1"),
    ],
)
def test_a_rule_that_cannot_be_read_is_refused_with_advice(line, advice):
    with pytest.raises(SampleError, match=advice):
        read_rule(line)


SUBJECTS = st.sampled_from(["score", "gap", "priority", "tag", "persona", ""])
SIGNS = st.sampled_from(["=", "<", ">=", " = ", "=="])
CONDITIONS = st.tuples(SUBJECTS, SIGNS, st.text("-.01e/|٣ \n", max_size=5) | st.text(max_size=5)).map("".join)


@given(st.text() | st.lists(CONDITIONS, max_size=3).map(lambda parts: "Name: " + ",".join(parts)))
def test_any_text_gives_a_usable_rule_or_a_refusal(text):
    try:
        rule = read_rule(text)
    except SampleError:
        return
    assert rule.name and 0 <= rule.priority <= 1
    assert rule.fits(unit("0.5", persona="teen")) in (True, False)


@pytest.mark.parametrize(
    ("difference", "acuity", "stratum"),
    [
        ("-0.25", "emergent", "emergent_apart"),
        ("0.24", "emergent", "emergent"),
        ("0.25", "", "apart"),
        ("-0.24", "non_acute", "rest"),
    ],
)
def test_pairs_are_sorted_by_acuity_and_by_their_gap_in_either_direction(difference, acuity, stratum):
    assert stratum_of(unit(difference, acuity=acuity), FOR_PAIRS) == stratum


def test_a_split_has_only_the_combinations_that_the_frame_has():
    frame = [unit("0.2", persona="teen"), unit("0.8", persona="teen"), unit("0.5"), unit(0, persona="teen")]
    rules = split_by(["persona", "score", "persona"], frame)
    names = ["persona=teen&low", "persona=teen&high", "persona=unknown&middle"]
    assert [rule.name for rule in rules] == names
    assert [stratum_of(answer, rules) for answer in frame] == [*names, names[0]]
    assert len({rule.priority for rule in rules}) == 1


def test_pairs_are_split_by_their_gap_and_not_by_their_score():
    rules = split_by(["score"], [unit("-0.9"), unit("0.1")], paired=True)
    assert [rule.name for rule in rules] == ["apart", "close"]


def test_splitting_by_nothing_makes_no_rule():
    assert split_by([], [unit(1)]) == ()


def test_an_unknown_split_is_refused_with_the_choices():
    with pytest.raises(SampleError, match=r"“colour”.*acuity"):
        split_by(["colour"], [unit(1)])


SCORES = st.sampled_from(["-0.5", "0", "0.2", "0.25", "0.8", "1"])


@given(
    st.lists(st.builds(unit, SCORES, SCORES, theme=st.sampled_from(["", "a", "B"])), max_size=12),
    st.booleans(),
)
def test_a_split_puts_every_answer_in_exactly_one_stratum(frame, paired):
    rules = split_by(["theme", "score", "disagreement"], frame, paired=paired)
    assert [sum(rule.fits(answer) for rule in rules) for answer in frame] == [1] * len(frame)


@pytest.mark.parametrize(
    ("names", "advice"),
    [(["a", "a"], "“a” is taken"), (["rest"], "“rest” is taken"), (range(101), "101 sampling groups")],
)
def test_strata_that_share_a_name_or_are_too_many_are_refused(names, advice):
    with pytest.raises(SampleError, match=advice):
        check([Rule(str(name)) for name in names])
