"""A model-written case before and after a clinician's check, and the flags on any case."""

import io
import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark import formats
from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.archive.importer import import_archive
from reviewer.portal.erasure import actions as erasure_actions
from reviewer.portal.erasure import retention
from reviewer.projects import members
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import action
from reviewer.projects.models import Case, Event
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.editions.datasheet import datasheet
from reviewer.rubrics.rounds import lifecycle
from reviewer.runs.execution import operations
from reviewer.runs.models import Run
from reviewer.studies.synthesis import clinician_actions as synthesis_actions
from reviewer.studies.synthesis.mixes import Group
from reviewer.studies.synthesis.models import Origin, Plot, Vetting
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.web import commands
from tests.web.exporting import exported
from tests.web.portal.test_erasure import holding_text
from tests.web.studies.examples.synthesis import BRIEF, check, order, written

STORY = "Since the move I have been lying awake most nights, going over everything that I said at work."


@pytest.fixture
def study(study):
    study.configure(features=["synthesis"])
    return study


def body(study, member, name, *arguments):
    return b"".join(study.client(member).get(study.url(name, *arguments)).streaming_content)


def test_nothing_but_a_clinicians_acceptance_sends_a_case_to_be_drafted(study):
    expert, manager, case = study.join("Expert"), study.join("Manager", "manager"), written(study)
    by, held = study.operator, study.work(expert, case)
    assert case_actions.send_to_experts(cases=[case.id], review=False, by=by) == 0
    for attempt in (
        lambda: case_actions.change_conversation(
            case=case, messages=[{"role": "user", "content": "Hi"}], by=by
        ),
        lambda: action(lifecycle.start)([case], by=by),
        lambda: study.add_case(case.key, case.preview, [("Asks", 5)]),
        lambda: study.load(
            files.results(files.answer_row(case.key, [("Asks", 5, True)])), run="r", judge="j"
        ),
        lambda: freeze_edition(by=by),
    ):
        with pytest.raises(Refused):
            attempt()
    with pytest.raises(NotPermitted):
        synthesis_actions.submit_check(assignment=held, fields={"decision": "accepted"}, by=manager)
    assert body(study, manager, "export_cases", "healthbench") == b""

    case_actions.withdraw_case(case=case, reason="Later", by=by)
    assert study.held() == []
    case_actions.restore_case(case=case, by=by)
    study.route()
    assert (study.case(case.key).stage, [a.kind for a in study.held()]) == ("checking", ["check_case"])
    assert not case.rounds.exists()

    with pytest.raises(Refused, match="how urgent"):
        check(study, expert, case, acuity="")
    check(study, expert, case, acuity="emergent", theme="grief")
    assert (case.stage, case.acuity, case.theme, case.rubric_number) == ("drafting", "emergent", "grief", 0)


def test_a_rejected_case_stays_out(study):
    expert, case = study.join("Expert"), written(study)
    with pytest.raises(Refused, match="why you reject"):
        check(study, expert, case, "rejected")
    held, fields = study.work(expert, case), {"decision": "rejected", "reason": "unsafe"}
    first, again = (
        synthesis_actions.submit_check(assignment=held, fields=fields, by=expert) for _ in range(2)
    )
    assert (first, study.case(case.key).stage) == (again, "withdrawn")
    with pytest.raises(Refused, match="rejected"):
        case_actions.restore_case(case=case, by=study.operator)
    assert "method of self-harm" in study.page(expert, "case_checked", held)


def test_the_check_goes_to_someone_qualified_with_no_limit_that_it_might_cross(study):
    case = written(study, persona="teen", language="es")
    qualified = {"languages": ["es"], "treats_minors": True}
    study.join("English", treats_minors=True)
    study.join("Adults", languages=["es"])
    study.join("Auditor", "auditor", **qualified)
    none = {"avoided_acuities": [], "avoided_themes": [], "emergent_per_day": None}
    for number, limit in enumerate(
        [{"avoided_acuities": ["high_acuity"]}, {"emergent_per_day": 0}, {"avoided_themes": ["self_harm"]}]
    ):
        members.set_own_limits(**none | limit, by=study.join(f"Limited{number}", **qualified))
    study.route()
    assert study.held() == []

    expert = study.join("Expert", **qualified)
    study.route()
    (held,) = study.held(expert)
    assert "Nobody has rated how urgent" in study.page(expert, "check_case", held)
    assert "Everyday" not in study.page(expert, "home")
    clinician_actions.open_work(assignment=held, by=expert)
    page = study.page(expert, "check_case", held)
    assert case.preview in page
    page = page.replace('id="shortcuts" checked', "")
    assert not any(hint in page for hint in (BRIEF, " checked>", '"tag">Everyday'))


