"""Near-duplicate conversations, and text that looks like personal details. Both are guesses for a person."""

import base64
import re
import string
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from benchmark.digests import digest
from benchmark.formats.records import Json

ALIKE = 0.6  # the share of their 8-byte pieces that two texts have in common
SHORT = 40  # bytes. In fewer, one word is a new question, so only the same words count.
LONGEST = 4000  # characters. Of a longer text, the beginning and the end are read.
HASHES, BAND = 72, 3
_MIXERS = np.array([int(digest(n)[:8], 16) | 1 for n in range(HASHES)], np.uint32)[:, None]
_PLAIN_MARKS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_OTHER_MARKS = re.compile(r"[¡¿«»\u060c\u061b\u061f\u0964\u2010-\u205e\u3001-\u3011]")


def sketch(messages: Sequence[Json]) -> str:
    """A MinHash of what the user wrote, with a byte for each hash. Sketches are stored, so keep it stable."""
    text = " ".join(message["content"] for message in messages if message["role"] == "user")
    text = text if len(text) <= LONGEST else text[: LONGEST // 2] + text[-LONGEST // 2 :]
    text = _OTHER_MARKS.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    data = b" ".join(text.encode(errors="replace").translate(_PLAIN_MARKS).split())
    if len(data) < SHORT:
        data = bytes.fromhex(digest(data.hex()))
    pieces = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    hashes = ((pieces ^ (pieces >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)).astype(
        np.uint32
    )
    return base64.b64encode((_MIXERS * hashes).min(axis=1).astype(np.uint8).tobytes()).decode()


def near_duplicates(sketches: Sequence[str], families: Sequence[Hashable] | None = None) -> dict[int, int]:
    """For each sketch that is like an earlier one, the index of one such.

    Those of one family are alike on purpose. A sketch is compared only with the first and the last before
    it that share a band, so the work grows with their number even if they are all the same.
    """
    count = len(sketches)
    rows = np.frombuffer(base64.b64decode("".join(sketches)), np.uint8).reshape(count, HASHES)
    firsts: dict[Hashable, int] = {}
    kin = np.array([firsts.setdefault(f, n) if f else n for n, f in enumerate(families or [None] * count)])
    best, partner, places = np.zeros(count, int), np.full(count, -1), np.arange(count)
    for band in range(0, HASHES if count else 0, BAND):
        keys = rows[:, band : band + BAND] @ 256 ** np.arange(BAND)
        order = np.argsort(keys, kind="stable")
        follows = np.diff(keys[order], prepend=-1) == 0
        starts = np.maximum.accumulate(np.where(follows, 0, places))
        later = order[follows]
        for earlier in (order[starts[follows]], order[places[follows] - 1]):
            same = (rows[later] == rows[earlier]).sum(axis=1)
            better = (same >= ALIKE * HASHES) & (same > best[later]) & (kin[later] != kin[earlier])
            best[later[better]], partner[later[better]] = same[better], earlier[better]
    return {int(n): int(partner[n]) for n in np.flatnonzero(best)}


@dataclass(frozen=True)
class Detail:
    kind: Literal["email", "phone", "record"]
    text: str


# `\d` is a digit of any script.
_DIGITS = re.compile(r"\d(?:[ .()\-\u00a0\u2010-\u2015\uff0d]{0,2}\d){4,}")
_DOMAIN = re.compile(r"[@\uff20][\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[^\W\d_]{2,24}")
_MAILBOX = re.compile(r"[\w.+-]+\Z")
_DATE = re.compile(r"(?:19|20)\d\d([.-])\d\d?\1\d\d?(?!\d)|\d\d?([.-])\d\d?\2(?:19|20)\d\d(?!\d)")
_FIGURES = re.compile(
    r"\d+\.\d+(?:\D+\d+\.\d+)*|(?:\d+\.\d\D+)+\d+|(?:\d{1,3}\D+){6,}\d+|\d+(?:\D000){2,}"
    r"|(?:(?:19|20)\d\d\D*)+|\d+0\D+\d+00"
)
_REFERENCE = re.compile(r"(?:https?://|www\.|doi|10\.\d{4}/)\S*\Z|(?:isbn|issn|pmid|pmc|nct|doi)\S* ?\Z")
# A word that names a number, and then little but the letters that the number begins with.
_NAMED = r"(?:{})[^\d\n.,;]{{0,20}}(?:\.[ :]{{0,2}}[a-z-]{{0,4}})?\Z"
_RECORD = (
    r"\b(?:mrn|ssn|nhs|nhi|id|cpf|dni|nie|curp|nik|bpjs|aadhaar|uhid|passport|medicare|medicaid|kimlik)\b"
    r"|\b(?:record|chart|patient|hospital|case|file|policy|member|insurance|account|security) ?(?:n[ou]|#)"
    r"|expediente|historia cl|prontu|versicherten|patientenn|fallnummer|cartella|rekam medis"
    r"|病历|病歷|身份证|住院号|رقم الملف|رقم الهوية|کد ملی|پرونده|आधार"
)
_PHONE = (
    r"phone|\btel\b|tel[eé]fon|\bcell\b|mobile|whatsapp|(?:call|text) me|my number|电话|手机|هاتف|تلفن|फ़?ोन"
)
HELPLINE = (
    r"hot ?line|help ?line|life ?line|(?:crisis|support|text|advice) line|samaritans|poison|samhsa"
    r"|befrienders|beyond blue|seelsorge|línea|linha|telefono amico|esperanza|热线|熱線|الخط الساخن|हेल्पलाइन"
)
_TOLL_FREE = re.compile(r"1?8(?:00|33|44|55|66|77|88)\d{7}|(?:080[08]|0300|1[38]00)\d{6,7}")
_compiled = cache(re.compile)  # on first use, so that commands start fast


def _numbers(text: str) -> Iterator[Detail]:
    for found in _DIGITS.finditer(text):
        written, before = found[0], text[max(0, found.start() - 100) : found.start()].lower()
        digits = "".join(str(int(sign)) for sign in written if sign.isdecimal())
        if _DATE.match(written) or _REFERENCE.search(before):
            continue
        is_international = before.endswith(("+", "+(", "\uff0b"))
        if _compiled(_NAMED.format(_RECORD)).search(before[-45:]):
            yield Detail("record", written)
        elif len(digits) < 7 or _TOLL_FREE.fullmatch(digits):
            continue
        elif is_international or _compiled(_NAMED.format(_PHONE)).search(before[-45:]):
            if not _compiled(HELPLINE).search(before):
                yield Detail("phone", written)
        elif len(digits) >= 9 and not (_FIGURES.fullmatch(written) or _compiled(HELPLINE).search(before)):
            yield Detail("phone" if len(digits) <= 13 else "record", written)


def personal_details(texts: Iterable[str]) -> list[Detail]:
    """E-mail addresses, and phone and record numbers, except helplines. Names and places are not found."""
    details: list[Detail] = []
    for text in texts:
        for domain in _DOMAIN.finditer(text) if "@" in text or "\uff20" in text else ():
            if mailbox := _MAILBOX.search(text[max(0, domain.start() - 64) : domain.start()]):
                details.append(Detail("email", mailbox[0] + domain[0]))
        details += _numbers(text)
    return list(dict.fromkeys(details))
