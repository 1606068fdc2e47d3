"""Files that people send by mistake, and what to do with each."""

import re

from benchmark.formats.records import FormatError

DAMAGED_WORKBOOK = "This workbook is damaged or cut off. Save it again as .xlsx or CSV."
_SEND_A_TABLE = "Send the spreadsheet that it was made from, or copy its table into one."
_SAVE_AS_CSV = "Save its table as CSV."
_BY_START = {
    rb"%PDF-": f"This is a PDF. {_SEND_A_TABLE}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": f"This is a picture. {_SEND_A_TABLE}",
    rb"\{\\rtf": "This is a word processor's document. Copy its table into a spreadsheet.",
    rb"\xd0\xcf\x11\xe0": "This is an old or password-protected Office file. Save it as .xlsx or CSV.",
    rb"PAR1\x15|ARROW1\0": f"This is a Parquet or Arrow file. {_SAVE_AS_CSV}",
    rb"SQLite format 3\0": f"This is a database. {_SAVE_AS_CSV}",
    rb"\$FL[23]@|<stata_dta>|(RD[XA]\d\n)?X\n\0\0": f"This is an SPSS, Stata or R data file. {_SAVE_AS_CSV}",
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]": (
        "This kind of archive is not read. Unpack it, and send the file that is in it."
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]|\?xml )": (
        "This is a web page or XML. If you downloaded it, download the file itself. If a spreadsheet opens"
        " it, save it from there as .xlsx or CSV."
    ),
    rb"version https://git-lfs": "This only points to a file in Git LFS. Download the file itself.",
}
_BY_MEMBER = {
    "word/document.xml": "This is a Word document. Copy its table into a spreadsheet.",
    "ppt/presentation.xml": f"This is a PowerPoint presentation. {_SEND_A_TABLE}",
    "content.xml": "This is an OpenDocument file. Save its table as .xlsx or CSV.",
    "Index/Document.iwa": "This is a Numbers or Pages file. Export its table as .xlsx or CSV.",
    "xl/workbook.bin": "This is a binary workbook (.xlsb). Save it as .xlsx or CSV.",
}


def refuse_by_start(start: bytes) -> None:
    for signature, message in _BY_START.items():
        if re.match(signature, start):
            raise FormatError(message)


def refuse_by_members(names: list[str]) -> None:
    for name, message in _BY_MEMBER.items():
        if name in names:
            raise FormatError(message)


def starts_as_a_workbook(start: bytes) -> bool:
    """For a zip that cannot be opened. Its first member's name is 30 bytes in."""
    return start[30:].startswith((b"[Content_Types]", b"_rels/", b"docProps/", b"xl/")) and not re.search(
        rb"(word|ppt)/", start
    )
