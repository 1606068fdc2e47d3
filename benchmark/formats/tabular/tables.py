"""A table's rows as people fill them in, and CSV that a spreadsheet opens as it was meant."""

import codecs
import csv
import dataclasses
import datetime
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NoReturn

from benchmark.formats import limits
from benchmark.formats.fields import GIVE_UP, Field, at_most, broken_character, refuse_if_any
from benchmark.formats.records import FormatError, WordsUnknown
from benchmark.formats.tabular.workbooks import LIKE_A_FORMULA, as_text_cell
from benchmark.formats.tabular.xlsx import UNCALCULATED

# A spreadsheet saves TRUE and FALSE in its user's language.
YES = frozenset(
    [
        "yes",
        "y",
        "true",
        "t",
        "1",
        "x",
        "✓",
        "✔",
        "ja",
        "wahr",
        "oui",
        "vrai",
        "sí",
        "si",
        "sì",
        "verdadero",
        "sim",
        "verdadeiro",
        "vero",
    ]
)
NO = frozenset(
    ["", *["no", "n", "false", "f", "0", "✗", "✘", "nein", "falsch", "non", "faux", "falso", "não"]]
)
_ERRORS = frozenset({"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#ERROR!", "#N/A"})
EDGES = "\ufeff\u200b\u200e\u200f"  # invisible, and picked up by copying

TEXT, BLANK = "text", "blank"  # a word that is only part of the text, and one that is as an empty cell
MEANINGS = ("user", "assistant", "system", TEXT, "yes", "no", "unsure", BLANK)
MAX_WORDS = 30  # that are asked about at once


