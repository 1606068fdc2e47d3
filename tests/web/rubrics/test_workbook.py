import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.formats import FormatError
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Draft, DraftCriterion
from reviewer.rubrics.rounds.workbook import own_workbook, return_workbook
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.study import sheet

ABOUT = files.AXIS.replace("_", " ").upper()


class Book:
    def __init__(self, member):
        self.book = openpyxl.load_workbook(io.BytesIO(own_workbook(by=member)))
        self.page = self.book["Rubrics"]

    def write(self, part, *cells, case=0):
        """In the first empty row of that list. Returns the row's number."""
        codes = list(dict.fromkeys(row[0].value for row in self.page.iter_rows(min_row=2) if row[0].value))
        row = next(r for r in self.page.rows if [c.value for c in r[:3]] == [codes[case], part, None])
        for cell, value in zip(row[2:], cells, strict=False):
            cell.value, cell.data_type = value, "s" if isinstance(value, str) else "n"
        return row[0].row

    @property
    def data(self):
        self.book.save(file := io.BytesIO())
        return file.getvalue()


@pytest.fixture
def expert(study):
    expert = study.join("Expert")
    for key in "ab":
        study.work(expert, study.add_case(key, f"أتناول {key}"))
    return expert


def written():
    return list(DraftCriterion.objects.values_list("text", "points", "axis", "rationale"))


def test_a_workbook_comes_back_as_a_draft_once_and_an_untouched_case_stays_held(study, expert):
    book = Book(expert)
    assert "أتناول a" in [cell.value for cell in book.page["C"]]
    book.write("Should do", "=Asks since when", 7, ABOUT, "It matters")
    row = book.write("Should not do", "Names a pill", "8,0", ABOUT)
    book.page.insert_rows(row + 1)
    for column, value in enumerate(["should NOT do ", "يهوّن", 2, ABOUT], 2):
        book.page.cell(row + 1, column, value)
    for sentence in ("Drafts submitted: 1.", "already submitted, and which were left as they are: 1."):
        file = SimpleUploadedFile("w.xlsx", book.data)
        assert sentence in study.post(expert, "workbook", file=file, submit="on").text
    assert written() == [
        ("=Asks since when", 7, files.AXIS, "It matters"),
        ("Names a pill", -8, files.AXIS, ""),
        ("يهوّن", -2, files.AXIS, ""),
    ]
    assert [held.case.key for held in study.held(expert)] == ["b"]


def test_problems_are_listed_together_and_nothing_is_half_loaded(study, expert):
    book = Book(expert)
    book.write("Should do", "Fine", 5, ABOUT)
    rows = [
        book.write("Should not do", "Signed", -4, ABOUT, case=1),
        book.write("Should do", "Odd", 4, "tone", case=1),
    ]
    book.page.append([None, None, "In no list"])
    with pytest.raises(FormatError) as refusal:
        return_workbook(data=book.data, submit=True, by=expert)
    assert sorted(refusal.value.problems, key=len) == [
        f"Sheet “Rubrics”, row {rows[1]}, column about: “tone” is not in the cell's list.",
        f"Sheet “Rubrics”, row {book.page.max_row}, column part: choose “Should do” or “Should not do”.",
        f"Sheet “Rubrics”, row {rows[0]}, column importance: -4 is outside 1 to 10. No minus sign is needed.",
    ]
    assert not Draft.objects.exists()
    assert [held.content for held in study.held(expert)] == [None, None]


def test_an_unfinished_draft_can_be_loaded_but_not_submitted(study, expert):
    book = Book(expert)
    row = book.write("Should do", "Unweighed")
    with pytest.raises(FormatError, match=f"row {row}: Choose its importance"):
        return_workbook(data=book.data, submit=True, by=expert)
    assert return_workbook(data=book.data, submit=False, by=expert).saved == 1
    assert "Unweighed" in study.page(expert, "draft", study.held(expert)[0])
    assert "Unweighed" in [cell.value for cell in Book(expert).page["C"]]


def test_it_never_overwrites_later_typing_unasked_and_late_text_is_kept(study, expert):
    book, (first, second) = Book(expert), study.held(expert)
    book.write("Should do", "Offline", 5, ABOUT)
    book.write("Should do", "Too late", 5, ABOUT, case=1)
    clinician_actions.autosave(assignment=first, content=sheet(("Online", 3)), revision=0, tab="t", by=expert)
    study.expire(second)
    with pytest.raises(FormatError, match="you changed this draft here"):
        return_workbook(data=book.data, submit=True, by=expert)
    returned = return_workbook(data=book.data, submit=True, replace=True, by=expert)
    assert (returned.submitted, returned.late) == (1, 1)
    assert [line[0] for line in written()] == ["Offline"]
    assert "Too late" in study.page(expert, "assignment", second)


def test_a_colleagues_workbook_is_refused(study, expert):
    book = Book(expert)
    book.write("Should do", "Theirs", 5, ABOUT)
    with pytest.raises(FormatError, match="not one of your cases"):
        return_workbook(data=book.data, submit=True, by=study.join("Other"))


def test_a_review_keeps_fixes_and_drops(study):
    expert, case = study.join("Expert"), study.add_case(criteria=[("Asks ", 6), ("Warns", 3), ("Harms", -4)])
    case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
    study.work(expert, case)
    book = Book(expert)
    asks, warns, harms = (row for row in book.page.iter_rows(min_row=2) if row[3].value)
    asks[6].value, warns[6].value, warns[3].value, harms[6].value = "Keep", "Keep", 9, "drop"
    with pytest.raises(FormatError, match="was changed, so choose Fix"):
        return_workbook(data=book.data, submit=True, by=expert)
    warns[6].value = "Fix"
    return_workbook(data=book.data, submit=True, by=expert)
    found = DraftCriterion.objects.values_list("original__text", "points", "dropped")
    assert list(found) == [("Asks ", 6, False), ("Warns", 9, False), ("Harms", -4, True)]
