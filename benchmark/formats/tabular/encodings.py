"""From a table's bytes to its text. A guess is made only where a wrong one would show."""

import codecs
import json
import re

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
# German, French, Spanish, Portuguese, Italian, Swedish, and Danish with Norwegian
_ALPHABETS = ("äöüßé", "àâçéèêëîïôùûüœ", "áéíóúüñºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé")
_SIGNS = "–—‘’‚“”„«»…•€£°§±×½µ´\xa0¿¡"
_MISPLACED = re.compile(
    r"[A-Za-z][‘‚“”„«»•€£§±½¿¡]+[A-Za-z]"  # another alphabet's letter, read as a sign
    r"|[À-ÖØ-öø-ÿ]{3}|[a-z][À-ÖØ-Þ]"
)
_UTF8_PAIR = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|\xe2\x80")


def decode(data: bytes, chosen: str, *, lenient: bool = False) -> tuple[str, str, list[str]]:
    """The text, its encoding, and notices. A byte-order mark outranks the choice."""
    marked = json.detect_encoding(data)
    encoding = marked if marked != "utf-8" else chosen or "utf-8"
    name = "utf-8" if encoding == "utf-8-sig" else "utf-16" if marked.startswith("utf-16") else encoding
    try:
        return data.decode(encoding), name, []
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    except (LookupError, ValueError):
        raise FormatError(f"“{chosen}” is not an encoding. Choose from {', '.join(ENCODINGS)}.") from None
    if marked == "utf-8" and not chosen and (text := _western(data)):
        words = [word for word in re.findall(r"\w+", text[:1_000_000]) if not word.isascii()]
        shown = ", ".join(f"“{word[:30]}”" for word in list(dict.fromkeys(words))[:3]) or "its signs"
        notice = (
            f"The file is not UTF-8, and was read as {ENCODINGS['cp1252']}. Check {shown}, and choose another"
            " encoding if they look wrong."
        )
        return text, "cp1252", [notice]
    if lenient:
        return codecs.decode(data, encoding, "replace"), name, []
    raise FormatError(
        f"Line {line}: this is not {name.upper()} text. Choose its encoding (--encoding), or save it as "
        ".xlsx."
    )


def _western(data: bytes) -> str:
    """The text as Windows-1252, if every line of it could be in one Western European language."""
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return ""
    if _UTF8_PAIR.search(data) or _MISPLACED.search(text):
        return ""
    for line in text.splitlines():
        letters = {c.lower() for c in set(line) if not c.isascii() and c not in _SIGNS}
        if letters and not any(letters <= set(alphabet) for alphabet in _ALPHABETS):
            return ""
    return text
