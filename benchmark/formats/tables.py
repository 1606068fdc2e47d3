"""Writing tables that a spreadsheet opens as they were meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Text that already starts with apostrophes before such a sign gets one more, so that it can be undone.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r\n＝＋－＠]")


def as_text_cell(text: str) -> str:
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8. Unless all is ASCII it has a byte-order mark, without which Excel garbles other scripts."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    text = out.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
