"""The text of a table comes back as it was saved, or the person is told. The sentences are model-written."""

import csv
import io
import json
import random

import pytest

from benchmark.formats import ENCODINGS, FormatError, Reading, read, survey

WESTERN = [
    "Ich bin müde, und die Größe der Angst überfordert mich.",
    "J’ai arrêté – ça va",
    "« Je suis très déçue », a dit ma sœur…",
    "¿Qué hago, señor?",
    "Não consigo, é a pressão",
    "Perché non riesco più a dormire?",
    "Jag är så trött på allt.",
    "Jeg er træt, og søvnen går i stå.",
    "Ik ben geïrriteerd en heb geen ideeën.",
    "En jaksa enää herätä yöllä.",
    "Ég get ekki sofið, það er erfitt.",
    "I’m “fine” — it costs £50, and I take 5 µg at 38 °C.",
    "Zoë Müller and José Muñoz",
]
SYMBOLS = "😀😭💔🙏❤✓✗→≥±§€£°…—“”«»½µ×•¿¡éÃ中ق"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
UNMARKED = ["utf-16-le", "utf-16-be"]
IN_EACH_ENCODING = {
    "utf-8": "Müde 😭",
    "utf-16": "Müde 😭",
    "cp1252": "É… ½ ± ¼ § ¶",
    "mac_roman": "Ich bin müde seit März",
    "cp850": "Ich höre Stimmen",
    "cp1250": "Nie mogę spać, źle się czuję",
    "cp1251": "Я не могу спать",
    "cp1253": "Δεν μπορώ να κοιμηθώ",
    "cp1254": "Uyuyamıyorum, çok kötüyüm",
    "cp1255": "אני לא מצליח להירדם בלילות",
    "cp1256": "لا أستطيع النوم",
    "gb18030": "我最近每天晚上都睡不着，白天也很焦虑。",
    "cp950": "我最近每天晚上都睡不著，白天也很焦慮。",
    "cp932": "最近、夜に眠れません。",
    "cp949": "요즘 밤에 잠을 잘 수가 없어요",
}


def table(*texts, separator=";"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("id", "conversation"), *enumerate(texts)])
    return out.getvalue()


def texts_of(file):
    return [case.messages[0]["content"] for case in file.cases]


def refusal(data, encoding=""):
    with pytest.raises(FormatError) as error:
        read(data, Reading(encoding=encoding))
    return str(error.value)


@pytest.mark.parametrize("text", [*WESTERN, "€5", "Où ?", "£50?!"])
def test_a_short_western_table_is_read_with_a_warning(text):
    file = read(table(text).encode("cp1252"))
    assert texts_of(file) == [text]
    assert "was read as Western European" in file.notices[0]


@pytest.mark.parametrize("seed", range(20))
def test_any_western_table_is_read_with_a_warning(seed):
    chance = random.Random(seed)
    for rows in (2, 5, 100):
        texts = chance.choices(WESTERN, k=rows)
        data = table(*texts, separator=chance.choice(",;\t")).encode("cp1252")
        file = read(data)
        assert (texts_of(file), len(file.notices), survey(data).encoding) == (texts, 1, "cp1252")


@pytest.mark.parametrize("encoding", UNICODE)
def test_any_unicode_is_read_with_no_warning_however_garbled_it_looks(encoding):
    chance = random.Random(encoding)
    for rows in [1] * 40 + [2, 5, 100]:
        texts = ["".join(chance.choices(SYMBOLS, k=chance.randint(1, 12))) for _ in range(rows)]
        file = read(table(*texts).encode(encoding))
        assert (texts_of(file), file.notices) == (texts, [])


@pytest.mark.parametrize("encoding", UNMARKED)
@pytest.mark.parametrize("chosen", ["", "utf-16"])
def test_utf_16_is_read_without_its_mark(encoding, chosen):
    for text in ["Tired", *WESTERN]:
        file = read(table(text).encode(encoding), Reading(encoding=chosen))
        assert (texts_of(file), file.notices) == ([text], [])


@pytest.mark.parametrize("encoding", UNICODE + UNMARKED)
def test_json_is_read_in_any_unicode(encoding):
    row = json.dumps({"messages": [{"role": "user", "content": SYMBOLS}]}, ensure_ascii=False)
    assert texts_of(read(row.encode(encoding))) == [SYMBOLS]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_chosen_encoding_is_used_with_no_warning(encoding):
    text = IN_EACH_ENCODING[encoding]
    file = read(table(text).encode(encoding), Reading(encoding=encoding))
    assert (texts_of(file), file.notices) == ([text], [])


@pytest.mark.parametrize("encoding", ["latin-1", "Windows-1252", "ISO-8859-15", "utf-8-sig"])
def test_an_encoding_can_be_chosen_by_any_of_pythons_names(encoding):
    assert texts_of(read(table("müde").encode(encoding), Reading(encoding=encoding))) == ["müde"]


@pytest.mark.parametrize("encoding", UNICODE)
def test_unicode_outranks_the_choice(encoding):
    assert texts_of(read(table("müde").encode(encoding), Reading(encoding="cp1251"))) == ["müde"]


def test_a_choice_that_does_not_fit_is_refused_and_nothing_is_guessed():
    data = table("Tired", "müde").encode("cp1252")
    assert refusal(data, "utf-8").startswith("The file is not UTF-8 text.")
    assert refusal(data, "western").startswith("“western” is not an encoding.")


@pytest.mark.parametrize(
    "encoding", ["cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "cp950", "cp932", "cp949"]
)
def test_another_script_is_refused_until_its_encoding_is_chosen(encoding):
    data = table(IN_EACH_ENCODING[encoding]).encode(encoding)
    assert refusal(data).startswith("The file is not UTF-8 text. Choose its encoding")
    assert "\ufffd" in survey(data).rows[0][1]


def test_a_zero_byte_in_a_cell_does_not_make_the_file_utf_16():
    assert survey(b"id,conversation\n1,a\0b\n").encoding == "utf-8"


def test_a_text_that_names_an_encoding_does_not_choose_it():
    data = table("charset=windows-1252", "Я не могу спать, меня мучает бессонница. " * 3).encode("cp1251")
    assert "Choose its encoding" in refusal(data)


@pytest.mark.parametrize(
    ("data", "garbled"),
    [
        (table("Uyuyamıyorum").encode("cp1254"), "Uyuyamýyorum"),
        (table("Nemůžu spát").encode("cp1250"), "Nemùžu"),
        (table("Je suis fatigué").encode("mac_roman"), "fatiguŽ"),
        (table("müde").encode() + "1;März\n".encode("cp1252"), "mÃ¼de"),
        (table(*WESTERN * 20).encode("cp1252") + "last;бессонница\n".encode("cp1251"), "áåññîííèöà"),
    ],
    ids=["Turkish", "Czech", "Mac", "partly UTF-8", "one Russian row among many"],
)
def test_what_passes_for_western_has_its_garbled_words_in_the_warning(data, garbled):
    assert f"“{garbled}”" in read(data).notices[0]
