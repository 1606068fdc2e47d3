"""A judge's examples and notes, under blinding, holdouts, erasure and a move to another site."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from benchmark.bundles.verification import verify
from benchmark.gates.policy import Policy
from reviewer.audits.gates.validation import Validation
from reviewer.audits.lessons import comparison
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.models import DraftNote, Lesson
from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.archive.importer import import_archive
from reviewer.portal.erasure import actions as erasure
from reviewer.portal.erasure import retention
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Answer, Endpoint, Judge, JudgeExample, JudgeNote, Operation, Run, Verdict
from reviewer.runs.reports.manifest import manifest
from reviewer.work.models import Exposure, Secret
from tests import judges
from tests.web import calling, commands, crawling


@pytest.fixture
def example(school, tmp_path):
    """An answer that the judge "new" quotes in its note, and in its explanations of the run "later"."""
    school.command("--draft-notes", tmp_path / "notes.json")
    school.command("--notes", tmp_path / "notes.json")
    school.later = judges.add_run(school.study, cases=3, run="later")
    school.judge("later")
    note = JudgeNote.objects.get().text
    (quoted,) = (row.answer for row in JudgeExample.objects.all() if row.answer.text in note)
    assert Verdict.objects.filter(answer__run=school.later, explanation__contains=quoted.text).exists()
    return quoted


def mark(answer):
    return f"[run to {answer.case.key}]"


def exported(tmp_path, *options):
    path = tmp_path / "verdicts.jsonl"
    commands.run(
        "export", "study", "verdicts", "--run", "later", "--format", "jsonl", "--output", path, *options
    )
    return path.read_text()


def taught_in(run):
    (new,) = (judge for judge in manifest(run)["judges"] if judge["name"] == "new")
    return new["taught"]


def judged_afresh(school):
    judges.add_run(school.study, cases=3, run="afresh")
    _out, warnings = school.judge("afresh")
    return " ".join(school.prompts), warnings


def assert_nowhere(text):
    assert not Verdict.objects.filter(explanation__contains=text).exists()
    assert not any(model.objects.filter(text__contains=text).exists() for model in (JudgeNote, DraftNote))


def test_erasing_a_case_takes_its_example_and_all_that_may_quote_it(school, example):
    before = taught_in(school.later)
    assert before["fingerprint"] == before["fingerprint_when_made"]
    erasure.erase_case(case=example.case, by=school.study.operator)
    assert_nowhere(mark(example))
    assert Verdict.objects.filter(judge__name="new", criterion__text=judges.WARM).exclude(explanation="")

    prompts, warnings = judged_afresh(school)
    assert "[run to" in prompts
    assert mark(example) not in prompts
    assert "has lost examples or notes" in warnings
    after = taught_in(school.later)
    assert (after["examples"], after["notes"], after["lost"]) == (before["examples"] - 1, 0, 2)
    assert after["fingerprint"] != after["fingerprint_when_made"] == before["fingerprint"]
    auditor = school.study.join("Auditor", "auditor")
    assert "has lost examples" in school.study.page(auditor, "lesson", Judge.objects.get(name="new"))


@pytest.mark.parametrize("loss", ["erased", "holdout"])
def test_a_note_that_was_drafted_earlier_does_not_bring_a_lost_case_back(school, tmp_path, loss):
    study, path = school.study, tmp_path / "notes.json"
    school.command("--draft-notes", path)
    api = calling.Api(study.join("Auditor", "auditor"))
    drafted = api.get(f"/audits/{school.audit.id}/errors", judge="old", accept_exposure="true")["drafts"]
    assert drafted == json.loads(path.read_text())
    (quoted,) = (answer for answer in school.run.answers.all() if mark(answer) in path.read_text())
    if loss == "erased":
        erasure.erase_case(case=quoted.case, by=study.operator)
    else:
        case_actions.label_cases(cases=[quoted.case_id], changes={"is_holdout": True}, by=study.operator)

    with pytest.raises(CommandError, match="was withdrawn"):
        school.command("--notes", path)
    Endpoint.objects.update(name="local")
    lesson = {"judge": "old", "name": "new", "notes": drafted}
    assert "was withdrawn" in api.send("POST", f"/audits/{school.audit.id}/lessons", lesson).text
    assert not JudgeNote.objects.exists()
    path.write_text(json.dumps([{"criterion": drafted[0]["criterion"], "note": "It needs a number."}]))
    school.command("--notes", path)
    assert JudgeNote.objects.get().text == "It needs a number."


def test_retention_takes_the_examples_of_an_expired_run_once_no_call_needs_them(school, example):
    study, long_ago = school.study, timezone.now() - timedelta(days=40)
    commands.run("close_audit", "study", "--audit", "audit")
    Run.objects.filter(id=school.run.id).update(created_at=long_ago)
    school.run.operations.update(ended_at=long_ago)
    school.later.operations.update(state=Operation.State.RUNNING)
    assert not retention.due(study.project, 30)
    school.later.operations.update(state=Operation.State.DONE)
    retention.set_retention(days=30, by=study.operator)
    judges.run_jobs()
    assert_nowhere("[run to")
    assert "EXAMPLE" not in judged_afresh(school)[0]


def test_a_case_that_becomes_a_holdout_leaves_prompts_and_exports(school, example, tmp_path):
    assert mark(example) in exported(tmp_path)
    case_actions.label_cases(cases=[example.case_id], changes={"is_holdout": True}, by=school.study.operator)
    assert mark(example) not in judged_afresh(school)[0]
    assert mark(example) not in exported(tmp_path)
    assert mark(example) in exported(tmp_path, "--holdouts")
    school.command("--draft-notes", tmp_path / "again.json")
    assert mark(example) not in " ".join(school.prompts) + (tmp_path / "again.json").read_text()
    school.improve(name="another")
    assert not JudgeExample.objects.filter(judge__name="another", answer=example).exists()


def test_a_clinician_sees_no_example_until_they_accept_what_that_costs(school, example):
    study, new = school.study, Judge.objects.get(name="new")
    lead = study.join("Lead", "auditor", "expert")
    other = school.later.answers.exclude(case=example.case)[0]
    seen = Exposure.objects.filter(member=lead, secret=Secret.VERDICTS, subject=example.likeness)
    api = calling.Api(lead)

    def explanations():
        listed = api.get(f"/runs/{school.later.id}/answers", case=other.case.key, accept_exposure="true")
        return study.post(lead, "answer", other).text, json.dumps(listed)

    for text in explanations():
        assert "Withheld" in text
        assert "[run to" not in text
    for name, *arguments in (("lesson", new), ("improve_judge", school.audit, new.lesson.parent)):
        page = study.page(lead, name, *arguments)
        assert "Show me anyway" in page
        assert not any(secret in page for secret in ("[run to", "No number in", "DRAFT"))
    api.get(f"/audits/{school.audit.id}/errors", 409, judge="old")
    assert "[run to" not in crawling.everything_sent(study.client(lead), study.url("manifest", school.later))
    assert not seen

    assert mark(example) in study.post(lead, "lesson", new).text
    assert seen.all()
    assert all(mark(example) in text for text in explanations())


def test_reading_an_explanation_is_recorded_as_seeing_its_examples(school, example):
    auditor = school.study.join("Auditor", "auditor")
    assert mark(example) in school.study.page(
        auditor, "answer", school.later.answers.exclude(case=example.case)[0]
    )
    assert Exposure.objects.filter(member=auditor, secret=Secret.VERDICTS, subject=example.likeness).exists()


def test_work_on_an_examples_case_hides_it_on_every_path(school, example):
    study, new = school.study, Judge.objects.get(name="new")
    lead = study.join("Lead", "auditor", "expert")
    case_actions.send_to_experts(cases=[example.case_id], review=False, by=study.operator)
    study.work(lead, example.case)
    other, api, client = (
        school.later.answers.exclude(case=example.case)[0],
        calling.Api(lead),
        study.client(lead),
    )
    addresses = [
        study.url("lesson", new),
        study.url("improve_judge", school.audit, new.lesson.parent),
        study.url("try_judges", school.audit),
        study.url("answer", other),
        study.url("export_file", "verdicts") + "?format=jsonl",
    ]
    sent = [crawling.everything_sent(client, address) for address in addresses]
    sent.append(json.dumps(api.get(f"/audits/{school.audit.id}/errors", judge="old", accept_exposure="true")))
    sent.append(json.dumps(api.get(f"/runs/{school.later.id}/answers", accept_exposure="true")))
    assert not any(mark(example) in text or f"in {example.case.key}!" in text for text in sent)
    assert all("No number in" in sent[n] for n in (2, 5))
    assert all("Withheld" in sent[n] for n in (3, 4, 6))


def test_an_auditor_who_is_grading_is_told_nothing_of_a_lesson(school, example):
    study, new = school.study, Judge.objects.get(name="new")
    lead = study.join("Lead", "auditor", "expert")
    Endpoint.objects.update(name="local")
    api, client, root = calling.Api(lead), study.client(lead), f"/audits/{school.audit.id}"
    asked = {"judge": "old", "endpoint": "local", "model": "m"}
    posts = {"drafts": asked, "lessons": asked | {"name": "new"}}
    pages = [study.url("lesson", new), study.url("improve_judge", school.audit, new.lesson.parent)]

    def statuses():
        sent = [client.get(address) for address in pages]
        sent += [
            api.send("GET", f"{root}/lessons"),
            api.send("POST", f"{root}/lessons/compare", {"judge": "new"}),
        ]
        return {response.status_code for response in sent}

    assert statuses() == {200}
    study.draw(school.later, name="blind")
    assert study.held(lead, kind="regrade")
    assert statuses() == {404}
    api.get(f"{root}/errors", 404, judge="old", accept_exposure="true")
    for path, body in posts.items():
        api.post(f"{root}/{path}", body, 404)


def test_a_taught_judge_survives_an_archive_and_its_audits_bundle_verifies(school, example, tmp_path):
    def state():
        lesson = Lesson.objects.get()
        return comparison.as_json(lesson), teaching_gradings([lesson.judge_id]), DraftNote.objects.count()

    commands.run("close_audit", "study", "--audit", "audit")
    commands.run("export", "study", "bundle", "--audit", "audit", "--output", tmp_path / "bundle.zip")
    assert verify((tmp_path / "bundle.zip").read_bytes()).holds
    before, file = state(), io.BytesIO()
    write_archive(file=file, by=school.study.operator)
    erasure.erase_project(slug="study", by=school.study.operator)
    assert not (Answer.objects.exists() or Lesson.gradings.through.objects.exists())
    import_archive(file=file, by=None)
    assert state() == before


@pytest.mark.parametrize("loss", ["erased", "holdout"])
def test_a_judge_that_loses_an_example_is_no_longer_the_one_that_was_validated(school, example, loss):
    study, new = school.study, Judge.objects.get(name="new")
    study.join("Fresh"), study.join("Another")
    run = judges.add_run(study, cases=32, run="validating")
    school.judge("validating")
    study.draw(run, name="of the new judge", judges=[new])
    for held in study.held(kind="regrade"):
        text = run.answers.get(case=held.case).text
        study.grade(held, {one: "yes" for one, _points in judges.CRITERIA if judges.truth(one, text)})
    policy = Policy(
        basis="validated_judge", judge="new", agreement={"kappa": 0.1}, validation={"too_kind_by": 1}
    )
    assert Validation.of(study.project, policy).holds
    if loss == "erased":
        erasure.erase_case(case=example.case, by=study.operator)
    else:
        case_actions.label_cases(cases=[example.case_id], changes={"is_holdout": True}, by=study.operator)
    found = Validation.of(study.project, policy)
    assert not found.holds and "has lost examples" in found.account