def csv_chunks(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8 with a byte-order mark, without which Excel garbles other scripts."""
    out = io.StringIO()
    out.write("\ufeff")
    usual, quoting = csv.writer(out), csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([columns], rows):
        cells = [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]
        # Readers drop the spaces that start an unquoted cell.
        is_padded = any(isinstance(cell, str) and cell.startswith(" ") for cell in cells)
        (quoting if is_padded else usual).writerow(cells)
        if out.tell() > 2**16:
            yield out.getvalue().encode()
            out.seek(0)
            out.truncate()
    yield out.getvalue().encode()


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """As `csv_chunks`, but with no byte-order mark if all is ASCII."""
    data = b"".join(csv_chunks(columns, rows))
    bare = data.removeprefix(codecs.BOM_UTF8)
    return bare if bare.isascii() else data


def plain(text: str) -> str:
    """For comparing words as typed: without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """ "Answer #" is not "Answer", and "Points (1 to 10)" is "Points"."""
    return plain(re.sub(r"(?<=\w)\s*\([^()]*\)\W*$", "", header[:200]).replace("#", "no"))


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` and `headers` are by field. A column that the table lacks reads as empty.

    `others` has some cells of columns that are no field, by header. `placeholders` has what stood in
    cells that are read as empty, such as "NA". `removal` is one of `xlsx.Removal`.
    """

    place: str
    cells: Mapping[str, str]
    headers: Mapping[str, str]
    others: Mapping[str, str] = dataclasses.field(default_factory=dict)
    placeholders: Mapping[str, str] = dataclasses.field(default_factory=dict)
    removal: str = ""

    def where(self, field: str) -> str:
        return f"{self.place}, column {self.headers.get(field, field)}"

    def refuse(self, field: str, cause: str) -> NoReturn:
        if placeholder := self.placeholders.get(field):
            cause = cause.replace("this is empty", f"“{placeholder}” stands for an empty cell")
        raise FormatError(f"{self.where(field)}: {cause}")

    def field(self, field: str, value: object) -> Field:
        """A value from this cell, for the checks that JSON files get."""
        return Field(value, self.place, f"column {self.headers.get(field, field)}")

    def text(self, field: str, limit: int | None = None, *, exact: bool = False) -> str:
        """Unless `exact`, without padding and with plain line ends."""
        if not (text := self.cells.get(field, "")):
            return ""
        if not exact:
            text = text.strip().strip(EDGES).strip().replace("\r\n", "\n").replace("\r", "\n")
        if len(text) > (limit := limit or limits.MAX_TEXT):
            self.refuse(field, f"this is longer than {limit:,} characters.")
        if code := broken_character(text):
            self.refuse(field, f"this holds the broken character {code}.")
        if text == UNCALCULATED:
            self.refuse(
                field, "a formula left no value here. Save the file from a spreadsheet, or type the value."
            )
        if text in _ERRORS:
            self.refuse(field, f"a formula left {text} here, and no value. Type the text or number itself.")
        return text[1:] if text.startswith("'") and LIKE_A_FORMULA.match(text) else text

    def identifier(self, field: str) -> str:
        if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", text := self.text(field)):
            self.refuse(field, f"a spreadsheet has rounded this id to {text}. Format the column as text.")
        return text and self.field(field, text).identifier()

    def word(self, field: str) -> str:
        """For looking up. A number keeps its sign and its point, so that -1 and 0.1 are not read as 1."""
        text = self.text(field)
        return re.sub(r"[.,]0+$", "", text) if any(map(str.isdigit, text)) else plain(text) or text

    def flag(self, field: str) -> bool:
        if (word := self.word(field)) not in YES | NO:
            self.refuse(field, f"“{self.text(field)}” is not yes or no.")
        return word in YES

    def whole(self, field: str, lowest: int | None = None) -> int:
        text = unicodedata.normalize("NFKC", self.text(field))
        text = re.sub(r"^(\D?)1(?:[.,]0+)?[Ee]\+?0?1$", r"\g<1>10", text)  # 10, in scientific format
        if not (found := re.fullmatch(r"([-+−–—‐‑]?) ?(\d{1,9})(?:[.,]0{1,2})?(?:[Ee]\+?0{1,2})?", text)):
            self.refuse(field, f"“{text}” is not a whole number." if text else "this is empty.")
        number = int(found[2]) * (1 if found[1] in "+" else -1)
        if lowest is not None and number < lowest:
            self.refuse(field, f"{number} is too low: this counts from {lowest}.")
        return number

    def items(self, field: str) -> list[str]:
        return [item.strip() for item in re.split(r"[,;/|\n،、，]", self.text(field)) if item.strip()]

    def date(self, field: str) -> datetime.date | None:
        """Year first only, since 01/02/2027 is two different days."""
        if not (text := self.text(field)):
            return None
        try:
            year, month, day = map(int, re.split(r"[-/.]", re.split(r"[T ]\d\d?:", text)[0]))
            return datetime.date(year if year > 1000 else 0, month, day)
        except (ValueError, OverflowError):
            self.refuse(field, f"write “{text}” with the year first, as in 2027-03-31.")


class Meanings:
    """What a person has said that a file's own words mean, whatever their case."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = {self._key(word): meaning for word, meaning in given.items()}

    def of(self, word: str, among: Collection[str]) -> str:
        """Empty unless it was said to be one of these. "1" may be a speaker in one column, and a grade."""
        meaning = self._given.get(self._key(word), "") if self._given else ""
        return meaning if meaning in among else ""

    @staticmethod
    def _key(word: str) -> str:
        return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(word.casefold().split()))


@dataclass(frozen=True)
class Reading:
    """What a person may have to say about a file.

    `columns` maps fields to their headers, and an empty header leaves its field unread. `kind` is the kind
    of table: "cases", "results", "grades", "members", "criteria", or "" to recognise it. A table or JSON
    is read as a chatbot's logs only if it is "logs". With `last_turn_is_answer`, conversations that end with
    the assistant are read as answers that have not been judged.

    `only` keeps the rows that have a value under a header, and the value "*" keeps them all, on purpose.
    `column_for_each` has the headers of a table with a column for each "clinician", "criterion" or
    "criterion_no", in which "*" stands for any text. `header_row` counts from 1, and is 0 if there is no
    header. `meanings` maps a file's own words to one of `MEANINGS`. `points` are those of a criterion that
    has none. `without_removed_rows` leaves out a workbook's hidden and struck-out rows.
    """

    sheet: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    kind: str = ""
    last_turn_is_answer: bool = False
    only: Mapping[str, str] = field(default_factory=dict)
    column_for_each: Mapping[str, Sequence[str]] = field(default_factory=dict)
    header_row: int | None = None
    meanings: Mapping[str, str] = field(default_factory=dict)
    points: int | None = None
    without_removed_rows: bool = False


class Problems:
    """Gathers what each `with` block refuses, so that a table's errors are listed together."""

    def __init__(self) -> None:
        self.found: dict[str, None] = {}
        self._words: dict[str, Sequence[str]] = {}

    def __enter__(self) -> None:
        if len(self.found) > GIVE_UP:
            self.refuse_if_any()

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, WordsUnknown) and error.words:
            self._ask(error)
        elif isinstance(error, FormatError):
            self.found |= dict.fromkeys(error.problems)
        return isinstance(error, FormatError)

    def _ask(self, error: WordsUnknown) -> None:
        """Once for each word. It may be in every row, and would crowd out the other problems."""
        for (word, meanings), problem in zip(error.words.items(), error.problems, strict=True):
            if word not in self._words and len(self._words) < MAX_WORDS:
                self._words[word], self.found[problem] = meanings, None
            elif word not in self._words:
                self.found[problem] = None

    def refuse_if_any(self) -> None:
        def row(problem: str) -> int:
            return (
                int(found[1]) if (found := re.search(r"(?:^Row|”, row|^Line|^Record) (\d+)", problem)) else 0
            )

        problems = sorted(self.found, key=row)
        if self._words:
            raise WordsUnknown(*at_most(problems), words=self._words)
        refuse_if_any(problems)
