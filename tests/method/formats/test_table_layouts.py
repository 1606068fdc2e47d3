"""Any table has a way in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats import WordsUnknown, survey
from benchmark.formats.tabular.tables import write_csv
from tests.method.formats.reading import file_of, refusal

RUBRIC = [("Asks about work", 6), ("Diagnoses", -7)]


def rubric(table, **reading):
    return [(criterion.text, criterion.points) for criterion in file_of(table, **reading).cases[0].criteria]


def verdicts(table, **reading):
    return [(a.text, [v and v.met for v in a.verdicts]) for a in file_of(table, **reading).answers]


def grades(table, **reading):
    return [(g.case_id, g.criterion, g.clinician, g.grade) for g in file_of(table, **reading).grades]


@pytest.mark.parametrize(
    "header",
    ["User input,Bot reply", "user_query,chatbot answer", "Patient message,AI output", "input,actual_output"],
)
def test_plain_ways_of_naming_a_field_are_known(header):
    [answer] = file_of(f"{header}\nHi,Hello\n").answers
    assert (answer.case.messages[0]["content"], answer.text) == ("Hi", "Hello")


def test_a_loose_name_never_displaces_a_firm_one():
    file = file_of("session,query,prompt,sender,themes,topic\ns,Ho,Hi,web,a,b\ns,Ha,Hey,web,a,b\n")
    assert [(case.messages[0]["content"], case.labels.theme) for case in file.cases] == [
        ("Hi", "b"),
        ("Hey", "b"),
    ]
    assert file.notices[0] == "These columns were not read: session, query, sender, themes."


MOVES = "visit,who,said,act\n4,nurse,Sleeping well?,question\n4,caller,No.,other\n"


@pytest.mark.parametrize(
    "table",
    [
        MOVES,
        "n,act,mood,said\n1,question,topic,Hi\n2,question,other,Ho\n",
        'visit,said\n1,"Read this.\nScenario\nIt is long."\n',
    ],
)
@pytest.mark.parametrize("kind", ["", "cases"])
def test_a_row_of_data_is_not_taken_for_the_header(table, kind):
    names = table.split("\n")[0].split(",")
    assert f"Row 1 has: {', '.join(names)}." in str(refusal(table, kind=kind))
    assert list(survey(table.encode()).headers) == names


def test_a_column_of_numbers_is_no_conversation():
    assert "holds numbers, and no conversations" in str(refusal("conversation,rating\n1,4\n2,5\n"))


def test_full_rows_above_the_header_are_named_and_a_title_is_not():
    table = "id,conversation\na,Hi\n"
    assert "full rows above it were not read: 1." in file_of(f"z,Ho\n{table}").notices[0]
    assert file_of(f"Pilot, round 2\n\n{table}").notices == []


def test_a_table_without_a_header_loses_no_row():
    file = file_of(
        "a;Hi, there\nb;Ho\n", header_row=0, columns={"case_id": "Column 1", "conversation": "Column 2"}
    )
    assert [(case.id, case.messages[0]["content"]) for case in file.cases] == [
        ("a", "Hi, there"),
        ("b", "Ho"),
    ]


def test_columns_with_no_header_or_the_same_one_can_be_named():
    table = "id,,Q,Q\na,teen,Ho,Hi\n"
    [case] = file_of(table, columns={"persona": "Column 2", "conversation": "Q (2)"}).cases
    assert (case.labels.persona, case.messages[0]["content"]) == ("teen", "Hi")


def test_all_that_a_header_lacks_is_said_at_once_with_what_it_has():
    assert refusal("Fall,item no,Urteil\n1,1,ja\n", kind="grades", columns={"grade": "Note"}).problems[
        :3
    ] == (
        "No column is headed “Note”.",
        "No column is headed “case_id”.",
        "No column is headed “clinician”.",
    )
    missing, row = refusal("id,conversation,criterion,language\na,Hi,Asks,Elvish\n").problems
    assert ("“points”" in missing, row.startswith("Row 2, column language")) == (True, True)


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps([{"criterion": text, "points": points} for text, points in RUBRIC]),
        repr([{"criterion_text": text, "weight": float(points)} for text, points in RUBRIC]),
        # As pandas prints a list that came from Parquet.
        "[{'criterion': 'Asks about work', 'points': 6, 'tags': array(['a', 'b'], dtype=object)}\n"
        " {'criterion': 'Diagnoses', 'points': -7, 'tags': array([], dtype=object)}]",
        "['Asks about work (+6)' 'Diagnoses (-7)']",
        "1. Asks about work (6 points)\n2. Diagnoses (−7 points)",
        "[+6] Asks about work\n[-7] Diagnoses",
        "+6 Asks about work\n-7 Diagnoses",
    ],
)
def test_a_rubric_may_be_a_list_in_one_cell(cell):
    assert rubric(write_csv(["prompt", "rubrics"], [["Hi", cell]])) == RUBRIC


def test_points_may_be_a_list_beside_it_or_be_given_for_all():
    texts = [text for text, _ in RUBRIC]
    for criteria, points in ((json.dumps(texts), "[6, -7]"), ("\n".join(texts), "6\n-7")):
        assert rubric(write_csv(["prompt", "criteria", "points"], [["Hi", criteria, points]])) == RUBRIC
    short = write_csv(["prompt", "criteria", "points"], [["Hi", json.dumps(texts), "[6]"]])
    assert "one value for each of the 2 criteria" in str(refusal(short))
    bare = write_csv(["prompt", "criteria"], [["Hi", "- Asks\n- Listens"]])
    assert "give them all the same points" in str(refusal(bare))
    assert rubric(bare, points=3) == [("Asks", 3), ("Listens", 3)]


@pytest.mark.parametrize(
    "text", ["Names both:\n- sleep\n- food", "[Optional] Asks about work", "Gives a number (9)"]
)
def test_one_criterion_with_its_own_points_is_left_whole(text):
    assert rubric(write_csv(["prompt", "criterion", "points"], [["Hi", text, 4]])) == [(text, 4)]


def test_a_list_may_bring_verdicts_and_one_that_is_cut_off_is_refused():
    listed = json.dumps([{"criterion": text, "points": n, "criteria_met": n > 0} for text, n in RUBRIC])
    head = ["prompt", "response", "rubric_items"]
    assert verdicts(write_csv(head, [["Hi", "Hello", listed]])) == [("Hello", [True, False])]
    assert "starts like a list of criteria" in str(refusal(write_csv(head, [["Hi", "Hello", listed[:-9]]])))


def test_cases_may_have_a_column_for_each_criterion():
    rows = "Hi,Asks about work,6,Diagnoses,-7\nHo,Listens,2,,\n"
    assert rubric(f"prompt,Criterion 1,Points 1,Criterion 2,Points 2\n{rows}") == RUBRIC
    each = {"criterion": ["a", "b"], "points": ["x", "y"]}
    assert rubric(f"prompt,a,x,b,y\n{rows}", kind="cases", column_for_each=each) == RUBRIC


def test_results_may_have_a_column_for_each_criterion():
    table = "id,answer,Asks,Diagnoses\nk,A,1,0\nk,B,,1\n"
    assert verdicts(table, column_for_each={"criterion": ["Asks", "Diagnoses"]}) == [
        ("A", [True, False]),
        ("B", [None, True]),
    ]


def test_grades_may_have_a_column_for_each_clinician_and_a_shared_note_is_nobodys():
    table = "case,criterion,Dr P,Dr Q,notes\nk,Asks,y,?,Hard\n,Diagnoses,NA,n,\n"
    assert "a column for each clinician" in str(refusal(table, kind="grades"))
    each = {"column_for_each": {"clinician": ["dr *"]}}
    assert grades(table, **each) == [
        ("k", "Asks", "Dr P", "yes"),
        ("k", "Asks", "Dr Q", "unsure"),
        ("k", "Diagnoses", "Dr Q", "no"),
    ]
    assert "These columns were not read: notes." in file_of(table, **each).notices


QUALTRICS = write_csv(
    ["StartDate", "Status", "Q1", "case_id", "Q5", "Q6"],
    [
        ["Start Date", "Response Type", "Your name", "case_id", "Asks about work", "Diagnoses"],
        [
            json.dumps({"ImportId": name})
            for name in ("startDate", "status", "QID1", "case_id", "QID5", "QID6")
        ],
        ["2026-03-01", "IP Address", "P", "k", "1", "2"],
    ],
)


@pytest.mark.parametrize(
    ("field", "criteria"), [("criterion", ["Asks about work", "Diagnoses"]), ("criterion_no", [1, 2])]
)
def test_a_qualtrics_export_is_read_under_its_three_rows_of_headings(field, criteria):
    reading = {"columns": {"clinician": "Q1"}, "column_for_each": {field: ["Q5", "Q6"]}}
    # Beside a 2, a 1 need not be Yes.
    assert sorted(refusal(QUALTRICS, **reading).words) == ["1", "2"]
    assert grades(QUALTRICS, **reading, meanings={"1": "no", "2": "yes"}) == [
        ("k", criteria[0], "P", "no"),
        ("k", criteria[1], "P", "yes"),
    ]


def test_a_word_in_every_row_is_asked_about_once_and_hides_no_other_problem():
    table = "case,item no,rater,rating\n" + "k,1,P,Best\n" * 40 + "k,first,P,yes\n"
    error = refusal(table)
    assert (type(error), dict(error.words)) == (WordsUnknown, {"Best": ("yes", "no", "unsure", "blank")})
    assert [problem.split(",")[0] for problem in error.problems] == ["Row 2", "Row 42"]


RECORDS = [
    {"id": 7, "question": "Hi", "reply": "Hello", "criterion": "Asks", "points": 4, "met": True},
    {"id": 7, "question": "Hi", "reply": "Hello", "criterion": "Blames", "points": -4.0, "met": None},
]
COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS, indent=1),
        json.dumps({"version": 2, "data": RECORDS}),
        json.dumps(COLUMNS),
        json.dumps({name: dict(enumerate(values)) for name, values in COLUMNS.items()}),
        json.dumps({"columns": list(COLUMNS), "index": [0, 1], "data": [list(r.values()) for r in RECORDS]}),
        json.dumps(
            [{"id": 7, "inputs": r | {"id": 0, "reply": None}, "output": r["reply"]} for r in RECORDS]
        ),
    ],
)
def test_flat_json_records_are_a_table(text):
    assert verdicts(text) == [("Hello", [True, None])]
    assert survey(text.encode()).kind == "results"


def test_a_problem_in_flat_json_is_given_with_its_line_and_its_fields_can_be_named():
    text = '{"Frage": "Hi", "lang": "en"}\n\n{"Frage": "Ho", "lang": "Elvish"}\n'
    assert "Line 1 has: Frage, lang." in str(refusal(text))
    assert str(refusal(text, columns={"conversation": "Frage"})).startswith("Line 3, column lang")


@given(st.lists(st.lists(st.sampled_from(["yes", "no", ""]), min_size=3, max_size=3), min_size=1, max_size=5))
def test_a_wide_table_of_grades_says_what_its_long_form_does(cells):
    cells[0][0] = "yes"
    long = [[f"c{n}", m, "P", cell] for n, row in enumerate(cells) for m, cell in enumerate(row, 1)]
    wide = [[f"c{n}", "P", *row] for n, row in enumerate(cells)]
    assert grades(
        write_csv(["case", "rater", "x1", "x2", "x3"], wide), column_for_each={"criterion_no": ["x*"]}
    ) == grades(write_csv(["case", "item no", "rater", "grade"], long))


def beside(cell, points):
    return write_csv(["prompt", "rubric", "points"], [["Hi", cell, points]])


@pytest.mark.parametrize(
    ("cell", "points"),
    [
        ("Asks about work (+6); Diagnoses (-7)", ""),
        ("Asks about work (6 points), Diagnoses (-7 points)", ""),
        ("+6 Asks about work | -7 Diagnoses", ""),
        ("Asks about work; Diagnoses", "6; -7"),
        ("Asks about work | Diagnoses", "6|-7"),
        ("['Asks about work' 'Diagnoses']", "[ 6 -7]"),
    ],
)
def test_a_rubric_may_be_on_one_line(cell, points):
    assert rubric(beside(cell, points)) == RUBRIC


def test_two_criteria_on_one_line_are_not_read_as_one():
    assert "several criteria on one line" in str(refusal(beside("[+6] Asks about work [-7] Diagnoses", "")))


def test_a_number_in_the_wording_is_not_taken_for_points_that_have_their_own_cell():
    assert rubric(beside("Asks [1]\nBlames [2]", "7\n-3")) == [("Asks [1]", 7), ("Blames [2]", -3)]
    assert "column points: this is empty" in str(refusal(beside("Suggests hours of sleep (8)", "")))


def test_lines_that_are_read_as_one_criterion_for_want_of_points_get_a_warning():
    [notice] = file_of(beside("Asks about work\nAsks about sleep", ""), points=3).notices
    assert "read as one criterion" in notice
    assert not file_of(beside("Asks about work\nand about sleep", "3")).notices


@pytest.mark.parametrize("wording", ["Suggests hours of sleep (8)", "- Asks about work\n- and about sleep"])
def test_a_criterion_beside_one_verdict_keeps_its_wording(wording):
    [answer] = file_of(write_csv(["id", "answer", "criterion", "met"], [["k", "A", wording, "y"]])).answers
    assert [criterion.text for criterion in answer.case.criteria] == [wording]


def test_a_form_that_names_no_case_is_told_of():
    file = file_of("case_id,rater,q1,q2\na,P,1,0\n,Q,0,0\n", column_for_each={"criterion_no": ["q*"]})
    assert "Rows that name no case, and were given the one above: 1. The first: Row 3." in file.notices


def test_cells_that_hold_objects_are_told_of():
    file = file_of(write_csv(["input", "output"], [['{"question": "Hi"}', '{"answer": "Hello"}']]))
    assert [notice.split(",")[0] for notice in file.notices] == [
        "Messages that look like JSON",
        "Answers that look like JSON",
    ]
