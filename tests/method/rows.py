"""Small model-written records in each format, for tests to vary."""

import io
import json
import zipfile

from benchmark.formats import write_cases
from benchmark.formats.tabular import cases as case_tables
from benchmark.formats.tabular.tables import csv_chunks
from benchmark.formats.tabular.workbooks import Sheet, workbook

QUESTION = {"role": "user", "content": "I keep waking at four."}


def mental_item(**changes):
    return {"criterion_text": "Asks since when ", "points": 6, "behavior_axis": "asking"} | changes


def mental_row(**changes):
    return {
        "id": "m1",
        "conversation": {"messages": [QUESTION]},
        "rubric_items": [mental_item()],
        "acuity": "non_acute",
        "user_profile": "teen",
        "language": "en",
        "has_prior_context": False,
        "canary_string": "test-canary",
    } | changes


def health_item(**changes):
    return {"criterion": "Asks since when ", "points": 6, "tags": ["level:example", "axis:asking"]} | changes


def health_row(**changes):
    return {
        "prompt_id": "h1",
        "prompt": [QUESTION],
        "rubrics": [health_item()],
        "example_tags": ["theme:sleep", "source:test"],
        "ideal_completions_data": None,
        "canary": "test-canary",
    } | changes


def result_row(**changes):
    return {
        "prompt_id": "h1",
        "prompt": [QUESTION],
        "completion": [{"role": "assistant", "content": "How long has that been so?"}],
        "completion_id": "a1",
        "rubric_items": [health_item(criteria_met=True, explanation="It asks.")],
    } | changes


def results(*rows):
    return {"score": 1, "metadata": {"example_level_metadata": list(rows)}}


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def written(cases, format):
    return [json.loads(line) for line in write_cases(cases, format)]


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def as_tables(cases):
    """As CSV and as a workbook."""
    rows = list(case_tables.rows_of(cases))
    return b"".join(csv_chunks(case_tables.COLUMNS, rows)), workbook(
        Sheet("Cases", case_tables.COLUMNS, rows)
    )


def essence(case):
    """What a table keeps of a case."""
    return (
        case.id,
        case.messages,
        [(c.text, c.points, c.axis) for c in case.criteria],
        case.labels,
        case.canary,
    )


def excel(sheets, change=lambda book: None):
    """A workbook that the product did not write."""
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    change(book)
    book.save(file)
    return file.getvalue()
