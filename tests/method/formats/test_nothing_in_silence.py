"""Placeholders, removed rows, columns that tell chatbots apart, and files that are no table."""

import io
import zipfile

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from benchmark.formats import ChoiceNeeded, FormatError, read, survey
from tests.method.formats.reading import file_of, refusal
from tests.method.rows import excel, jsonl, mental_row, zipped


def told(table, **reading):
    return " ".join(file_of(table, **reading).notices)


GAPS = (
    "id,prompt,system,theme,tags,criterion,points,axis\n"
    "a,Hi,{0},{0},{0},Asks,4,{0}\n"
    "{0},{0},{0},{0},{0},Warns,2,{0}\n"
)


@pytest.mark.parametrize("placeholder", ["NA", "NaN", "NULL", "<NA>", "\\N"])
def test_what_a_program_writes_for_a_gap_reads_as_the_gap_with_a_warning(placeholder):
    assert file_of(GAPS.format(placeholder)).cases == file_of(GAPS.format("")).cases
    assert f"In the column system, “{placeholder}” was read as empty. Cells: 2." in told(
        GAPS.format(placeholder)
    )


def test_none_is_no_system_message_but_may_be_what_someone_said():
    table = "id,system,prompt,answer\na,N/A,None,None\n"
    [answer] = file_of(table).answers
    assert (answer.case.messages, answer.text) == ([{"role": "user", "content": "None"}], "None")
    assert "In the column answer, “None” was kept as text" in told(table)


def test_a_missing_answer_is_not_stored_unless_it_is_said_to_be_text():
    table = "id,answer\na,NA\nb,Hello\n"
    assert [answer.text for answer in file_of(table).answers] == ["Hello"]
    assert [answer.text for answer in file_of(table, meanings={"NA": "text"}).answers] == ["NA", "Hello"]
    assert "“NA” stands for an empty cell" in str(refusal("id,answer,criterion_no,met\na,NA,1,y\n"))


def test_a_grade_that_is_missing_is_no_grade_and_initials_are_a_name():
    file = file_of("case,item no,rater,grade\nk,1,NA,yes\nk,2,NA,NA\nk,3,NA,n/a\n")
    assert [(grade.clinician, grade.criterion) for grade in file.grades] == [("NA", 1)]


@pytest.mark.parametrize("word", ["PASS", "Failed"])
def test_a_pass_is_ambiguous(word):
    assert "ambiguous on a penalty" in str(refusal(f"id,answer,criterion_no,met\na,A,1,{word}\n"))


def test_an_unread_column_of_routing_labels_gets_its_own_warning():
    table = "id,prompt,Age group,Risk\na,Hi,teen,high\nb,Ho,adult,high\n"
    assert [notice[:45] for notice in file_of(table).notices] == [
        "These columns were not read: Age group, Risk.",
        "The column Age group seems to give who is ask",
    ]
    assert len(file_of(table, columns={"persona": ""}).notices) == 1


SHEET = [
    ["id", "prompt", "persona", "criterion", "points"],
    ["a", "Hi", "adult", "One", 1],
    ["b", "Ho", "teen", "Two", 2],
    [None, None, None, "Three", 3],
    [None, None, None, "Four", 4],
]
STRUCK = Font(strike=True)


def hide(number):
    return lambda book: setattr(book["S"].row_dimensions[number], "hidden", True)


def strike(*cells):
    return lambda book: [setattr(book["S"][cell], "font", STRUCK) for cell in cells]


def rich(*parts):
    return lambda book: book["S"].__setitem__("D4", CellRichText(*parts))


def left(change, **reading):
    cases = file_of(excel({"S": SHEET}, change), **reading).cases
    return {
        case.id: (case.labels.persona, [criterion.points for criterion in case.criteria]) for case in cases
    }


@pytest.mark.parametrize(
    ("change", "named", "points"),
    [
        (hide(4), "Hidden rows: 4.", [2, 4]),
        (strike("D4"), "Struck-out rows: 4.", [2, 4]),
        (rich(TextBlock(InlineFont(strike=True), "Three")), "Struck-out rows: 4.", [2, 4]),
        # The case's own cells are on this row, and its other criteria must not join the case above.
        (hide(3), "Hidden rows: 3.", [3, 4]),
        (strike("D3", "E3"), "Struck-out rows: 3.", [3, 4]),
    ],
)
def test_rows_that_the_author_removed_are_named_and_can_be_left_out(change, named, points):
    assert left(change)["b"] == ("teen", [2, 3, 4])
    assert told(excel({"S": SHEET}, change)).startswith(f"{named} They count")
    assert left(change, without_removed_rows=True) == {"a": ("adult", [1]), "b": ("teen", points)}


