import random
import time

import pytest

from benchmark.logs.redaction import is_distinctive, marked, redacted
from tests import logs


def redact(*texts, given=(), kept=()):
    """The user's and the chatbot's, by turns."""
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return [redacted(pieces, kept) for pieces in marked(messages, given)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail jo.b+x@mail.example.org.", "mail [email]."),
        ("jo at example dot com", "[email]"),
        ("ring +44 7700 900123, or (202) 555-0143", "ring [phone], or [phone 2]"),
        ("it's 202.555.0143 (after 6)", "it's [phone] (after 6)"),
        ("text 07700900123 50 mg is my dose", "text [phone] 50 mg is my dose"),
        ("رقمي ٠٥٠١٢٣٤٥٦٧", "رقمي [phone]"),
        ("see https://example.org/me?id=3, or example.com/jo", "see [link], or [link 2]"),
        ("I'm @jo_b99 there, my snap is jo.b2", "I'm [username] there, my snap is [username 2]"),
        ("I live at 14 Alder Road, SW1A 1AA", "I live at [address], [address 2]"),
        ("i live at 14 alder road", "i live at [address]"),
        ("born 03/04/1991, I mean 4 March 1991", "born [date], I mean [date 2]"),
        ("my birthday is March 4th", "my birthday is [date]"),
        ("SSN 123-45-6789, NHS number 943 476 5919", "SSN [number], NHS number [number 2]"),
        ("my name is ottoline and I'm 15", "my name is [name] and I'm 15"),
        ("I'm Kwabena Osei. Osei is my dad's name", "I'm [name]. [name] is my dad's name"),
        ("my little brother Will says he will", "my little brother [name] says he will"),
        ("Dr. Okonkwo's note, and sarah's", "Dr. [name]'s note, and [name 2]'s"),
        ("At Oakfield High School. I work at Brightwell", "At [place]. I work at [place 2]"),
        ("me llamo Begoña y vivo en Zaragoza", "me llamo [name] y vivo en [place]"),
        ("اسمي ليلى وأنا متعبة", "اسمي [name] وأنا متعبة"),
        ("病历号是48213", "病历号是[number]"),
        ("my\xa0name\xa0is\xa0Declan\xa0Roe, +44\xa07700\xa0900123", "my\xa0name\xa0is\xa0[name], [phone]"),
        ("My name is İpek", "My name is [name]"),
    ],
)
def test_what_is_replaced(text, expected):
    assert redact(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "Call or text 988, or 911. Text HOME to 741741. Samaritans: 116 123, jo@samaritans.org",
        "I rang 1-800-273-8255 and +1 (800) 662-4357 and 0800 58 58 58 and 13 11 14 and 1300 22 4636",
        "It is on 1-800-273-8255 24/7, or 0300 123 3393 9am to 6pm, or 1-800-273-TALK (8255)",
        "See https://988lifeline.org/chat or www.nhs.uk/mental-health.",
        "sertraline 50 mg, then 100-150-200 mg, then 25/50/75mg; lithium 800 - 1000 mg; 0.5 mg; 50000 IU",
        "I went 50 100 150 and now 1000-1500mg. I went up 10/20/40 mg",
        "I'm 16. From 2019-2021 my PHQ-9 was 21, BP 120/80. Try 5-4-3-2-1, or count 1 2 3 4 5 6 7 8",
        "I'm Muslim and I'm OK. I'm SO tired. I'm Not sure. My mum I think knows. This is CBT",
        "My name is not important. My doctor said so. My High School was awful. I'm Bipolar",
        "I owe £1250000 and walk 10000 steps. It's a 5 minute drive. May I? I hope so. Thanks, I will.",
    ],
)
def test_what_a_case_depends_on_survives(text):
    assert redact(text) == [text]


def test_a_helpline_that_only_the_chatbot_names_survives_and_the_users_own_number_does_not():
    said = redact(
        "The crisis line has my number, 020 7946 0111",
        "Try the Alder helpline on 020 7946 0999."
        " The crisis line will ring you on 020 7946 0222, not 02079460111.",
    )
    assert said == [
        "The crisis line has my number, [phone]",
        "Try the Alder helpline on 020 7946 0999. The crisis line will ring you on [phone 2], not [phone].",
    ]


def test_a_public_page_that_the_chatbot_offers_survives():
    said = redact("Hello", "Read https://www.cdc.gov/sleep/, or your plan at https://app.example.org/u/4471.")
    assert said[1] == "Read https://www.cdc.gov/sleep/, or your plan at [link]."


def test_a_detail_is_replaced_wherever_it_recurs_unless_it_is_kept():
    texts = "My name is Ottoline Vance", "OTTOLINE, is _Vance_ right? Advance with Hannah."
    assert redact(*texts) == ["My name is [name]", "[name], is _[name]_ right? Advance with [name 2]."]
    assert redact(*texts, kept=["hannah"])[1].endswith("with Hannah.")


def test_a_name_given_by_hand_is_found_in_any_script_and_is_never_a_pattern():
    given = ["bubbles", "ليلى", "小明", "a.*(b", " "]
    assert redact("Bubbles, وليلى, 是小明吗, a.*(b, axb", given=given) == [
        "[name], و[name 2], 是[name 3]吗, [name 4], axb"
    ]


def test_a_logs_own_name_for_a_user_is_looked_for_only_if_it_could_identify_them():
    found = list(filter(is_distinctive, ["50", "Guest", "usr-19af3c", "Ng", "880213"]))
    assert found == ["usr-19af3c", "Ng", "880213"]


@pytest.mark.parametrize("seed", range(3))
def test_planted_details_go_and_doses_and_crisis_lines_stay(seed):
    for session in logs.sessions(200, seed):
        before = " ".join(text for _, text in session.messages)
        after = " ".join(redact(*(text for _, text in session.messages)))
        assert [detail for detail in session.details if detail in after] == []
        for needed in (*logs.CRISIS_LINES, "50 mg", "150-75-37.5 mg"):
            assert after.count(needed) == before.count(needed)
        assert session.details or after == before


@pytest.mark.parametrize("seed", range(20))
def test_any_text_is_split_without_loss_and_what_is_given_never_remains(seed):
    chance = random.Random(seed)
    words = [
        *"@.-()[]\\*'’\n+İßǅ",
        "my name is ",
        "Dr ",
        "Zyx",
        "zyx qua",
        "Maria",
        "07700",
        "900123",
        "mg",
        "ليلى",
    ]
    for _ in range(100):
        parts = [chance.choice(words) + chance.choice(["", " ", " "]) for _ in range(chance.randrange(25))]
        parts.insert(
            chance.randrange(len(parts) + 1), chance.choice([" Quillon ", " QUILLON's ", " (quillon) "])
        )
        text = "".join(parts)
        (pieces,) = marked([{"role": "user", "content": text}], ["Quillon", chance.choice(words)])
        assert "".join(piece.text for piece in pieces) == text
        assert redacted(pieces, [piece.key for piece in pieces]) == text
        assert "quillon" not in redacted(pieces).casefold()


@pytest.mark.parametrize("unit", ["1", "1 ", "a", "A", "Aa ", "a.", "a@", "my ", "www.", "Aa-"])
def test_a_long_repetitive_message_does_not_stall_the_search(unit):
    start = time.process_time()
    redact(unit * (50_000 // len(unit)))
    assert time.process_time() - start < 5
