"""Sections and tables as a Word document."""

import io
import re
from collections.abc import Iterable, Sequence

import docx
from docx.enum.text import WD_COLOR_INDEX
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from reviewer.portal.paper.prose import Gap, Paragraph, Section
from reviewer.portal.paper.tables import Table

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
TEXT_WIDTH = 17  # centimetres, which fit on A4 and on Letter


def _storable(text: object) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", str(text))


class Document:
    def __init__(self, title: str, warnings: Sequence[str]) -> None:
        self._word = word = docx.Document()
        properties = word.core_properties
        properties.title, properties.author, properties.comments = title, "Consilium", ""
        page = word.sections[0]
        page.left_margin = page.right_margin = Cm(2)
        for style in ("Heading 1", "Heading 2", "Caption"):
            word.styles[style].font.color.rgb = RGBColor(0, 0, 0)
        for warning in warnings:
            word.add_paragraph().add_run(warning).bold = True

    def add_part(self, heading: str, sections: Iterable[Section] = ()) -> None:
        self._word.add_heading(heading, level=1)
        for section in sections:
            if section.heading:
                self._word.add_heading(section.heading, level=2)
            for sentences in filter(None, section.paragraphs):
                _fill(self._word.add_paragraph(), sentences)

    def add_table(self, table: Table) -> None:
        caption = self._word.add_paragraph(_storable(table.title), style="Caption")
        caption.paragraph_format.keep_with_next = True
        if not table.rows:
            self._word.add_paragraph("This audit has nothing for this table.")
            return
        rows = list(table.as_text())
        grid = self._word.add_table(rows=0, cols=len(rows[0]), style="Table Grid")
        grid.autofit = False
        for column, width in zip(grid.columns, _widths(rows), strict=True):
            column.width = Cm(width)
        for number, texts in enumerate(rows):
            for cell, text in zip(grid.add_row().cells, texts, strict=True):
                run = cell.paragraphs[0].add_run(_storable(text))
                run.bold, run.font.size = number == 0, Pt(9)
        self._word.add_paragraph().add_run(_storable(table.note)).font.size = Pt(9)

    def as_bytes(self) -> bytes:
        file = io.BytesIO()
        self._word.save(file)
        return file.getvalue()


def _fill(paragraph: WordParagraph, sentences: Paragraph) -> None:
    for number, sentence in enumerate(sentences):
        if number:
            paragraph.add_run(" ")
        run = paragraph.add_run(_storable(sentence))
        if isinstance(sentence, Gap):
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW


def _widths(rows: Sequence[Sequence[str]]) -> list[float]:
    """Each column has room for its longest word, and more if its cells are long."""
    needs = []
    for cells in zip(*rows, strict=True):
        longest_word = max(len(word) for cell in cells for word in cell.split())
        needs.append(5 + min(longest_word, 20) + min(max(map(len, cells[1:])), 80) / 4)
    return [TEXT_WIDTH * need / sum(needs) for need in needs]
