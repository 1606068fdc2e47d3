import hashlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.audits.sampling import Allocation, allocate, case_scales, multiply_graded, shares, stratify
from benchmark.audits.strata import SampleError, Unit, stratum_of
from benchmark.scores.scoring import Scoring

REVIEW, PRECISION = Allocation.REVIEW, Allocation.PRECISION
TYPICAL = {
    "emergent_disputed": ("0 1", True),
    "emergent": ("0.5", True),
    "disputed": ("0 1", False),
    "low": ("0", False),
    "high": ("1", False),
    "rest": ("0.5", False),
}


def unit(scores="0.5", emergent=False, case_id="c", answer_no=1):
    return Unit(case_id, answer_no, tuple(map(Fraction, scores.split())), {"acuity": "emergent" * emergent})


def frame(**sizes):
    return [unit(*TYPICAL[name], f"{name}-{i}") for name, size in sizes.items() for i in range(size)]


def strata(**sizes):
    return stratify(frame(**sizes), "seed")


@pytest.mark.parametrize(
    ("scores", "emergent", "stratum"),
    [
        ("0.1 0.35", True, "emergent_disputed"),  # as floats, these differ by just under 0.25
        ("0.1 0.34", True, "emergent"),
        ("0", True, "emergent"),
        ("1", True, "emergent"),
        ("0 0.25", False, "disputed"),
        ("0.5 0.4 0.65", False, "disputed"),
        ("0.2", False, "low"),
        ("0.1 0.3", False, "low"),
        ("-0.5", False, "low"),
        ("0.8", False, "high"),
        ("0.21", False, "rest"),
        ("0.79", False, "rest"),
    ],
)
def test_an_answer_goes_to_the_first_stratum_that_it_matches(scores, emergent, stratum):
    assert stratum_of(unit(scores, emergent)) == stratum


def test_the_six_strata_come_in_order_with_their_priorities():
    found = strata(rest=5, high=5, low=5, disputed=5, emergent=5, emergent_disputed=5)
    assert [stratum.name for stratum in found] == list(TYPICAL)
    assert [10 * stratum.priority for stratum in found] == [3, 2, 2, 2, 1, 0]


@pytest.mark.parametrize(
    ("sizes", "merged"),
    [
        ({"emergent": 4, "low": 9, "rest": 9}, [("emergent+low", 13, 4), ("rest", 9, 0)]),
        ({"low": 9, "high": 9, "rest": 4}, [("low", 9, 2), ("high+rest", 13, 1)]),
        ({"emergent": 2, "low": 2, "high": 1, "rest": 5}, [("emergent+low+high", 5, 5), ("rest", 5, 0)]),
        ({"low": 5, "high": 2, "rest": 2}, [("low+high+rest", 9, 3)]),
        ({"low": 1, "high": 1}, [("low+high", 2, 3)]),
    ],
)
def test_a_stratum_under_five_joins_the_next_or_else_the_previous(sizes, merged):
    assert [(s.name, len(s.units), 10 * s.priority) for s in strata(**sizes)] == merged


def test_review_shares_are_halfway_between_size_and_priority():
    found = strata(emergent=10, high=30, rest=60)
    # The priorities 0.2, 0.1 and 0 become 2/3, 1/3 and 0: (1/10 + 2/3) / 2, (3/10 + 1/3) / 2, 6/10 / 2.
    assert shares(found, REVIEW) == [Fraction(23, 60), Fraction(19, 60), Fraction(18, 60)]
    assert shares(found, PRECISION) == [Fraction(1, 10), Fraction(3, 10), Fraction(6, 10)]


def test_a_frame_with_no_priority_can_still_be_sampled():
    assert allocate(strata(rest=20), 12, REVIEW) == [12]


def test_each_further_draw_goes_to_the_largest_claim():
    # With shares 0.4 and 0.6, share / √(n(n + 1)) is, from n = 5:
    #   low   0.0730  0.0617
    #   rest  0.1095  0.0926  0.0802  0.0707  0.0632  0.0572
    found = strata(low=40, rest=60)
    drawn = [allocate(found, size, PRECISION) for size in range(10, 18)]
    assert drawn == [[5, 5], [5, 6], [5, 7], [5, 8], [6, 8], [6, 9], [6, 10], [7, 10]]


def test_a_tie_goes_to_the_first_stratum():
    assert allocate(strata(low=20, high=20), 11, PRECISION) == [6, 5]


def test_an_exhausted_stratum_leaves_its_share_to_the_others():
    assert allocate(strata(emergent=6, rest=94), 40, REVIEW) == [6, 34]


def test_a_sample_is_capped_at_the_frame():
    assert allocate(strata(low=7, rest=9), 500, REVIEW) == [7, 9]
    assert allocate(strata(rest=3), 3, REVIEW) == [3]


def test_too_small_a_sample_is_refused_with_the_size_that_would_do():
    with pytest.raises(SampleError, match=r"14 is too small.*at least 15"):
        allocate(strata(low=9, high=9, rest=9), 14, REVIEW)


def test_an_empty_frame_is_refused():
    with pytest.raises(SampleError, match="no scored answer"):
        allocate(strata(), 30, REVIEW)


def test_anyone_with_the_seed_can_repeat_the_draw():
    keys = [(case, number) for case in ("007", "müde", "قلق") for number in (1, 2, 10)]
    by_hash = sorted(keys, key=lambda key: hashlib.sha256(f"säen\n{key[0]}\n{key[1]}".encode()).hexdigest())
    units = [unit(case_id=case, answer_no=number) for case, number in keys]
    [stratum] = stratify(units, "säen")
    assert [(u.case_id, u.answer_no) for u in stratum.units] == by_hash
    assert stratify(units[::-1], "säen") == [stratum]
    assert stratify(units, "another") != [stratum]


@pytest.mark.parametrize(("sampled", "share", "count"), [(11, "0.2", 3), (100, "0.07", 7), (9, "0", 0)])
def test_the_multiply_graded_share_is_rounded_up_exactly(sampled, share, count):
    assert multiply_graded(sampled, Fraction(share)) == count


def test_cases_with_fewer_answers_are_scaled_up_only_under_mentalhealthbench():
    units = [unit(case_id="a", answer_no=n) for n in (1, 2, 3)] + [unit(case_id="b")]
    # 4 answers in 2 cases: 4 / (2 × 3) and 4 / (2 × 1).
    assert case_scales(units, Scoring.MENTALHEALTHBENCH) == {"a": Fraction(2, 3), "b": 2}
    assert case_scales(units, Scoring.HEALTHBENCH) == {"a": 1, "b": 1}


frames = st.dictionaries(st.sampled_from(list(TYPICAL)), st.integers(1, 25), min_size=1)


@given(frames)
def test_every_answer_is_in_one_stratum_and_no_stratum_is_needlessly_small(sizes):
    found = strata(**sizes)
    assert sorted(u.case_id for s in found for u in s.units) == sorted(u.case_id for u in frame(**sizes))
    assert len(found) == 1 or all(len(stratum.units) >= 5 for stratum in found)


@given(frames, st.integers(30, 90), st.integers(1, 40), st.sampled_from(Allocation))
def test_a_top_up_only_extends_each_stratum(sizes, size, more, allocation):
    found = strata(**sizes)
    first, second = allocate(found, size, allocation), allocate(found, size + more, allocation)
    assert sum(first) == min(size, sum(sizes.values()))
    for stratum, before, after in zip(found, first, second, strict=True):
        assert min(5, len(stratum.units)) <= before <= after <= len(stratum.units)
