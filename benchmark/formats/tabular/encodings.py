"""From a table's bytes to its text."""

import json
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
# How much of a guessed text may look garbled. At the library's 0.2, short Western tables are refused.
_MAX_MESS = 0.4


def decode(data: bytes, chosen: str, *, lenient: bool = False) -> tuple[str, str, list[str]]:
    """The text, its encoding, and notices. A byte-order mark outranks the choice.

    Only what is not Unicode is guessed at. Asked to choose, the library takes some valid UTF-8 for
    Windows-1252, and misses UTF-16 that has no mark.
    """
    marked = json.detect_encoding(data)
    encoding = marked if marked != "utf-8" else chosen or "utf-8"
    name = "utf-8" if encoding == "utf-8-sig" else "utf-16" if marked.startswith("utf-16") else encoding
    try:
        return data.decode(encoding), name, []
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    except (LookupError, ValueError):
        raise FormatError(f"“{chosen}” is not an encoding. Choose from {', '.join(ENCODINGS)}.") from None
    if marked == "utf-8" and not chosen:
        # With no fallback, a text that mentions "charset=windows-1252" is tested like any other.
        guess = from_bytes(data, cp_isolation=["cp1252"], threshold=_MAX_MESS, enable_fallback=False).best()
        if guess is not None:
            return str(guess), "cp1252", [_words_to_check(str(guess))]
    if lenient:
        return data.decode(encoding, "replace"), name, []
    raise FormatError(
        f"Line {line}: this is not {name.upper()} text. Choose its encoding (--encoding), or save it as "
        ".xlsx."
    )


def _words_to_check(text: str) -> str:
    """A wrong guess shows most in the words with the most letters outside ASCII, wherever they are."""
    words = (found[0][:30] for found in re.finditer(r"\w+", text))
    accented = dict.fromkeys(word for word in words if not word.isascii())
    most_accented = sorted(accented, key=lambda word: sum(not c.isascii() for c in word), reverse=True)
    shown = ", ".join(f"“{word}”" for word in most_accented[:3]) or "its signs"
    return (
        f"The file is not UTF-8, and was read as {ENCODINGS['cp1252']}. Check {shown}, and choose another"
        " encoding if they look wrong."
    )