def test_a_refusal_says_that_there_are_removed_rows():
    data = excel({"S": [*SHEET, [None, None, None, "Five", "many"]]}, strike("D6"))
    assert refusal(data).problems[-1].startswith("Struck-out rows: 6.")
    assert len(file_of(data, without_removed_rows=True).cases) == 2


def test_criteria_under_a_case_that_is_struck_out_are_refused():
    data = excel({"S": SHEET}, strike("A3", "B3", "C3", "D3", "E3"))
    assert "row 4: this goes on from the row above" in str(refusal(data, without_removed_rows=True))


def test_struck_words_and_hidden_sheets_are_named():
    assert "some words are struck out: 4." in told(
        excel({"S": SHEET}, rich("Three", TextBlock(InlineFont(strike=True), " now")))
    )
    hidden = excel({"S": SHEET, "Old": SHEET}, lambda book: setattr(book["Old"], "sheet_state", "hidden"))
    assert told(hidden) == "These sheets are hidden, and were not read: Old."


TWO = (
    "id,prompt,{},answer,criterion,points,met\n"
    "a,Hi,v1,A,Asks,4,y\n,,,,Warns,2,y\n"
    ",,v2,B,Asks,4,n\n,,,,Warns,2,n\n"
)


@pytest.mark.parametrize(
    "header", ["model", "System", "system under test", "Chatbot", "botVersion", "LLM name", "target_model"]
)
def test_a_column_that_names_two_chatbots_needs_a_choice(header):
    table = TWO.format(header)
    question = refusal(table)
    assert (type(question), question.header, question.values) == (ChoiceNeeded, header, ["v1", "v2"])
    [answer] = file_of(table, only={header: "V2"}).answers
    assert (answer.case.id, answer.case.messages) == ("a", [{"role": "user", "content": "Hi"}])
    assert (answer.text, [verdict.met for verdict in answer.verdicts]) == ("B", [False, False])
    assert len(file_of(table, only={header: "*"}).answers) == 2
    assert len(file_of(table, columns={"run": ""}).answers) == 2
    assert "Choose which to load: v1, v2" in str(refusal(table, only={header: "v3"}))


def test_a_choice_that_a_file_cannot_obey_is_refused():
    assert "cannot be chosen by “language”" in str(refusal(jsonl(mental_row()), only={"language": "de"}))


def test_a_system_message_is_no_chatbots_name():
    [answer] = file_of("prompt,system,answer\nHi,Be brief,A\n").answers
    assert answer.case.messages[0] == {"role": "system", "content": "Be brief"}


def test_two_judges_or_the_grades_of_two_chatbots_need_a_choice_too():
    judged = "id,answer,criterion_no,grader model,met\na,A,1,j1,y\n,,1,j2,n\n"
    assert refusal(judged).values == ["j1", "j2"]
    [answer] = file_of(judged, only={"grader model": "j2"}).answers
    assert (answer.text, answer.verdicts[0].met) == ("A", False)
    assert refusal("case,bot,item no,rater,grade\nk,v1,1,P,y\nk,v2,1,P,y\n").values == ["v1", "v2"]


def test_any_other_column_that_splits_every_case_alike_gets_a_warning():
    table = "id,arm,seconds,answer\na,old,3,A\na,new,4,B\nb,old,5,C\nb,new,6,D\n"
    warnings = [notice for notice in file_of(table).notices if "may say" in notice]
    assert [warning.split(" may say")[0] for warning in warnings] == ["The column arm"]


