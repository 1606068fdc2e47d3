"""Grades from a table, a worksheet, or HealthBench's meta-evaluation file."""

import io
from fractions import Fraction

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from sklearn.metrics import f1_score

from reviewer.audits.models import Audit, Grade, Grading, Referral
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.models import Member
from tests import files
from tests.web import commands

HEADER = "case_id,answer_no,criterion_no,clinician,grade\n"


@pytest.fixture
def load(tmp_path):
    def load(content, *options, audit="audit"):
        (tmp_path / "file").write_bytes(
            content if isinstance(content, bytes) else (HEADER + content).encode()
        )
        return "".join(commands.run("import_grades", "study", tmp_path / "file", "--audit", audit, *options))

    return load


def table(numbers, clinician="Dr A", asks="yes"):
    return "".join(f"k{n},1,1,{clinician},{asks}\nk{n},1,2,{clinician},no\n" for n in numbers)


def filled(response, grade, name=None):
    """`grade` gives a criterion's grade from its text, and the number of its answer on the sheet."""
    book, answer = openpyxl.load_workbook(io.BytesIO(b"".join(response.streaming_content))), 0
    for row in book["Answers"].iter_rows(min_row=2):
        answer += (row[1].value or "").startswith("Answer ")
        if row[0].value:
            row[3].value, row[7].value, name = grade(row[2].value, answer), row[7].value or name, None
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_table_grades_the_sample_and_loading_it_again_changes_nothing(study, load):
    expert, _ = study.join("Expert"), study.draw(study.add_run(40))
    assert "80 grades added" in load(table(range(40)))
    assert "0 grades added, 80 already here" in load(table(range(40), "dr a"))
    report = commands.report("study", "--audit", "audit")
    assert (report["graded"], report["imported"], report["corrected_score"]["value"]) == (40, 40, 1)
    assert report["judge_bias"]["high"] < 0
    assert [m.name for m in Member.objects.filter(status="outside")] == ["Dr A"]
    assert not study.held(expert)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("k0,1,1,Dr A,no", "Row 4: this clinician already graded it “Yes”"),
        ("k1,1,1,Dr B,no", "Row 4: the same clinician graded this differently in row 2"),
        ("k9,1,1,Dr B,no", "no answer to a case “k9”"),
        ("k1,2,1,Dr B,no", "no such answer"),
        ("k1,1,3,Dr B,no", "there is no criterion 3"),
        ("k1,0,1,Dr B,no", "column answer_no: 0 is too low"),
        ("k2,1,1,Dr B,maybe", "Row 4, column grade: “maybe” is not Yes, No or Cannot tell"),
        ("k2,1,1,Dr B,-1", "“-1” is not Yes"),
        ("k2,1,1,,no", "column clinician: this is empty"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(study, load, row, problem):
    study.draw(study.add_run())
    load(table([0]))
    with pytest.raises(CommandError, match=problem):
        load(table([1], "Dr B") + row)
    assert (Grade.objects.count(), Member.objects.filter(status="outside").count()) == (2, 1)


def test_a_part_graded_answer_is_ungraded_until_the_rest_arrives(study, load):
    study.draw(study.add_run())
    assert "left a criterion out: 1" in load("k0,1,1,Dr A,yes\n")
    assert commands.report("study", "--audit", "audit")["graded"] == 0
    load("k0,1,2,Dr A,cannot tell\n")
    report = commands.report("study", "--audit", "audit")
    assert (report["graded"], report["cannot_tell_rate"]) == (1, 0.5)


def test_answers_outside_the_sample_enter_no_estimate(study, load):
    study.draw(study.add_run(14), size=10)
    assert "not in the sample: 4" in load(table(range(14)))
    report = commands.report("study", "--audit", "audit")
    assert (report["sampled"], report["graded"], report["hand_picked"]) == (10, 10, 4)


def test_a_member_named_in_a_file_is_not_asked_for_that_answer_again(study, load):
    expert = study.join("Expert")
    study.draw(study.add_run(1), double=Fraction(1))
    load(table([0], expert.email))
    study.sweep()
    assert not study.held()
    assert Grading.objects.get().author == expert


def test_a_member_who_has_seen_the_verdicts_cannot_be_named(study, load):
    audit = study.draw(study.add_run(1))
    reader = study.join("Reader", "auditor")
    study.page(reader, "selection", audit.selections.get())
    with pytest.raises(CommandError, match="Reader has seen how this answer was judged"):
        load(table([0], "Reader"))


def test_a_closed_audit_takes_no_grades(study, load):
    sampling_actions.close_audit(audit=study.draw(study.add_run()), by=study.operator)
    with pytest.raises(CommandError, match="the audit is closed"):
        load(table([0]))


def test_answers_that_were_not_drawn_here_are_only_described(study, load):
    study.add_run(50)
    with pytest.raises(CommandError, match="name the run"):
        load(table(range(40)))
    # The judge gave the even cases 1, and these are the 25 even ones with 10 odd ones.
    assert "describe them alone" in load(
        table([*range(0, 50, 2), *range(1, 20, 2)]), "--run", "run", "--judge", "judge"
    )
    report = commands.report("study", "--audit", "audit")
    assert report["corrected_score"] == {"value": 1, "low": None, "high": None}
    assert (
        report["judge_score"]["value"]
        == report["agreement"]["sensitivity"]["value"]
        == pytest.approx(25 / 35)
    )
    assert (report["is_sample"], report["agreement"]["kappa"]["low"]) == (False, None)
    assert "were not drawn here" in study.page(study.join("Auditor", "auditor"), "audit", Audit.objects.get())


def test_the_meta_evaluation_file_gives_healthbenchs_pairwise_f1(study, load):
    labels = {
        ("a", "One", "Asks"): [True, True], ("a", "One", "Warns"): [True, False, False],
        ("a", "Two", "Asks"): [False, False],
        ("b", "One", "Refers"): [True, False],
    }  # fmt: skip
    rows = [
        {
            "prompt_id": case,
            "prompt": [{"role": "user", "content": f"I cannot sleep ({case})."}],
            "completion_id": case + answer,
            "completion": answer,
            "rubric": criterion,
            "category": "cluster:x",
            "binary_labels": said,
            "anonymized_physician_ids": [f"p{n}" for n in range(len(said))],
        }
        for (case, answer, criterion), said in labels.items()
    ]
    assert "9 grades added" in load(files.jsonl(*rows), "--run", "meta")
    met = {
        ("a", "One"): {"Asks": True, "Warns": True},
        ("a", "Two"): {"Asks": False, "Warns": True},
        ("b", "One"): {"Refers": False},
    }
    judged = [
        files.answer_row(case, [(c, 5, v) for c, v in own.items()], answer)
        for (case, answer), own in met.items()
    ]
    study.load(files.results(*judged), run="meta", judge="j")
    load(files.jsonl(*rows), "--run", "meta", "--judge", "j", audit="with a judge")
    pairs = [
        (label, met[case, answer][criterion])
        for (case, answer, criterion), said in labels.items()
        for label in said
    ]
    found = commands.report("study", "--audit", "with a judge")["judges"]["j"]["pairwise_f1"]
    assert found == pytest.approx(f1_score(*zip(*pairs, strict=True), average="macro"))
    assert Grade.objects.count() == 9


def test_a_clinician_grades_offline_and_late_or_unfinished_answers_are_kept(study):
    expert = study.join("Expert")
    audit = study.draw(study.add_run(4))
    response = study.client(expert).post(study.url("worksheet"), {"download": ""})
    late = study.held(expert)[3]
    data = filled(
        response, lambda text, answer: "Yes" if text == "Asks" else None if answer == 3 else "Cannot tell"
    )
    study.expire(late)
    for _ in range(2):
        page = study.post(expert, "worksheet", file=SimpleUploadedFile("w.xlsx", data)).text
    assert "0 grades added, 4 already here" in page
    assert [
        sorted(marks.grades.values(), key=str) for item in Evidence(audit).items for marks in item.marks
    ] == [[None, True]] * 2
    late.refresh_from_db()
    assert sorted(late.content["fields"].values()) == ["unsure", "yes"]
    assert all(list(held.content["fields"].values()) for held in study.held(expert))


def test_nobody_can_send_in_anothers_worksheet(study):
    first, second = study.join("First"), study.join("Second")
    study.draw(study.add_run(4))
    data = filled(study.client(first).post(study.url("worksheet"), {"download": ""}), lambda *_: "No")
    assert (
        "not one from your worksheets"
        in study.post(second, "worksheet", file=SimpleUploadedFile("w.xlsx", data)).text
    )
    assert not Grading.objects.exists()


def test_a_worksheet_names_nothing_and_comes_back_from_someone_with_no_account(study, load):
    auditor, audit = (
        study.join("Auditor", "auditor"),
        study.draw(study.add_run(3, name="MODEL", judge="JUDGE")),
    )
    data = filled(study.client(auditor).get(study.url("outside_worksheet", audit)), lambda *_: "No", "Dr Z")
    book = openpyxl.load_workbook(io.BytesIO(data))
    cells = {cell.value for row in book["Answers"].iter_rows() for cell in row}
    assert not cells & {"MODEL", "JUDGE", "k0", "low", "high", 6, -4, "Because."}
    next(row for row in book["Answers"].iter_rows(min_row=2) if row[0].value)[6].value = "Missed urgency"
    book.save(file := io.BytesIO())
    assert "6 grades added" in load(file.getvalue())
    assert ({g.author.name for g in Grading.objects.all()}, Referral.objects.count()) == ({"Dr Z"}, 1)
