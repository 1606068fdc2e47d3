"""How much a file may hold. Each is well above real use, and past it a file is refused at once."""

from benchmark.formats.records import FormatError

MAX_TABLE_BYTES = 300 * 1024**2  # a CSV file, or a workbook when unpacked
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_TEXT = 1_000_000  # characters in one cell, or one JSON string
MAX_RECORD = 64 * 1024**2  # characters in one JSON record
MAX_CRITERIA = 1000  # in one case's rubric
MAX_DEPTH = 30
MAX_LAYERS = 3  # archives inside each other
MAX_MEMBERS = 200_000  # files in one zip


def check_table_size(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise FormatError(f"The table is larger than {MAX_TABLE_BYTES // 1024**2} MB. Split it.")


def too_many_rows() -> FormatError:
    return FormatError(f"The table has more than {MAX_ROWS:,} rows. Split it.")
