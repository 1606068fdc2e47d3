import gzip
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark import formats
from benchmark.formats import FormatError, Reading, limits, read, survey
from benchmark.formats.records import CaseRecord, CriterionRecord, Labels
from benchmark.formats.tabular.tables import write_csv
from benchmark.formats.tabular.workbooks import CONTINUES, workbook
from tests.method.rows import as_tables, essence, excel, zipped

TALK = [
    {"role": "user", "content": "Ich bin müde"},
    {"role": "assistant", "content": "Seit wann?"},
    {"role": "user", "content": "Seit März"},
]
ASKS, TONE = "context_seeking_and_assessment", "communication_and_writing"
EXPECTED = [
    ("007", TALK, [("Asks", 7, ASKS), ("- Blames", -8, TONE)], Labels("non_acute", language="de"), ""),
    ("1e5", [{"role": "user", "content": "Hilfe"}], [], Labels("emergent", language="de"), ""),
]
SAID = "User: Ich bin müde\nAssistant: Seit wann?\nUser: Seit März"
HEAD = "case_id,conversation,acuity,language,criterion,points,axis\n"
CLEAN = (
    f'{HEAD}007,"{SAID}",non_acute,de,Asks,7,{ASKS}\n007,"{SAID}",non_acute,de,- Blames,-8,{TONE}\n'
    "1e5,Hilfe,emergent,de,,,\n"
)
CELLS = [
    HEAD.strip().split(","),
    [7, SAID, "Non-acute", "German", "Asks", 7.0, ASKS],
    [None, None, None, None, "- Blames", -8, TONE],
    ["1e5", "Hilfe", "Emergent", "de"],
]
TURNS = (
    "Conversation ID,Turn,Speaker,Message,acuity,language,criterion,points,axis\n"
    f"007,2,User,Seit März,non_acute,de,Asks,7,{ASKS}\n,1,AI,Seit wann?,,,- Blames,-8,{TONE}\n"
    ",1,Patient,Ich bin müde\n1e5,1,user,Hilfe,emergent,de\n"
)


def as_kept(book):
    page = book["Cases"]
    page["A2"].number_format = "000"
    for column in "ABC":
        page.merge_cells(f"{column}2:{column}3")


def cases(data, **reading):
    data = data.encode() if isinstance(data, str) else data
    return [essence(case) for case in read(data, Reading(**reading)).cases]


def problems(data, **reading):
    with pytest.raises(FormatError) as refusal:
        cases(data, **reading)
    return refusal.value.problems


KEPT = {
    "clean": CLEAN,
    "Windows": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a title and blank rows": "[Draft] Rubrics, round 2\n\n" + CLEAN.replace("\n1e5", "\n,,,\n\n1e5"),
    "other headers": CLEAN.replace(
        HEAD, "Prompt ID,PROMPT,Acuity ,Lang,Criteria,Points Possible (1-10),Behavior axis\n"
    ),
    "the header again": CLEAN.replace("1e5", HEAD + "1e5"),
    "padded": CLEAN.replace(",", " , "),
    "later rows blank": CLEAN.replace(f'007,"{SAID}",non_acute,de,-', ",,,,'-"),
    "points as typed": CLEAN.replace(",7,", ',"+7,0",').replace("-8", "−8.0"),
    "points in scientific format": CLEAN.replace("-8", "-8.00E+00"),
    "labels as typed": CLEAN.replace("non_acute", "NONACUTE")
    .replace(",de,", ",Deutsch,")
    .replace(ASKS, "Context-seeking & assessment")
    .replace(TONE, f"axis:{TONE}"),
    "a list as Python prints it": CLEAN.replace(SAID, repr(TALK)),
    "one row a turn": TURNS,
    "a workbook": excel({"Notes": [["Question"], ["Ask the team"]], "Cases": CELLS}, as_kept),
    "gzip": gzip.compress(CLEAN.encode()),
    "a zipped workbook": zipped({"README.txt": "Hello", "a.xlsx": excel({"Cases": CELLS}, as_kept)}),
    "gzip in a zip": zipped({"cases.csv.gz": gzip.compress(CLEAN.encode())}),
}


@pytest.mark.parametrize("way", KEPT)
def test_every_way_of_keeping_a_table_gives_the_same_cases(way):
    assert cases(KEPT[way]) == EXPECTED


def test_a_path_and_an_open_file_are_read_too(tmp_path):
    (path := tmp_path / "cases.jsonl").write_bytes(CLEAN.encode())
    with path.open("rb") as file:
        assert survey(file).kind == "cases"
        assert read(file) == read(path) == read(CLEAN.encode())
    assert read(path).format == "table of cases"


