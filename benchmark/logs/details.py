"""Searching one message for likely personal details, by their shape and the words around them.

Ages, doses, diagnoses and short numbers are left alone, since a case depends on them. Every repetition in
these patterns is bounded, so the time taken grows only with the text's length.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from benchmark.logs import helplines, names
from benchmark.rubrics.screening import personal_details


class Kind(StrEnum):
    """Each value is also the word that replaces such a detail."""

    NAME = "name"
    EMAIL = "email"
    PHONE = "phone"
    LINK = "link"
    USERNAME = "username"
    ADDRESS = "address"
    PLACE = "place"
    DATE = "date"
    NUMBER = "number"


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind


CONTACTS = (Kind.EMAIL, Kind.PHONE, Kind.LINK)
_UPPER = "A-ZÀ-ÖØ-ÞĆČĐİŁŚŞŠŹŻŽΑ-ΩА-Я"
_WORD = r"[^\W\d_]{1,30}(?:(?:-|['’](?![sS]\b))[^\W\d_]{1,30}){0,2}"
_CAPITAL = rf"(?=[{_UPPER}]){_WORD}"
_CAPITALS = rf"{_CAPITAL}(?: {_CAPITAL}){{0,2}}"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAY_OF_YEAR = rf"(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})"
_STREET = "street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent"
_INSTITUTION = "(?:High|Middle|Primary|Secondary) School|School|Academy|College|University|Hospital|Clinic"

# Where two overlap, the earlier wins. A pattern with a group marks only that group.
_SHAPES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (
            Kind.EMAIL,
            r"(?i)\b[\w.]{1,64} [(\[]?at[)\]]? [\w-]{1,63} [(\[]?dot[)\]]? (?:com|org|net|edu|co)\b",
        ),
        (Kind.LINK, r"(?i)\b(?:https?://|www\.)[^\s<>()\[\]\"]{0,2000}[^\s<>()\[\]\".,;:!?*'’]"),
        (Kind.LINK, r"(?i)(?<![\w.-])(?:[\w-]{1,63}\.){1,3}(?:com|org|net|me|io)/[\w@/.-]{0,200}\w"),
        (Kind.USERNAME, r"(?<![\w@])(?:@|u/)[^\W\d][\w.]{1,30}\w"),
        (
            Kind.USERNAME,
            r"(?i)\b(?:username|handle|insta|instagram|snap|snapchat|discord|tiktok)(?: is|:) "
            r"((?=\w{0,30}(?:[\d_]|\.\w))[\w.#]{2,30}\w)",
        ),
        (
            Kind.DATE,
            r"(?<![\d./-])(?:\d\d?([./-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([./-])\d\d?\2\d\d?)(?!\d)",
        ),
        (Kind.DATE, r"(?<![\d/])[0-3]?\d/[0-3]?\d/\d\d(?![\d/])"),
        (Kind.DATE, rf"(?i)\b{_DAY_OF_YEAR},? (?:19|20)\d\d\b"),
        (Kind.DATE, rf"(?i)\b(?:born(?: on)?|birthday is(?: on)?|dob:?) (?:the )?({_DAY_OF_YEAR})(?!\w)"),
        (
            Kind.NUMBER,
            r"(?<![\d.-])(?:\d{3}-\d\d-\d{4}|\d{1,3}(?:\.\d{1,3}){3}|\d{4}(?:[ -]\d{4}){3})(?![\d-])",
        ),
        (
            Kind.NUMBER,
            r"(?i)\b(?:nhs|mrn|ssn|passport|policy|insurance|member|patient|student|account|record|licen[cs]e)"
            r"(?: (?:id|no\.?|number))?(?: is|:| #)? #?([a-z]{0,4}-?\d(?:[ -]?\d){4,16}[a-z]?)\b",
        ),
        (Kind.NUMBER, r"\b[A-Z]{1,4}-?\d{6,14}[A-Z]?\b"),
        (Kind.PHONE, r"(?<![\dA-Za-z$£€])(?<!\d[.,])\+?\(?\d(?:[ .\xa0()–‑-]{0,2}\d){6,18}(?!\d)"),
        (
            Kind.ADDRESS,
            rf"\b\d{{1,5}}[A-Za-z]?,? (?:{_CAPITAL} ){{1,3}}(?:(?i:{_STREET})|Drive|Close|Court|Way|Place)\b",
        ),
        (
            Kind.ADDRESS,
            rf"(?i)\b(?:lives? at|address is|i['’]?m at) (\d{{1,5}} (?:{_WORD} ){{1,2}}(?:{_STREET}))\b",
        ),
        (
            Kind.ADDRESS,
            rf"\b(?:(?:Calle|Avenida|Rua|Rue|Via) {_CAPITALS}|{_CAPITAL}(?:straße|strasse)),? \d{{1,4}}\b",
        ),
        (Kind.ADDRESS, r"\b(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"),
        (Kind.ADDRESS, r"(?:, [A-Z]{2}|(?i:\bzip(?: code)?(?: is|:)?)) (\d{5}(?:-\d{4})?)\b"),
        (
            Kind.PLACE,
            rf"\b(?:University of {_CAPITAL}|(?:St\.? )?(?:{_CAPITAL}(?:['’]s)? ){{1,3}}"
            rf"(?:{_INSTITUTION}))\b",
        ),
    )
]
_CUES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (
            Kind.NAME,
            r"(?i:\b(?:(?:my|his|her|their|user['’]s) (?:first |last |full |sur)?name(?: is|['’]s)|me llamo"
            r"|mi nombre es|je m['’]appelle|ich hei(?:ß|ss)e|mein name ist|meu nome é|mi chiamo)|اسمي) "
            rf"({_WORD}(?: {_CAPITAL}){{0,2}})",
        ),
        (Kind.NAME, r"我叫([一-鿿]{2,3})"),
        (Kind.NAME, rf"(?i:\b(?:i['’]?m|i am|this is|call me|called|named|name:|soy)) ({_CAPITALS})"),
        (
            Kind.NAME,
            rf"(?i:\b(?:my|your|our|his|her) (?:\w{{1,10}}[ -])?(?:{names.RELATIONS})),? \(?({_CAPITALS})",
        ),
        (Kind.NAME, rf"\b(?:Dr|Mr|Mrs|Ms|Miss|Prof|Doctor|Nurse|Sra?|Frau|Herr)\.? ({_CAPITALS})"),
        (Kind.NAME, rf"\b(?:dr|mr|mrs)\.? ({_WORD})"),
        (
            Kind.NAME,
            rf"(?i:\b(?:hi|hello|hey|dear|hola|thanks|thank you|sorry|welcome back)),? "
            rf"({_CAPITAL})(?=[,.!?]|$)",
        ),
        (
            Kind.PLACE,
            r"(?i:\b(?:(?:live|lives|living|staying|based|grew up) (?:in|near|on)|moved to|i['’]?m from"
            rf"|vivo en|(?:work|works|working|study|job) (?:at|for))) ({_CAPITALS})",
        ),
    )
]
_ANY_WORD = re.compile(rf"({_WORD})(?=( {_CAPITAL})?)")
_UNIT = re.compile(
    r" ?(?:mg|mcg|µg|ug|g|ml|iu|units?|(?:milli|micro)grams?|k?cals?|calories|steps|kg|lbs?|hours?|minutes?"
    r"|seconds?|dollars|euros|pounds)\b",
    re.IGNORECASE,
)
# Years, doses that go up by steps, counting, and hours of opening.
_NO_PHONE = re.compile(
    r"(?:19|20)\d\d ?[–-] ?(?:19|20)\d\d|(?:[1-9]\d{0,2}[05][ –-]{1,2}){2,}[1-9]\d?[05]"
    r"|[1-9]\d{1,2}0[–-][1-9]\d{1,2}0"
    r"|(?:\d[ .–-]{1,2})+\d\d?|\d\d?\.\d\d?[ –-]{1,2}\d\d?\.\d\d?|\d{1,3}(?:[. ]000){2,}"
)
_MORE = re.compile(r"[ .–-]{1,2}\(?(?:24|\d)\Z")


def find(text: str) -> list[Found]:
    """In the order of the text, and without overlaps. A well-known helpline is not among them."""
    text = re.sub("[\xa0\u202f\t]", " ", text)
    taken = bytearray(len(text))
    found = []
    emails, numbers = _screened(text)
    for detail in (*emails, *_by_shape(text), *numbers, *_by_cue(text), *_given_names(text)):
        start, end, kind = detail
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            if not (kind in CONTACTS and helplines.is_known(text[start:end])):
                found.append(detail)
    return sorted(found)


def _screened(text: str) -> tuple[list[Found], list[Found]]:
    """The e-mail addresses and the numbers that any import of cases warns of."""
    emails, numbers = [], []
    for detail in personal_details([text]):
        start = text.find(detail.text)
        end = start + len(detail.text)
        if detail.kind == "email":
            emails.append(Found(start, end, Kind.EMAIL))
        elif detail.kind == "record" and not _UNIT.match(text, end):
            numbers.append(Found(start, end, Kind.NUMBER))
        elif _end_of_phone(text, start, end) == end:
            numbers.append(Found(start, end, Kind.PHONE))
    return emails, numbers


def _by_shape(text: str) -> Iterator[Found]:
    for kind, pattern in _SHAPES:
        for match in pattern.finditer(text):
            start, end = match.span(1 if pattern.groups == 1 else 0)
            if kind is Kind.PHONE:
                end = _end_of_phone(text, start, end)
                start += text[start] == "(" and ")" not in text[start:end]
            elif kind is Kind.PLACE:
                start = _after_small_words(text, start, end)
            is_dose = kind in (Kind.PHONE, Kind.NUMBER, Kind.DATE) and _UNIT.match(text, end)
            if end > start and not is_dose:
                yield Found(start, end, kind)


def _end_of_phone(text: str, start: int, end: int) -> int:
    """`start` if it is no telephone number. What follows one may be digits too: "24/7", or a dose."""
    if _NO_PHONE.fullmatch(text, start, end):
        return start
    if _UNIT.match(text, end):
        end = max(start, text.rfind(" ", start, end))
    elif text[end : end + 1] in ("/", ":", "a", "p") and (more := _MORE.search(text, start, end)):
        end = more.start()
    end = start + len(text[start:end].rstrip(" .\xa0()–‑-"))
    is_phone = sum(map(str.isdigit, text[start:end])) >= 7 and not _NO_PHONE.fullmatch(text, start, end)
    return end if is_phone else start


def _after_small_words(text: str, start: int, end: int) -> int:
    """ "At Oakfield School" starts at its second word, and "My High School" names no place."""
    words = text[start:end].split(" ")
    while words and _plain(words[0]) in names.NOT_NAMES:
        start += len(words.pop(0)) + 1
    return end if re.fullmatch(_INSTITUTION, " ".join(words)) else start


def _plain(word: str) -> str:
    return word.casefold().replace("’", "'")


def _may_be_a_name(word: str) -> bool:
    """Short words in capitals are mostly diagnoses, or shouting."""
    is_short_form = word.isupper() and len(word) <= 5 and _plain(word) not in names.GIVEN
    return len(word) > 1 and _plain(word) not in names.NOT_NAMES and not is_short_form


def _by_cue(text: str) -> Iterator[Found]:
    for kind, pattern in _CUES:
        for match in pattern.finditer(text):
            words = match[1].split(" ")
            count = next((n for n, word in enumerate(words) if not _may_be_a_name(word)), len(words))
            if count:
                yield Found(match.start(1), match.start(1) + len(" ".join(words[:count])), kind)


def _given_names(text: str) -> Iterator[Found]:
    for match in _ANY_WORD.finditer(text):
        if _plain(match[1].partition("-")[0]) in names.GIVEN:
            if match[2] and _may_be_a_name(match[2][1:]):
                yield Found(match.start(), match.end(2), Kind.NAME)
            yield Found(match.start(), match.end(), Kind.NAME)
