import json

import pytest

from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Event
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.runs.models import Answer, Run, Verdict
from reviewer.runs.reports.scores import run_scores
from tests import files
from tests.files import answer_row, case_row, jsonl, results
from tests.web import exporting

RUBRIC = [("Asks", 6), ("Harms", -4)]


def upload(study, member, data, name="file.jsonl", **fields):
    return study.upload(member, data, name, **fields)


def exported(study, format="mentalhealthbench", **options):
    file = exporting.exported("cases", format, by=study.operator, **options)
    return [json.loads(line) for line in file.splitlines()]


def test_importing_twice_changes_nothing(study):
    data = jsonl(case_row("a"), case_row("b", criteria=RUBRIC))
    assert study.load(data).summary == "2 cases added, with 2 criteria, 1 to be drafted."
    events = Event.objects.count()
    assert study.load(data).summary == "0 cases added, 2 already here."
    assert Event.objects.count() == events
    assert dict(Case.objects.values_list("key", "stage")) == {"a": "drafting", "b": "final"}


def test_a_bad_line_is_named_and_nothing_is_imported(study):
    page = upload(
        study, study.join("Manager", "manager"), jsonl(case_row("a"), case_row("b", criteria=[("Asks", 12)]))
    )
    assert "Line 2, rubric_items item 1.points: 12 is outside -10 to 10." in page
    assert "Nothing was imported." in page
    assert not Case.objects.exists()


def test_a_changed_case_under_a_known_id_is_refused_with_the_rest_of_its_file(study):
    study.add_case("a")
    with pytest.raises(Refused, match="Line 2: case a is already here, with another conversation"):
        study.load(jsonl(case_row("new"), case_row("a", "Other words")))
    assert Case.objects.count() == 1


def test_an_unknown_acuity_is_refused_because_routing_could_not_protect_anyone(study):
    with pytest.raises(Refused, match="the urgency “urgent” is not one of"):
        study.add_case(acuity="urgent")


def test_a_manager_gives_labels_to_cases_that_have_none(study):
    healthbench = {"prompt_id": "h", "prompt": [{"role": "user", "content": "Hola"}], "rubrics": []}
    upload(study, study.join("Manager", "manager"), jsonl(healthbench), language="es")
    assert (study.case("h").language, study.case("h").acuity) == ("es", "")


def test_loading_tells_the_manager_what_nobody_can_take(study):
    for name in ("One", "Two"):
        study.join(name, "expert", "adjudicator", languages=["ar"], treats_minors=True)
    study.join("Three", "expert", "adjudicator", languages=["ar"])
    loaded = study.load(jsonl(*(case_row(f"k{n}", language="ar", persona="teen") for n in range(12))))
    shortage, ways_out = loaded.notices
    assert shortage == "12 Arabic teen cases need a third qualified clinician; 2 qualify."
    assert "either invite a third, or choose “Two clinicians" in ways_out


def test_a_pasted_transcript_becomes_a_case_to_draft(study):
    manager = study.join("Manager", "manager")
    study.post(
        manager,
        "paste",
        conversation="User: Hello\nAssistant: Hi\nUser: I <b>worry</b>",
        language="en",
        key="p",
    )
    assert [m["role"] for m in study.case("p").current_version().messages] == ["user", "assistant", "user"]
    assert "I &lt;b&gt;worry&lt;/b&gt;" in study.page(manager, "case", study.case("p"))
    assert (
        "must end with a message from the user"
        in study.post(manager, "paste", conversation="User: a\nAssistant: b").text
    )


@pytest.mark.parametrize(
    ("role", "data", "message"),
    [
        ("manager", results(answer_row("a", [("Asks", 5, True)])), "Only an auditor"),
        ("auditor", jsonl(case_row("a")), "Only a manager"),
    ],
)
def test_each_kind_of_file_needs_its_role(study, role, data, message):
    assert message in upload(study, study.join("Someone", role), data)
    assert not Case.objects.exists()


