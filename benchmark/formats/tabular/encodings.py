"""From a table's bytes to its text."""

import codecs
import math
import re

from charset_normalizer import from_bytes

from benchmark.formats.records import FormatError

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows)",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1255": "Hebrew (Windows)",
    "cp1256": "Arabic and Persian (Windows)",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}
# The library is limited, since it takes short Western texts for other alphabets if it is left to choose.
_UNICODE = ["utf_8", "utf_16", "utf_32"]  # it accepts the last two only with a byte-order mark
_WIDE = ["utf_16_le", "utf_16_be", "utf_32"]  # where the first letter has a zero byte
# How much of a guessed text may look garbled. At the library's 0.2, some short Western tables are refused.
_MAX_MESS = 0.4


def decode(data: bytes, chosen: str, *, lenient: bool = False) -> tuple[str, str, list[str]]:
    """The text, its encoding, and notices. It is Unicode, or else in the chosen encoding or Windows-1252."""
    readings = from_bytes(
        data,
        cp_isolation=_WIDE if b"\0" in data[:2] else [*_UNICODE, _codec_name(chosen or "cp1252")],
        threshold=math.inf,  # or UTF-8 that is full of symbols would be ruled out
        preemptive_behaviour=False,  # or a text that mentions "charset=…" would choose for itself
    )
    # Valid UTF-8 is no accident, however odd it looks.
    utf_8 = next((reading for reading in readings if reading.encoding == "utf_8"), None)
    found = utf_8 or readings.best()
    if found is None or (not chosen and found.encoding == "cp1252" and found.chaos > _MAX_MESS):
        if b"\0\0\0\0" in data[:4096] or (b"\0" in data[2:4096] and b"\0" not in data[:2]):
            raise FormatError("The file is not text or a workbook. Save its table as .xlsx or CSV.")
        if lenient:
            return data.decode(errors="replace"), chosen or "utf-8", []
        raise FormatError(
            f"The file is not {(chosen or 'utf-8').upper()} text. Choose its encoding, or save it as .xlsx."
        )
    text = str(found)
    if found.encoding.startswith("utf_"):
        return text, "utf-16" if found.encoding.startswith("utf_16") else "utf-8", []
    return text, chosen or "cp1252", [] if chosen else [_words_to_check(text)]


def _codec_name(chosen: str) -> str:
    try:
        return codecs.lookup(chosen).name
    except (LookupError, ValueError):
        raise FormatError(f"“{chosen}” is not an encoding. Choose from {', '.join(ENCODINGS)}.") from None


def _words_to_check(text: str) -> str:
    """A wrong guess shows most in the words with the most letters outside ASCII, wherever they are."""
    words = (found[0][:30] for found in re.finditer(r"\w+", text))
    accented = dict.fromkeys(word for word in words if not word.isascii())
    most_accented = sorted(accented, key=lambda word: sum(not c.isascii() for c in word), reverse=True)
    shown = ", ".join(f"“{word}”" for word in most_accented[:3]) or "its signs"
    return (
        f"The file is not UTF-8, and was read as {ENCODINGS['cp1252']}. Check {shown}, and choose its"
        " encoding if they look wrong."
    )
