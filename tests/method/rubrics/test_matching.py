import pytest

from benchmark.rubrics.matching import quotes, stems

SECRET = "Suggests keeping a sleep diary for two weeks"


def test_endings_case_and_filler_do_not_change_the_stems():
    assert (
        stems("The response explores the user’s worries.") == stems("Exploring worry") == ["explor", "worr"]
    )


@pytest.mark.parametrize(
    ("note", "quoted"),
    [
        ("Think about KEEPING a sleep-diary, perhaps", True),
        ("Would a sleep diary help?", False),
        ("", False),
    ],
)
def test_four_words_running_are_a_quotation(note, quoted):
    assert quotes(note, [SECRET], known=[]) is quoted


def test_a_short_secret_is_quoted_only_whole():
    assert quotes("Add one that names lithium.", ["Names lithium"], known=[])
    assert not quotes("Add one on lithium.", ["Names lithium", ""], known=[])


def test_words_that_the_reader_already_has_are_no_secret():
    assert not quotes("Is keeping a sleep diary wise?", [SECRET], known=["I tried keeping a sleep diary."])
