"""Keeping a workbook's rows in files with no name until it is saved.

openpyxl's own temporary files have names, and a process that is killed leaves them behind with every row.
"""

import shutil
import tempfile
import time
import zipfile
from contextlib import ExitStack
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter


class _Writer(WorksheetWriter):
    def cleanup(self) -> None:
        """There is no name to remove."""


class _Archive(zipfile.ZipFile):
    def write(self, rows: Any, name: Any) -> None:  # type: ignore[override]
        """openpyxl hands over a sheet's file, where `ZipFile` would expect a path."""
        member = zipfile.ZipInfo(name, time.localtime()[:6])
        member.compress_type, member.file_size = self.compression, rows.tell()
        rows.seek(0)
        with self.open(member, "w") as packed:
            shutil.copyfileobj(rows, packed)


class UnnamedSheets(ExitStack):
    def begin(self, page: Any) -> None:
        """Call this once a write-only sheet's columns are set, and before its first row."""
        rows = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        page._writer = _Writer(page, rows)
        page._writer.write_top()
        self.callback(lambda: page.closed or page.close())  # after an error, before its file closes

    def save(self, book: Workbook, file: IO[bytes]) -> None:
        if not book.worksheets:
            self.begin(book.create_sheet())
        with _Archive(file, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
