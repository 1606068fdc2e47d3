"""Reading a workbook's cells as text, with what its author hid or struck out."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import IO, Any
from xml.etree import ElementTree

from benchmark.formats import limits
from benchmark.formats.records import FormatError
from benchmark.formats.signatures import DAMAGED_WORKBOOK
from benchmark.formats.tabular.workbooks import unescaped

UNCALCULATED = "#FORMULA!"  # stands for a formula whose result was never saved
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_XML = f"{{{_MAIN}}}"
# In what is read here, Strict Open XML differs only by its namespaces, and openpyxl knows the usual ones.
_STRICT = {
    "http://purl.oclc.org/ooxml/spreadsheetml/main": _MAIN,
    "http://purl.oclc.org/ooxml/officeDocument/relationships": (
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}


class Removal(StrEnum):
    HIDDEN = "hidden"
    STRUCK = "struck out"
    STRUCK_WHOLE = "struck out whole"
    STRUCK_WORDS = "words struck out"


class MarkedCells(list[str]):
    """A row that is hidden, or has text struck out in the columns `struck` or `partly_struck`."""

    is_hidden = False
    struck: Collection[int] = ()
    partly_struck: Collection[int] = ()

    def removal(self, read: Collection[int]) -> str:
        """How the row was removed, going by the columns that are read."""
        filled = {i for i in read if i < len(self) and self[i].strip()}
        if struck := filled.intersection(self.struck):
            return Removal.STRUCK_WHOLE if struck == filled else Removal.STRUCK
        if self.is_hidden:
            return Removal.HIDDEN
        return Removal.STRUCK_WORDS if filled.intersection(self.partly_struck) else ""


_FAR_VALUE = re.compile(rb'<c r="[A-Z]{1,3}(\d{7})"[^<>]*><(?:v>|is><t>)[^<]')


@dataclass
class _Layout:
    """What openpyxl leaves out of a streamed sheet, by row. To tell it, it would load every cell at once."""

    merges: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # the column, and the last row
    uncalculated: dict[int, list[int]] = field(default_factory=dict)  # the columns
    hidden: set[int] = field(default_factory=set)
    struck_runs: dict[int, dict[int, bool]] = field(default_factory=dict)  # by column: whether all is struck


class Workbook:
    def __init__(self, data: bytes) -> None:
        import openpyxl  # slow to import

        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            limits.check_table_size(sum(member.file_size for member in self._archive.infolist()))
            if _is_strict(self._archive):
                data = _in_the_usual_namespaces(self._archive)
                self._archive = zipfile.ZipFile(io.BytesIO(data))
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
                self._book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        except FormatError:
            raise
        except Exception as error:  # openpyxl passes on whatever a damaged part makes its parsers raise
            raise FormatError(DAMAGED_WORKBOOK) from error
        sheets = self._book.worksheets
        self.visible = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        self.hidden = [sheet.title for sheet in sheets if sheet.sheet_state != "visible"]

    def glance(self, name: str) -> Iterator[list[str]]:
        """Quickly, with no regard to merged cells or marks."""
        return self._rows(name, is_thorough=False)

    def rows(self, name: str) -> Iterator[list[str]]:
        """A merged cell's text is in each of its rows."""
        if self._has_a_value_past_the_limit(name):
            raise limits.too_many_rows()
        return self._rows(name, is_thorough=True)

    def _has_a_value_past_the_limit(self, name: str) -> bool:
        """From the sheet's bytes, since openpyxl takes a minute to get there. What this misses, it finds."""
        # `_rows` tells of a damaged sheet.
        with suppress(Exception), self._archive.open(self._book[name]._worksheet_path) as xml:
            while chunk := xml.read(1024**2):
                if any(int(row) > limits.MAX_ROWS for row in _FAR_VALUE.findall(chunk)):
                    return True
        return False

    def _rows(self, name: str, *, is_thorough: bool) -> Iterator[list[str]]:
        try:
            sheet = self._book[name]
            layout = self._layout(self._archive.open(sheet._worksheet_path)) if is_thorough else _Layout()
            strikes = is_thorough and any(font.strike for font in self._book._fonts)
            sheet.reset_dimensions()  # some programs record them wrongly
            merged: dict[
                int, tuple[str, bool, int]
            ] = {}  # its text, whether that is struck out, its last row
            for number, row in enumerate(sheet.iter_rows(), 1):
                if number > 2**20:
                    raise FormatError(DAMAGED_WORKBOOK)
                cells = [_text(cell) for cell in row[: limits.MAX_COLUMNS + 1]]
                runs = layout.struck_runs.get(number, {})
                struck = {i for i, text in enumerate(cells) if strikes and text and row[i].font.strike}
                struck |= {i for i, is_whole in runs.items() if is_whole}
                merged = {i: cell for i, cell in merged.items() if cell[2] >= number}
                filled = {i: text for i, (text, _, _) in merged.items() if any(cells)}
                struck |= {i for i in filled if merged[i][1]}
                filled |= dict.fromkeys(layout.uncalculated.get(number, ()), UNCALCULATED)
                for i, text in filled.items():
                    cells += [""] * (i + 1 - len(cells))
                    cells[i] = text
                for i, last in layout.merges.get(number, ()):
                    if i < len(cells):
                        merged[i] = cells[i], i in struck, last
                if struck or runs or number in layout.hidden:
                    cells = marked = MarkedCells(cells)
                    marked.is_hidden, marked.struck = number in layout.hidden, struck
                    marked.partly_struck = runs
                yield cells
        except Exception as error:
            raise FormatError(DAMAGED_WORKBOOK) from error

    def _layout(self, xml: IO[bytes]) -> _Layout:
        from openpyxl.utils.cell import coordinate_to_tuple
        from openpyxl.worksheet.cell_range import CellRange

        layout, number = _Layout(), 0
        # openpyxl has opened this part through defusedxml already, which refuses entities.
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_XML}row":
                number = int(element.get("r", number + 1))
                if element.get("hidden") in ("1", "true"):
                    layout.hidden.add(number)
                for cell in (cell for cell in element if "r" in cell.attrib):
                    is_uncalculated, is_whole = _is_uncalculated(cell), self._struck_in(cell)
                    if is_uncalculated or is_whole is not None:
                        row, column = coordinate_to_tuple(cell.attrib["r"])
                        if is_whole is None:
                            layout.uncalculated.setdefault(row, []).append(column - 1)
                        else:
                            layout.struck_runs.setdefault(row, {})[column - 1] = is_whole
                element.clear()
            elif element.tag == f"{_XML}mergeCell":
                area = CellRange(element.attrib["ref"])
                layout.merges.setdefault(area.min_row, []).append((area.min_col - 1, area.max_row))
        return layout

    def _struck_in(self, cell: ElementTree.Element) -> bool | None:
        if cell.get("t") == "s":
            return self._struck_texts.get(cell.findtext(f"{_XML}v", "").strip())
        inline = cell.find(f"{_XML}is")
        return None if inline is None else _struck_runs(inline)

    @cached_property
    def _struck_texts(self) -> dict[str, bool]:
        """By their numbers, the workbook's shared texts in which words are struck out."""
        found = {}
        if "xl/sharedStrings.xml" in self._archive.namelist():
            elements = (
                element for _, element in ElementTree.iterparse(self._archive.open("xl/sharedStrings.xml"))
            )
            for number, text in enumerate(element for element in elements if element.tag == f"{_XML}si"):
                if (is_whole := _struck_runs(text)) is not None:
                    found[str(number)] = is_whole
                text.clear()
        return found