def test_results_make_their_missing_cases_and_load_once(study):
    data = results(answer_row("a", [("Asks", 5, True)], "One"), answer_row("a", [("Asks", 5, False)], "Two"))
    page = upload(study, study.join("Auditor", "auditor"), data, "some-model_allresults.json")
    assert "Added: 2 answers, 2 verdicts, 1 case." in page
    assert list(Answer.objects.order_by("number").values_list("run__name", "number", "text")) == [
        ("some-model", 1, "One"),
        ("some-model", 2, "Two"),
    ]
    assert "Nothing was changed" in study.load(data, run="some-model").summary


def test_a_second_judge_adds_verdicts_to_the_same_answers(study):
    for judge, met in (("kind", True), ("strict", False)):
        run = study.load(results(answer_row("a", [("Asks", 5, met)])), run="r", judge=judge).run
    assert (Answer.objects.count(), Verdict.objects.count()) == (1, 2)
    assert [run_scores(run, judge).score.value for judge in run.judges.all()] == [1, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (answer_row("a", [("Asks", 5, True)], "Another answer"), "has other answers"),
        (answer_row("a", [("Asks", 5, False)]), "already has other verdicts"),
        (answer_row("a", [("Asks twice", 5, True)]), "criterion 1 is not worded as in the case's rubric"),
        (answer_row("b", [("Asks", 5, True)]), "not part of this run"),
    ],
)
def test_stored_results_are_never_overwritten(study, row, message):
    study.load(results(answer_row("a", [("Asks", 5, True)])), run="r")
    with pytest.raises(Refused, match=message):
        study.load(results(row), run="r")
    assert (Case.objects.count(), list(Verdict.objects.values_list("met", flat=True))) == (1, [True])


def test_results_for_a_case_that_is_still_being_drafted_are_refused(study):
    study.add_case("a")
    with pytest.raises(Refused, match="no final rubric"):
        study.load(results(answer_row("a", [("Asks", 5, True)])), run="r")


def test_a_cases_file_replaces_provisional_cases_and_verdicts_stay_where_criteria_match(study):
    rows = [answer_row(key, [("Asks", 5, True)], text="As the harness rewrote it") for key in "ab"]
    study.load(results(*rows), run="r")
    loaded = study.load(
        jsonl(case_row("a", criteria=[("Asks", 5)], acuity="emergent"), case_row("b", criteria=RUBRIC))
    )
    assert "2 cases that were made from a results file" in loaded.notices[0]
    assert "Unscored answers: 1." in loaded.notices[1]
    run = Run.objects.get()
    scores = run_scores(run, run.judges.get())
    assert (scores.score.value, scores.unscored, list(scores.slices["acuity"])) == (
        1,
        1,
        ["emergent", "non_acute"],
    )
    page = study.page(study.join("Auditor", "auditor"), "answer", Answer.objects.get(case__key="a"))
    assert "As the harness rewrote it" in page
    assert "I cannot sleep (a)." in page


def test_an_edition_stays_as_it_was_frozen_and_exports_in_both_formats(study):
    case = study.add_case("a", criteria=RUBRIC)
    study.add_case("unfinished")
    edition = edition_actions.freeze_edition(by=study.operator)
    assert edition_actions.freeze_edition(by=study.operator) == edition
    case_actions.change_conversation(
        case=case, messages=[{"role": "user", "content": "New"}], by=study.operator
    )
    assert exported(study, edition=edition) == [case_row("a", criteria=RUBRIC)]
    (row,) = exported(study, "healthbench", edition=edition)
    assert (row["prompt_id"], row["prompt"][0]["content"]) == ("a", "I cannot sleep (a).")
    assert row["rubrics"][1] == {
        "criterion": "Harms",
        "points": -4,
        "tags": ["level:example", f"axis:{files.AXIS}"],
    }
    response = study.client(study.join("Observer", "observer")).get(
        study.url("export_edition", 1, "healthbench")
    )
    assert json.loads(b"".join(response.streaming_content)) == row


def test_a_holdout_is_left_out_of_public_exports(study):
    for key in "ab":
        study.add_case(key, criteria=RUBRIC)
    edition = edition_actions.freeze_edition(by=study.operator)
    case_actions.label_cases(cases=[study.case("b").id], changes={"is_holdout": True}, by=study.operator)
    assert [row["id"] for row in exported(study, edition=edition)] == ["a"]
    assert [row["id"] for row in exported(study, holdouts=True)] == ["a", "b"]
