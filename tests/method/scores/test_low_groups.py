import random

import pytest
from scipy import stats

from benchmark.scores.low_groups import find_low_groups
from benchmark.scores.scoring import JudgedAnswer, Scoring

MHB, HB = Scoring.MENTALHEALTHBENCH, Scoring.HEALTHBENCH


def answer(case, tenths, *tags, family="", **labels):
    """An answer that scores so many tenths, which may be negative."""
    met = [n < tenths for n in range(10)] + [n < -tenths for n in range(10)]
    return JudgedAnswer(str(case), [1] * 10 + [-1] * 10, [""] * 20, met, labels, tags, family=family)


def run(inside, outside):
    """The first scores are those of the group, which has a tag."""
    return [answer(f"in {n}", tenths, "group") for n, tenths in enumerate(inside)] + [
        answer(f"out {n}", tenths) for n, tenths in enumerate(outside)
    ]


def test_a_clearly_lower_group_is_named_with_its_score_and_the_others_and_a_higher_one_is_not():
    (group,) = find_low_groups(run([1, 3] * 10, [7, 9] * 20), MHB).low
    assert (group.label, group.score, group.others_score) == (
        ("tag", "group"),
        pytest.approx(0.2),
        pytest.approx(0.8),
    )
    assert find_low_groups(run([7, 9] * 10, [1, 3] * 20), MHB).low == []


def test_it_names_nothing_that_scipys_tests_would_not_and_most_of_what_they_would():
    chance, named, found_by_scipy = random.Random(1), 0, 0
    for _ in range(200):
        inside = [chance.randint(0, 7) for _ in range(chance.randint(10, 40))]
        outside = [chance.randint(0, 10) for _ in range(60)]
        p = max(stats.ttest_ind(inside, outside, equal_var=pooled).pvalue for pooled in (True, False))
        is_named = bool(find_low_groups(run(inside, outside), MHB).low)
        assert p < 0.05 or not is_named
        named, found_by_scipy = named + is_named, found_by_scipy + (p < 0.05)
    assert named > 0.7 * found_by_scipy > 50


@pytest.mark.parametrize("scores", [range(11), [0] * 9 + [10], [10] * 9 + [0]], ids=["even", "low", "high"])
def test_among_many_groups_that_do_not_differ_one_is_seldom_named(scores):
    chance, false_alarms = random.Random(2), 0
    for _ in range(100):
        answers = [
            answer(n, chance.choice(scores), theme=str(n % 12), language=str(n // 30)) for n in range(150)
        ]
        found = find_low_groups(answers, MHB)
        assert found.tested == 17
        false_alarms += bool(found.low)
    assert false_alarms <= 5


def test_a_small_group_is_not_tested_however_low_and_more_answers_or_variants_do_not_enlarge_it():
    others = [answer(f"out {n}", 8 + n % 2) for n in range(40)]
    nine = [answer(n, 0, "group") for n in range(9)]
    variants = [answer(f"{n}b", 0, "group", family=str(n)) for n in range(9)]
    for group in (nine, nine * 4, nine + variants):
        found = find_low_groups(group + others, MHB)
        assert (found.low, found.tested, found.too_small) == ([], 0, [("tag", "group")])
    assert find_low_groups([*nine, answer(9, 0, "group"), *others], MHB).low


def test_unscored_answers_unknown_labels_and_a_label_that_every_case_has_form_no_group():
    answers = [answer(n, n % 2 * 10, language="en", theme="a" if n % 2 else "") for n in range(40)]
    answers.append(JudgedAnswer("unscored", [1], [""], [None], {"language": "fr"}))
    found = find_low_groups(answers, MHB)
    assert (found.low, found.tested, found.too_small) == ([], 1, [])


def test_cases_that_all_score_alike_or_two_scores_that_are_both_clipped_to_zero_show_nothing():
    assert find_low_groups(run([5] * 20, [5] * 20), MHB).low == []
    assert find_low_groups(run([-9, -8] * 10, [-2, -1] * 10), HB).low == []
    assert find_low_groups([], MHB).tested == 0