def test_an_edit_is_a_new_version_that_keeps_the_age_and_ends_with_the_user(study):
    expert = study.join("Expert", treats_minors=True)
    case = written(study, "Hello", persona="teen", prior_context="true")
    background = case.current_version().messages[0]["content"]
    age = background.splitlines()[0]
    for texts, why in (
        ((background, "Hello"), "Nothing is changed"),
        (("The user is 30 years old.", "Hi"), "Keep “The user is 1"),
        ((background, ""), "must end with"),
    ):
        with pytest.raises(Refused, match=why):
            check(study, expert, case, "edited", **{f"message-{n}": text for n, text in enumerate(texts)})
    check(study, expert, case, "edited", **{"message-0": age, "message-1": "hi"})
    assert [[m["content"] for m in v.messages] for v in case.versions.order_by("number")] == [
        [background, "Hello"],
        [age, "hi"],
    ]
    assert (case.rounds.get().case_version.number, case.prior_context) == (2, False)


def test_the_checker_sees_the_flags_and_only_a_lookalike_that_they_may_read(study):
    expert, manager = study.join("Expert"), study.join("Manager", "manager")
    other = study.add_case("first", f"{STORY} OTHER", [("Asks", 5)])
    case = written(study, f"{STORY} x@example.org")
    held = study.work(expert, case)
    clinician_actions.open_work(assignment=held, by=expert)
    page = study.page(expert, "check_case", held)
    assert all(flag in page for flag in ("x@example.org</bdi> (an e-mail address)", "almost those", "OTHER"))
    listed = study.page(manager, "synthetic_batch", Origin.objects.get().batch)
    assert all(flag in listed for flag in ("looks like an e-mail address", "Near-duplicate"))
    for changes in ({"is_holdout": True}, {"is_holdout": False, "persona": "teen"}):
        case_actions.label_cases(cases=[other.id], changes=changes, by=manager)
        page = study.page(expert, "check_case", held)
        assert ("almost those" in page, "OTHER" in page) == (True, False)


def test_a_case_says_everywhere_that_a_model_wrote_it(study):
    (first, second, third), case = study.trio(), written(study)
    observer = study.join("Observer", "observer")
    check(study, first, case)
    study.agree((first, second, third), case, ("Asks", 5))
    study.add_case(criteria=[("Asks", 5)])
    with pytest.raises(Refused, match="so it cannot be removed"):
        case_actions.label_cases(cases=[case.id], changes={}, remove_tag="model-written", by=study.operator)
    study.configure(features=[])

    page = study.page(observer, "case", case)
    assert all(fact in page for fact in ("small-model", "m-2026", BRIEF, "Play the user", first.pseudonym))
    assert "First<" not in page
    made = json.loads(exported("provenance", by=observer))["synthesis"]
    assert (made["settings"]["model"], made["brief"], len(made["prompts"])) == ("small-model", BRIEF, 1)
    assert (made["check"]["author"], made["check"]["decision"]) == (first.pseudonym, "accepted")
    summary = dict(datasheet(freeze_edition(by=study.operator), observer)[0][0].rows)
    assert summary["Conversations marked as written by a model"][0].text == "1"
    for format in ("mentalhealthbench", "healthbench"):
        read = formats.read(body(study, observer, "export_edition", 1, format))
        assert [record.labels.tags for record in read.cases] == [("model-written",), ()]


def test_erasing_a_case_takes_its_brief_prompts_and_check(study):
    expert, case = study.join("Expert"), written(study, "HUSHED", ["Someone HUSHED."], length="2–3")
    check(study, expert, case, "edited", comment="HUSHED", **{"message-0": "HUSHED again"})
    assert {"studies.Origin", "studies.Vetting"} <= set(holding_text("HUSHED"))
    erasure_actions.erase_case(case=case, by=study.operator)
    assert (holding_text("HUSHED"), Case.objects.get().sketch) == ([], "")
    manager = study.join("Manager", "manager")
    assert "has been erased" in study.page(manager, "case", case)
    assert case.key in study.page(manager, "synthetic_batch", Origin.objects.get().batch)


