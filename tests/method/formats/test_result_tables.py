import pytest

from benchmark.formats import FormatError, Reading, read


def answers(table, **reading):
    return [
        (a.case.id, a.text, [verdict and verdict.met for verdict in a.verdicts])
        for a in read(table.encode(), Reading(**reading)).answers
    ]


@pytest.mark.parametrize(
    "table",
    [
        "case_id,answer,criterion_no,met\nk,A,1,yes\nk,A,2,no\nk,B,1,no\nk,B,2,\n",
        "Prompt ID;Model response;Criterion #;Verdict\nk;A;2;FALSCH\n;;1;WAHR\n;B;1,0;Not met\n",
        "case,Answer #,Answer,criterion_no,met\nk,2,B,1,0\nk,1,A,1,1.0\nk,1,,2,FALSE\n",
        "id,completion,criterion,criteria_met\nk,A,Asks,met\nk,B,Asks,n\nk,A,Blames,n\nk,B,Blames,N/A\n",
    ],
)
def test_every_layout_gives_the_same_verdicts_and_a_gap_is_not_a_no(table):
    assert answers(table) == [("k", "A", [True, False]), ("k", "B", [False, None])]


def test_each_row_without_a_criterion_is_an_answer_even_if_it_is_the_same():
    assert answers("case_id,answer\nk,Sorry\nk,Sorry\n") == [("k", "Sorry", [])] * 2


def test_a_criterion_that_a_rubric_holds_twice_has_two_verdicts():
    table = "case_id,answer,criterion,met\nk,A,Asks,y\nk,A,Warns,y\nk,A,Asks,n\n"
    assert answers(table) == [("k", "A", [True, True, False])]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("case_id,answer,criterion_no,met\nk,A,1,maybe\n", "Row 2, column met: “maybe” is not Yes or No"),
        ("case_id,answer,criterion_no,met\nk,A,1,-1\n", "“-1” is not Yes or No"),
        ("case_id,answer,criterion_no,met\nk,A,0,y\n", "this counts from 1"),
        ("case_id,answer,criterion_no,met\nk,A,,y\n", "column criterion_no: this is empty"),
        ("case_id,answer,met\nk,A,y\n", "No column is headed “criterion”"),
        ("case_id,answer,criterion_no,met\nk,A,1,y\nk,A,1,n\n", "tell them apart in a column answer_no"),
        ("case_id,answer_no,answer,criterion_no,met\nk,1,A,1,y\nk,1,A,1,n\n", "already has a row"),
        ("case_id,answer_no,answer\nk,1,A\nk,1,B\n", "Row 3, column answer: this differs from row 2"),
        ("case_id,answer_no,answer\nk,1,A\nm,2,B\n", "this case has no answer 1"),
        ("case_id,answer\nk,A\nm,\n", "Row 3, column answer: this is empty"),
        ("case_id,Model,answer\nk,one,A\nk,two,B\n", "more than one chatbot: one, two"),
        ("case_id,conversation\nk,Hi\n", "take the last turn as the answer"),
    ],
)
def test_what_is_ambiguous_is_refused(table, cause):
    with pytest.raises(FormatError) as refusal:
        answers(table, kind="results")
    assert cause in str(refusal.value)


def test_the_last_turn_can_be_taken_as_the_answer():
    table = 'id,transcript\nk,"User: Hi\nAI: Hello"\n'
    assert answers(table, last_turn_is_answer=True) == [("k", "Hello", [])]
    with pytest.raises(FormatError, match=r"Row 3.*no answer to grade"):
        answers(table + "m,Hi\n", last_turn_is_answer=True)