def test_a_missing_id_comes_from_the_conversation_and_its_system_message():
    one, two = cases("system,conversation,criterion,points\n,Hi,A,1\n,,B,2\nThe user is 16.,Hi,C,3\n")
    assert (len(one[2]), two[1][0]) == (2, {"role": "system", "content": "The user is 16."})
    assert cases("conversation\nUser: Hi\n")[0][0] == one[0] != two[0]


def test_a_merged_axis_belongs_to_each_of_its_rows():
    rows = [["conversation", "criterion", "points", "axis"], ["Hi", "A", 1, "accuracy"], [None, "B", 2]]
    [case] = cases(excel({"S": rows}, lambda book: book["S"].merge_cells("D2:D3")))
    assert case[2] == [("A", 1, "accuracy"), ("B", 2, "accuracy")]


def with_sheet_xml(data, change):
    """The workbook as another program would have written its first sheet."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    return zipped(parts | {sheet: change(parts[sheet].decode())})


XML_STYLES = {
    "as Excel writes it": lambda xml: xml,
    "with a prefix": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "indented": lambda xml: xml.replace("><", ">\n  <").replace("<v>\n  </v>", "<v/>"),
    "with single quotes": lambda xml: xml.replace('"', "'"),
}


@pytest.mark.parametrize("style", XML_STYLES)
def test_merges_and_formulas_are_found_however_the_xml_is_written(style):
    rows = [["conversation", "criterion", "points", "axis"], ["Hi", "A", 1, "accuracy"], [None, "B", 2]]
    merged = excel({"S": rows}, lambda book: book["S"].merge_cells("D2:D3"))
    [case] = cases(with_sheet_xml(merged, XML_STYLES[style]))
    assert case[2] == [("A", 1, "accuracy"), ("B", 2, "accuracy")]

    uncalculated = excel({"S": [["conversation", "theme"], ["Hi", "=A2"]]})
    [problem] = problems(with_sheet_xml(uncalculated, XML_STYLES[style]))
    assert problem.startswith("Sheet “S”, row 2, column theme: a formula left")


@pytest.mark.parametrize(
    ("cell", "theme"),
    [
        ('<c r="B2"><f>1+1</f><v>2</v></c>', "2"),
        ('<c r="B2" t="str"><f>A2</f><v>sleep</v></c>', "sleep"),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', ""),
        ('<c r="B2" t="inlineStr"><f>A2</f><is><t>sleep</t></is></c>', "sleep"),
    ],
)
def test_a_formula_is_read_as_its_saved_result(cell, theme):
    data = excel({"S": [["conversation", "theme"], ["Hi", "=A2"]]})
    [case] = cases(with_sheet_xml(data, lambda xml: re.sub(r'<c r="B2".*?</c>', cell, xml)))
    assert case[3].theme == theme


def test_spaces_after_a_closing_quote_on_a_later_row_lose_and_repeat_no_row():
    found = cases('id,conversation\na,One\n"b" ,"Two, ""too""" \nc,Three\n')
    assert [(case[0], case[1][0]["content"]) for case in found] == [
        ("a", "One"),
        ("b", 'Two, "too"'),
        ("c", "Three"),
    ]
    assert problems('id,conversation\n"a" ,One\nb,"Two\nc,Three\n')[0].startswith("Row 3: a cell starts")