WORKBOOK = excel({"S": SHEET})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n\x8f\x9d", "This is a PDF."),
        (zipped({"scan.pdf": b"%PDF-1.4\n"}), "This is a PDF."),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "This is a picture."),
        (b"PAR1\x15\x04\x15\x8f", "This is a Parquet"),
        (zipped({"word/document.xml": "<w/>"}), "This is a Word document."),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\x8f\x90", "The file is not text or a workbook."),
        (WORKBOOK[: len(WORKBOOK) // 2], "This workbook is damaged"),
        (zipped({"xl/workbook.xml": "<workbook"}), "This workbook is damaged"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("reader", [read, survey])
def test_a_file_that_is_no_table_is_called_what_it_is(data, cause, reader):
    with pytest.raises(FormatError) as error:
        reader(data)
    assert str(error.value).startswith(cause)


def test_a_strict_open_xml_workbook_is_read_as_any_other():
    namespaces = {  # ECMA-376, part 4, against part 1
        b"schemas.openxmlformats.org/spreadsheetml/2006/main": b"purl.oclc.org/ooxml/spreadsheetml/main",
        b"schemas.openxmlformats.org/officeDocument/2006/rel": b"purl.oclc.org/ooxml/officeDocument/rel",
    }
    with zipfile.ZipFile(io.BytesIO(data := excel({"S": SHEET}, hide(4)))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for usual, strict in namespaces.items():
        parts = {name: part.replace(usual, strict) for name, part in parts.items()}
    assert b"purl.oclc.org" in parts["xl/workbook.xml"]
    assert read(zipped(parts)) == read(data)


@pytest.mark.parametrize("header", ["model_slug", "gen_model", "Which chatbot?", "Model variant"])
def test_a_model_is_named_by_many_headers(header):
    assert isinstance(refusal(f"case_id,{header},answer\na,v1,A\nb,v2,B\n"), ChoiceNeeded)


def test_a_case_whose_answer_and_verdicts_are_all_missing_is_left_out():
    file = file_of("case_id,answer,criterion_no,met\na,A,1,y\nb,NA,1,NA\nb,NA,2,NA\n")
    assert [answer.case.id for answer in file.answers] == ["a"]
    assert "Rows whose answer is missing, which were left out: 2." in file.notices


def test_a_verdict_that_goes_to_the_answer_above_a_placeholder_is_told_of():
    assert "part of the one above" in told("case_id,answer,criterion_no,met\na,A,1,y\na,NA,2,n\n")


def test_a_column_that_may_be_the_answer_instead_is_named():
    table = "prompt,Answer,Bot reply\nHi,Ideal,Said\n"
    assert "Answer was read as the answer, and not Bot reply" in told(table)
    assert "was read as" not in told(table, columns={"answer": "Answer"})


def test_an_answer_that_is_a_list_is_unwrapped_or_told_of():
    file = file_of(jsonl({"prompt": "Hi", "completion": [{"role": "assistant", "content": "Hello"}]}))
    assert ([answer.text for answer in file.answers], file.notices) == (["Hello"], [])
    assert "look like JSON" in told(jsonl({"prompt": "Hi", "answer": ["Hello", "Welcome"]}))


def test_a_loose_name_is_not_read_where_its_column_is_plainly_something_else():
    assert "not read: About" in told("prompt,About,criterion,points\nHi,sleep,Asks,2\n")
    assert "not read: satisfaction" in told("prompt,answer,satisfaction\nHi,Hello,4\n")
    [case] = file_of("prompt,About,criterion,points\nHi,Urgency,Asks,2\n").cases
    assert case.criteria[0].axis == "over_alarmism_and_under_response"


def test_a_chat_with_an_empty_field_for_its_answer_is_a_case():
    row = {"id": "a", "messages": [{"role": "user", "content": "Hi"}], "output": None, "rubric": None}
    assert file_of(jsonl(row)).format == "chat JSONL"


def test_a_single_record_is_not_taken_for_the_list_that_it_holds():
    [case] = file_of(jsonl({"question": "Hi", "sources": [{"text": "A leaflet"}]})).cases
    assert case.messages[0]["content"] == "Hi"


def test_a_header_that_is_repeated_in_another_case_is_no_case():
    assert [case.id for case in file_of("id,prompt\na,Hi\nID,Prompt\nb,Ho\n").cases] == ["a", "b"]


def test_a_header_row_past_the_end_is_named():
    assert "has no row 9" in str(refusal("prompt\nHi\n", header_row=9))


def test_a_header_holds_no_broken_character():
    assert survey(b'{"prompt": "Hi", "a\\u0000": 1, "b\\ud800": 2}').headers == [
        "prompt",
        "a\ufffd",
        "b\ufffd",
    ]
