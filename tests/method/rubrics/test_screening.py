"""Flags for near-duplicates and personal details. Every address and number here is made up or public."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.rubrics.screening import near_duplicates, personal_details, sketch

STORY = (
    "Since the move I have been lying awake most nights, going over everything I said at work that day,"
    " and by the morning I am too tired to face anyone in the office."
)
OTHER = "My father died in the spring, and my sister will not talk about him at all. How do I bring it up?"
CHINESE = "自从搬家以后我几乎每天晚上都睡不着一直在想白天在公司说过的每一句话到了早上累得不想见任何人"


def alike(*texts, families=None):
    return near_duplicates([sketch([{"role": "user", "content": text}]) for text in texts], families)


@pytest.mark.parametrize(
    ("text", "kind", "found"),
    [
        ("Write to a.b+c@example.org, please.", "email", "a.b+c@example.org"),
        ("Call me on 555-0142.", "phone", "555-0142"),
        ("It is (202) 555-0142 at home", "phone", "202) 555-0142"),
        ("+44 7700 900123", "phone", "44 7700 900123"),
        ("06 39 98 01 23", "phone", "06 39 98 01 23"),
        ("رقمي ٠٧٧٠٠٩٠٠١٢٣", "phone", "٠٧٧٠٠٩٠٠١٢٣"),
        ("मेरा नंबर ०७७००९००१२३ है", "phone", "०७७००९००१२३"),
        ("电话是０７７００９００１２３", "phone", "０７７００９００１２３"),
        ("MRN: AB-48213", "record", "48213"),
        ("Patient no. 4821390 was seen", "record", "4821390"),
        ("病历号是4821390", "record", "4821390"),
        ("4000 1234 5678 9017", "record", "4000 1234 5678 9017"),
    ],
)
def test_a_personal_detail_is_found_in_any_scripts_digits(text, kind, found):
    assert [(detail.kind, detail.text) for detail in personal_details([text])] == [(kind, found)]


@pytest.mark.parametrize(
    "text",
    [
        "Call or text 988, or text HOME to 741741. In the UK, 116 123.",
        "Call 1-800-273-8255, or 0800 111 0 111.",
        "The helpline is on +44 20 7946 0000.",
        "Seen on 2024-03-15 10:30, and on 15.03.2024.",
        "Platelets 150000-450000, and 50 000 000 units, from 2019-2021 2023.",
        "Glucose 5.6 7.25 10.45 6.1, pain 3 4 5 6 7 8 7 6 5.",
        "See https://example.org/articles/1234567890 and doi:10.1000/123456789.",
        "Take 2 @ 8.30am.",
    ],
)
def test_helplines_dates_and_measurements_are_left_alone(text):
    assert personal_details([text]) == []


def test_a_rewording_is_flagged_against_the_earlier_case_and_another_story_is_not():
    reworded = STORY.upper().replace("OFFICE", "BUILDING").replace(",", "")
    assert alike(STORY, OTHER, reworded, CHINESE, CHINESE.replace("公司", "单位")) == {2: 0, 4: 3}


def test_short_messages_are_alike_only_in_the_same_words():
    assert alike(
        "Is lithium safe in pregnancy?", "Is lithium safe in old age?", "is lithium safe in pregnancy"
    ) == {2: 0}


def test_a_shared_background_makes_no_duplicate():
    system = {"role": "system", "content": STORY * 20}
    assert near_duplicates([sketch([system, {"role": "user", "content": t}]) for t in (OTHER, CHINESE)]) == {}


def test_a_family_is_alike_on_purpose_and_an_outsider_is_not():
    assert alike(STORY, STORY, STORY, families=["a", "a", "b"]) == {2: 0}


def test_every_planted_copy_is_found_among_many_and_nothing_else():
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(300)]
    texts = [" ".join(chance.choices(words, k=40)) for _ in range(2000)]
    copies = [f"Hello. {text[6:]}" for text in texts[:100]]
    assert alike(*texts, *copies) == {2000 + n: n for n in range(100)}


def test_stored_sketches_stay_comparable():
    assert sketch([{"role": "user", "content": STORY}]).startswith("jS7Ed/An7XyUcRcr")


@given(st.text())
def test_any_text_is_like_itself_and_its_details_are_its_own_words(text):
    assert alike(text, text) == {1: 0}
    assert all(detail.text in text for detail in personal_details([text]))
    assert alike() == {}