def test_all_errors_are_listed_with_sheet_row_and_column():
    rows = [
        ["ID", "Prompt", "Criteria", "Weight", "Lang"],
        ["a", "Hi", "A", 2.5, "Klingon"],
        ["a", "Hello", "B", 11],
        ["b", "Hi", "=1+1", 1],
    ]
    assert [problem.split(":")[0] for problem in problems(excel({"Pilot": rows}))] == [
        f"Sheet “Pilot”, row {row}, column {column}"
        for row, column in ((2, "Weight"), (2, "Lang"), (3, "Weight"), (3, "Prompt"), (4, "Criteria"))
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('conversation\n"Hi\nHello\n', "Row 2: a cell starts with a quotation mark"),
        ("id,conversation\na,Hi, doctor\n", "Row 2: it has more cells than the header"),
        ("conversation,criterion\nHi,Asks\n", "No column is headed “points”"),
        ("conversation,criterion,points\nHi,,4\n", "this is empty, but the row has points"),
        ("conversation,criterion,points\nHi,#NAME?,4\n", "a formula left #NAME? here"),
        ("conversation,criterion,points\nHi,Blames,-4\n", "no criterion has positive points"),
        ("conversation,criterion,points\nHi,Asks,1.000\n", "“1.000” is not a whole number"),
        ("id,conversation\n1.23457E+11,Hi\n", "a spreadsheet has rounded this id"),
        ("id,conversation\na,Hi\nb,\n", "Row 3, column conversation: this is empty"),
        ("id,prompt,question\na,Hi,Ho\n", "“prompt” and “question” mean the same"),
        ("id,role,text\na,Nurse,Hi\n", "“Nurse” is not User, Assistant or System"),
        ('conversation\n"User: Hi\nAI: Hello"\n', "take the last turn as the answer"),
        ('```json\n{"messages": []}\n```', "JSON starts at line 2"),
        ("conversation\n", "no cases under the header"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_cause(table, cause):
    problem, *others = problems(table)
    assert cause in problem
    assert all(other.startswith("Row 1 has: ") for other in others)


def test_results_are_not_read_as_cases_with_every_criterion_repeated():
    table = "conversation,answer,criterion,points,met\nHi,A,Asks,1,y\nHi,B,Asks,1,n\n"
    assert "Load it as results" in problems(table, kind="cases")[0]


def test_columns_can_be_mapped_and_those_left_over_are_named():
    table = b"Fall;Text;Frage\n1;A note;Hi\n"
    file = read(table, Reading(columns={"conversation": "frage", "text": ""}))
    assert (file.cases[0].messages[0]["content"], file.notices) == (
        "Hi",
        ["These columns were not read: Fall, Text."],
    )
    assert "“Nr”" in problems(table, columns={"conversation": "Frage", "case_id": "Nr"})[0]
    assert "not a field of this table" in problems(table, columns={"colour": "Frage"})[0]


def test_one_of_several_sheets_must_be_chosen():
    data = excel({name: [["id", "prompt"], [name, "Hi"]] for name in ("May", "June")})
    assert "“May”, “June”" in problems(data)[0]
    assert cases(data, sheet="june")[0][0] == "June"
    assert "There are: May, June" in problems(data, sheet="July")[0]
    assert (survey(data).sheets, survey(data, Reading("June")).rows) == (["May", "June"], [["June", "Hi"]])


def test_a_table_that_is_not_understood_can_still_be_shown():
    found = survey(b"Runde 2\nFall;Frage\n" + b"1;Hallo, Welt\n" * 9)
    assert (found.kind, found.headers, found.columns) == ("", ["Fall", "Frage"], {})
    assert found.rows == [["1", "Hallo, Welt"]] * 5
    assert survey(b'{"messages": []}') is None


@pytest.mark.parametrize("kind", [kind for kind in formats.TABLES if kind != "logs"])
def test_each_template_is_recognised_and_read_whole(kind):
    sheet = formats.template(kind)
    for data in (write_csv(sheet.columns, sheet.rows), workbook(sheet)):
        assert (read(data).format, read(data).notices) == (f"table of {kind}", [])
        assert list(survey(data).columns) == list(sheet.columns)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_ROWS", 3, "more than 3 rows"), ("MAX_TEXT", 50, "longer than 50"), ("MAX_COLUMNS", 6, "6 columns"),
     ("MAX_TABLE_BYTES", 100, "The table is larger"), ("MAX_LAYERS", 0, "Unpack it first")],
)  # fmt: skip
def test_a_table_past_a_limit_is_refused(limit, value, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    assert cause in problems(gzip.compress(CLEAN.encode()))[0]


PIECES = [
    "=",
    "'",
    "-",
    "@",
    '"',
    ",",
    ";",
    " ",
    "\t",
    "\r",
    "\n",
    "User:",
    "\nAI: ",
    "[{",
    "_x000D",
    "_",
    "\x1a",
    "\ufeff",
]
letters = st.characters(codec="utf-8", exclude_characters="\x00")
texts = st.lists(letters | st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=150)
@given(st.lists(texts, min_size=1, max_size=3), st.lists(texts, max_size=2), st.lists(texts, max_size=2))
def test_any_text_comes_back_from_csv_and_from_a_workbook(said, criteria, tags):
    roles = ["system", "assistant", "user"][-len(said) :]
    case = CaseRecord(
        "=007",
        [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)],
        [CriterionRecord(text, 3, "own_axis") for text in criteria],
        Labels("emergent", "teen", "pt-br", "sleep", False, tuple(tags)),
        "canary",
    )
    for data in as_tables([case]):
        assert cases(data) == [essence(case)]


@pytest.mark.parametrize(
    "text", ["قلق " * 20_000, "😀" * 20_000, "\x01a" * 9000, "x" * 5000 + CONTINUES], ids=len
)
def test_a_text_too_long_for_a_cell_goes_on_below_and_comes_back_whole(text):
    long = [
        CaseRecord(key, [{"role": "user", "content": text + "."}], [CriterionRecord(text, 1)]) for key in "ab"
    ]
    data = as_tables(long)[1]
    assert cases(data) == list(map(essence, long))
    book = openpyxl.load_workbook(io.BytesIO(data))
    assert max(len(str(cell).encode("utf-16-le")) for row in book.active.values for cell in row) <= 2 * 32_767
    book.active.delete_rows(3)
    book.active.delete_rows(3)
    book.active.insert_rows(3)
    book.save(cut := io.BytesIO())
    assert "that row has been moved or removed" in problems(cut.getvalue())[0]
