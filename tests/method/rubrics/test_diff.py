import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.rubrics.diff import differ, marked, pieces, words

SIGNS = {"same": "{}", "removed": "[-{}]", "added": "[+{}]"}


def shown(found):
    return "".join(SIGNS[piece.state].format(piece.text) for piece in found)


def said(*turns):
    return [{"role": role, "content": text} for role, text in turns]


@pytest.mark.parametrize(
    "before, after, expected",
    [
        ("It happened once.", "It happened twice.", "It happened [-once][+twice]."),
        ("I told a friend", "You asked a doctor", "[-I told a friend][+You asked a doctor]"),
        ("我昨天失眠了。", "我每天失眠了。", "我[-昨][+每]天失眠了。"),
        ("ฉันกินยา", "ฉันไม่กินยา", "ฉัน[+ไม่]กินยา"),
        ("حدث هذا مَرَّة اليوم", "حدث هذا مِرَارًا اليوم", "حدث هذا [-مَرَّة ][+مِرَارًا ]اليوم"),
        ("मैं दुखी हूँ", "मैं दुखा हूँ", "मैं [-दुखी ][+दुखा ]हूँ"),
        ("ok 👩\u200d⚕️", "ok 👩\u200d🏫", "ok [-👩\u200d⚕️][+👩\u200d🏫]"),
    ],
)
def test_a_difference_is_marked_by_word_or_where_there_are_no_spaces_by_character(before, after, expected):
    assert shown(pieces(before, after)) == expected


def test_white_space_and_the_encoding_of_an_accent_are_no_difference():
    assert not differ(said(("user", "Un café,  por favor")), said(("user", " Un cafe\u0301,\npor favor ")))
    assert differ(said(("user", "now here")), said(("user", "nowhere")))


def test_a_message_that_is_removed_or_added_leaves_the_others_paired():
    before = said(("system", "Takes lithium."), ("user", "I feel shaky today"))
    after = said(("user", "Hi"), ("assistant", "Hello"), ("user", "I feel calm today"))
    assert sorted(shown(message.pieces) for message in marked(before, after)) == [
        "I feel [-shaky ][+calm ]today", "[+Hello]", "[+Hi]", "[-Takes lithium.]",
    ]  # fmt: skip


def test_a_long_rewritten_stretch_is_marked_whole():
    before, after = (
        " ".join(["Start", *(f"{side}{n} and also" for n in range(500)), side, "end"]) for side in "ab"
    )
    assert [piece.state for piece in pieces(before, after)] == ["same", "removed", "added", "same"]


@given(*[st.text("ab 我\u0301.\n", max_size=25)] * 2)
def test_the_pieces_give_back_both_texts(before, after):
    found = pieces(before, after)
    assert "".join(words(before)) == before
    assert "".join(p.text for p in found if p.state != "removed") == after.strip()
    assert "".join("".join(p.text for p in found if p.state != "added").split()) == "".join(before.split())
