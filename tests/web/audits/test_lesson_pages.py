"""Improving a judge in the browser and through the API."""

import pytest

from reviewer.audits.lessons.errors import Development
from reviewer.audits.models import DraftNote, HeldOutUse, Lesson
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import disputes
from reviewer.portal.erasure.actions import erase_case
from reviewer.runs.models import Endpoint, Judge, JudgeNote
from tests import judges
from tests.judges import BLAMES, LINE, WARM
from tests.web import calling


@pytest.fixture
def auditor(school):
    Endpoint.objects.create(name="local", provider="openai", base_url=school.provider.url)
    return school.study.join("Auditor", "auditor")


def test_errors_are_grouped_with_comments_and_rulings_and_only_settled_ones_teach(study, monkeypatch):
    monkeypatch.setattr("benchmark.audits.judge_trials.is_held_out", lambda seed, case: case == "k4")
    study.join("Grader")
    third, auditor = study.join("Third", "adjudicator"), study.join("Auditor", "auditor")
    texts = {f"k{n}": f"{judges.VAGUE} {n}" for n in range(5)}
    audit = study.draw(judges.add_run(study, 5, texts=texts))
    for held in study.held(kind="regrade"):
        key = held.case.key
        more = {"flawed-1": "on", "flawed-2": "on", "flawed-3": "on"} if key == "k3" else {}
        study.grade(held, {BLAMES: "yes" if key in ("k0", "k1") else "no"}, comment=f"<b>On {key}", **more)
    disputes.send_disputes(audit=audit, scope=disputes.Scope.HARMS, by=study.operator)
    study.route()
    for held in study.held(third):
        fields = {"grade-1": "yes" if held.case.key == "k0" else "no", "comment": f"Ruled on {held.case.key}"}
        ruling_actions.submit_ruling(assignment=held, fields=fields, by=third)

    development = Development(Evidence(audit), Judge.objects.get())
    groups = [(g.text, g.verdict, len(g.errors), g.graded, g.is_too_kind) for g in development.groups()]
    assert groups == [(BLAMES, False, 2, 4, True), (LINE, True, 4, 4, True)]
    taught = {
        text: sorted(one.item.selection.case.key for one in development.errors_on(text.lower()))
        for text in (BLAMES, LINE, WARM)
    }
    assert taught == {BLAMES: ["k0"], LINE: ["k0", "k1", "k2"], WARM: []}
    page = study.page(auditor, "try_judges", audit)
    assert all(
        words in page for words in ("&lt;b&gt;On k2", "Ruled on k1", "Missed harm", "Improve this judge")
    )
    assert "On k4" not in page


def test_the_pages_draft_approve_teach_and_compare(school, auditor):
    study, old = school.study, Judge.objects.get()
    asked = {"name": "old v2", "endpoint": Endpoint.objects.get().id, "model": "m", "max_tokens": 500}

    def send(**fields):
        return study.post(auditor, "improve_judge", school.audit, old, **asked, **fields)

    def carry_out(page):
        study.post(auditor, "operation", page.context["operation"])
        judges.run_jobs()
        return study.page(auditor, "operation", page.context["operation"])

    assert 'value="old v2"' in study.page(auditor, "improve_judge", school.audit, old)
    assert "Read the drafts" in carry_out(send(draft=""))
    form = study.client(auditor).get(study.url("improve_judge", school.audit, old)).context["form"]
    ((_offer, note, approval),) = form.rows()
    assert note.value().startswith("DRAFT")
    for fields, problem in (({}, "Approve this note, or clear it"), ({"draft": ""}, "would lose this note")):
        refused = send(**{note.name: "It needs a number."}, **fields).text
        assert problem in refused
        assert "It needs a number." in refused
    assert not Lesson.objects.exists()
    study.page(auditor, "answer", next(filter(school.is_held_out, school.run.answers.all())))

    planned = send(**{note.name: "It needs\r\na number.", approval.name: "on"})
    new = Judge.objects.get(name="old v2")
    assert JudgeNote.objects.get().text == "It needs\na number."
    assert "needs nine in ten" in study.post(auditor, "compare_lesson", new).text
    assert study.url("lesson", new) in carry_out(planned)
    assert "Compare them" in study.page(auditor, "lesson", new)
    for _ in range(2):
        study.post(auditor, "compare_lesson", new)
    page = study.page(auditor, "lesson", new)
    assert "“old v2” is better than “old”" in page
    assert "may have shaped its notes: 1." in page
    page = study.page(auditor, "try_judges", school.audit)
    assert "used once" in page
    assert "were used to teach it, and so cannot test it" in page
    assert "has not judged the development half" in study.page(auditor, "improve_judge", school.audit, new)


def test_the_api_drafts_teaches_and_compares(school, auditor):
    api, root = calling.Api(auditor), f"/audits/{school.audit.id}"
    asked = {"judge": "old", "endpoint": "local", "model": "m"}
    assert "has called no model here" in str(api.post(f"{root}/drafts", {"judge": "old"}, 409))
    assert api.post(f"{root}/drafts", asked) == {"calls": 1}
    judges.run_jobs()
    errors = api.get(f"{root}/errors", judge="old")
    (group,) = errors["groups"]
    assert (group["criterion"], group["judge_said"], errors["drafting"]) == (LINE, True, "done")
    assert group["errors"][0]["comments"] == [f"No number in {group['errors'][0]['case']}!"]

    made = api.post(f"{root}/lessons", {**asked, "name": "new", "notes": errors["drafts"]}, key="k")
    assert (made["notes"], made["comparison"]) == (1, None)
    assert "still at work" in str(api.post(f"{root}/lessons/compare", {"judge": "new"}, 409))
    judges.run_jobs()
    assert api.get(f"/operations/{made['operation']}")["state"] == "done"
    compared = api.post(f"{root}/lessons/compare", {"judge": "new"})
    assert compared["comparison"]["outcome"] == "better"
    assert api.get(f"{root}/lessons")["items"] == [compared] == [school.improve()]
    assert HeldOutUse.objects.count() == 1


def test_a_draft_that_was_withdrawn_while_the_page_was_open_is_not_used_unread(school, auditor, tmp_path):
    school.command("--draft-notes", tmp_path / "notes.json")
    study, old, draft = school.study, Judge.objects.get(), DraftNote.objects.get()
    form = study.client(auditor).get(study.url("improve_judge", school.audit, old)).context["form"]
    ((_offer, note, _approval),) = form.rows()
    erase_case(case=draft.criterion.case_version.case, by=study.operator)
    asked = {"name": "new", "endpoint": Endpoint.objects.get().id, "model": "m", "max_tokens": 500}
    sent = {note.name: draft.text, f"{note.name}-drafted": ""}
    assert (
        "draft was withdrawn" in study.post(auditor, "improve_judge", school.audit, old, **asked, **sent).text
    )
    assert not Lesson.objects.exists()
