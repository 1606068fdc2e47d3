from itertools import product

import pytest

from benchmark.retention import Stance, is_retained

STANCES = {"+": Stance.AGREE, "-": Stance.OPPOSE, ".": Stance.NONE}

# fmt: off
KEPT = {
    "+++": True,  "++.": True,  "++-": False,
    "+.+": True,  "+..": False, "+.-": False,
    "+-+": False, "+-.": False, "+--": False,
    ".++": True,  ".+.": False, ".+-": False,
    "..+": False, "...": False, "..-": False,
    ".-+": False, ".-.": False, ".--": False,
    "-++": False, "-+.": False, "-+-": False,
    "-.+": False, "-..": False, "-.-": False,
    "--+": False, "--.": False, "---": False,
}
# fmt: on


@pytest.mark.parametrize("combination", ["".join(signs) for signs in product("+.-", repeat=3)])
def test_every_combination_of_three_stances(combination):
    assert is_retained([STANCES[sign] for sign in combination]) is KEPT[combination]


@pytest.mark.parametrize(("given", "kept"), [("", False), ("+", False), ("++", True), ("+-", False)])
def test_an_absent_expert_does_not_lower_the_bar(given, kept):
    assert is_retained([STANCES[sign] for sign in given]) is kept


def test_stances_may_be_stored_text_and_read_only_once():
    assert is_retained(iter(["agree", "none", "agree"]))
    assert not is_retained(iter(["agree", "agree", "oppose"]))


def test_a_misspelt_veto_is_refused_and_not_ignored():
    with pytest.raises(ValueError, match="opose"):
        is_retained(["agree", "agree", "opose"])


def test_a_fourth_voter_is_refused():
    with pytest.raises(ValueError, match="at most three stances, not 4"):
        is_retained([Stance.AGREE, Stance.NONE, Stance.NONE, Stance.AGREE])