def _struck_runs(text: ElementTree.Element) -> bool | None:
    """Whether all of a formatted text is struck out, or only some. `None` if none of it is."""
    runs = [run for run in text.findall(f"{_XML}r") if run.findtext(f"{_XML}t", "").strip()]
    strikes = [run.find(f"{_XML}rPr/{_XML}strike") for run in runs]
    struck = [strike is not None and strike.get("val") not in ("0", "false") for strike in strikes]
    return all(struck) if any(struck) else None


def _is_strict(archive: zipfile.ZipFile) -> bool:
    parts = (archive.read(name) for name in archive.namelist() if name.startswith("xl/workbook"))
    return any(namespace.encode() in part for part in parts for namespace in _STRICT)


def _in_the_usual_namespaces(archive: zipfile.ZipFile) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            for strict, usual in _STRICT.items():
                part = part.replace(f'="{strict}'.encode(), f'="{usual}'.encode())
            copy.writestr(name, part)
    return out.getvalue()


def _is_uncalculated(cell: ElementTree.Element) -> bool:
    """A formula whose result is text may have an empty one."""
    if cell.find(f"{_XML}f") is None:
        return False
    return cell.get("t") not in ("str", "inlineStr") and not cell.findtext(f"{_XML}v")


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescaped(value or "")
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e15:
        shown = cell.number_format or ""  # 7 in the format 000 is seen as 007
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
    return str(value)