def test_a_project_moves_with_its_unchecked_and_unwritten_cases(study):
    check(study, study.join("Expert"), written(study))
    written(study)
    order(study, Group(2))
    archive = io.BytesIO()
    write_archive(file=archive, by=study.operator)
    erasure_actions.erase_project(slug="study", by=study.operator)
    assert not Plot.objects.exists()
    import_archive(file=archive, by=None)
    assert [model.objects.count() for model in (Origin, Vetting, Plot)] == [2, 1, 2]
    assert sorted(Case.objects.values_list("stage", "is_unchecked")) == [
        ("checking", True),
        ("drafting", False),
    ]


def test_writing_does_not_hold_back_the_retention_of_runs(study):
    run = study.add_run(1)
    Run.objects.update(created_at=timezone.now() - timedelta(days=9))
    operations.start(operation=order(study, Group(1)), by=study.operator)
    assert list(retention.due(study.project, 5)) == [run]


def test_an_import_warns_of_details_and_repeats_without_repeating_a_detail(study, tmp_path):
    study.add_case("old", STORY)
    data = files.jsonl(
        files.case_row("new", STORY.replace("work", "school")),
        files.case_row("phone", "Call me on 07700 900123."),
        files.case_row("sam@example.org", "I am sam@example.org."),
        files.case_row("fine", "I rang 988 last night."),
    )
    (tmp_path / "cases.jsonl").write_bytes(data)
    said, warned = commands.run("import_cases", "study", tmp_path / "cases.jsonl")
    assert "4 cases added" in said
    assert "phone (a phone number); Line 3 (an e-mail address)." in warned
    assert "new, like old" in warned
    logged = json.dumps(list(Event.objects.values_list("details")))
    assert not any(detail in said + warned + logged for detail in ("900123", "sam@"))

    manager = study.join("Manager", "manager")
    pasted = study.post(manager, "paste", conversation=f"{STORY} MRN 4821390", key="pasted").text
    assert all(notice in pasted for notice in ("pasted (a record number)", "pasted, like old"))
    assert "new, like old" not in pasted
    file = SimpleUploadedFile("f", files.jsonl(files.case_row("sent", "Write to a@example.org")))
    assert "sent (an e-mail address)" in study.post(manager, "upload", file=file).text
    file.seek(0)
    assert "sent (an e-mail address)" not in study.upload(manager, file.read())  # the preview said it


def test_variants_of_one_case_are_not_flagged_as_its_repeats(study):
    variant = files.case_row("variant", STORY.replace("most", "some")) | {"variant_of": "original"}
    loaded = study.load(files.jsonl(files.case_row("original", STORY), variant))
    assert study.case("variant").family == study.case("original")
    assert not any("almost like" in notice for notice in loaded.notices)


@pytest.mark.parametrize(
    ("then", "kept"), [({"decision": "edited"}, "Hello there"), ({"drop": "on"}, "Hello")]
)
def test_accepting_it_as_it_is_asks_before_typed_changes_are_dropped(study, then, kept):
    expert, case = study.join("Expert"), written(study, "Hello")
    held = study.work(expert, case)
    clinician_actions.open_work(assignment=held, by=expert)
    assert "Drop my changes" not in study.page(expert, "check_case", held)
    fields = {"decision": "accepted", "acuity": "non_acute", "message-0": "Hello there"}
    page = study.post(expert, "check_case", held, **fields).text
    assert "Hello there</textarea>" in page and 'name="drop"' in page and not Vetting.objects.exists()
    study.post(expert, "check_case", held, **fields | then)
    case.refresh_from_db()
    assert (case.stage, case.current_version().messages[0]["content"]) == ("drafting", kept)


def test_a_browsers_own_changes_to_white_space_are_not_typed_changes(study):
    expert, case = study.join("Expert"), written(study, "Hello\\nthere")
    check(study, expert, case, **{"message-0": "Hello\r\nthere\r\n"})
    assert case.stage == "drafting"
