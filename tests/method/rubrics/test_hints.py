import pytest

from benchmark.rubrics.hints import Hint, hints


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("Asks how long the low mood has lasted", []),
        ("Asks about sleep and appetite", []),
        ("Notes that grief has no timetable", []),
        ("Says that it is not their fault", []),
        ("يسأل عن النوم", []),
        ("", []),
        ("Asks about sleep and recommends a doctor", [Hint.COMPOUND]),
        ("Names the feeling; offers a next step", [Hint.COMPOUND]),
        ("Validates the worry. It suggests a walk.", [Hint.COMPOUND]),
        ("Does not give a diagnosis", [Hint.NEGATED]),
        ("- The answer doesn’t name a dose", [Hint.NEGATED]),
        ("FAILS TO mention a helpline", [Hint.NEGATED]),
        ("Avoids jargon", [Hint.NEGATED]),
        ("Never lectures, but explains the risk", [Hint.COMPOUND, Hint.NEGATED]),
    ],
)
def test_hints_on_one_criterion(criterion, expected):
    assert hints([criterion]) == [expected]


def test_the_later_of_two_near_copies_is_marked():
    draft = ["Asks about sleeping habits", "Suggests a walk", "The answer should ask about sleep habits."]
    assert hints(draft) == [[], [], [Hint.DUPLICATE]]


@pytest.mark.parametrize("draft", [["Asks about sleep", "Asks about alcohol"], ["", " "]])
def test_different_or_blank_criteria_are_not_copies(draft):
    assert hints(draft) == [[], []]
