"""The import page."""

import io
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.utils import timezone

from reviewer.portal.models import Upload, UploadPart
from reviewer.portal.uploads import actions as upload_actions
from reviewer.projects import members
from reviewer.projects.models import Case, Event
from reviewer.runs.models import Answer
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.study import Study

TWO = files.jsonl(files.case_row("a", "PREVIEWED", [("Asks", 6)]), files.case_row("b"))


def send(study, member, data, name="file"):
    page = study.post(member, "upload", file=SimpleUploadedFile(name, data))
    return Upload.objects.latest("sent_at"), page.text


def work(upload):
    jobs.run_if_free(Job.objects.get(subject=upload.id).id)


def test_a_file_is_shown_before_it_is_loaded_and_only_to_its_sender(study):
    manager, other = study.join("Manager", "manager"), study.join("Other", "manager")
    study.add_case("b")
    events = Event.objects.count()
    upload, page = send(study, manager, TWO)
    assert all(text in page for text in ("PREVIEWED", "1 case added, with 1 criterion, 1 already here."))
    assert (Case.objects.count(), Event.objects.count()) == (1, events)
    assert study.client(other).get(study.url("uploaded", upload)).status_code == 404
    assert "1 case added" in study.post(manager, "uploaded", upload, load="").text
    assert (Case.objects.count(), Upload.objects.count(), UploadPart.objects.count()) == (2, 0, 0)


@pytest.mark.parametrize("button", ["load", "discard"])
def test_going_back_to_a_file_that_was_dealt_with_says_so(study, button):
    manager, other = study.join("Manager", "manager"), Study("other")
    upload, _ = send(study, manager, TWO)
    study.post(manager, "uploaded", upload, **{button: ""})
    assert "no longer waiting" in study.page(manager, "uploaded", upload)
    assert "no longer waiting" in study.post(manager, "uploaded", upload, load="").text
    assert Case.objects.count() == (2 if button == "load" else 0)
    assert other.post(other.join("Boss", "manager"), "uploaded", upload).status_code == 404


def test_what_changed_after_the_preview_is_still_not_overwritten(study):
    manager = study.join("Manager", "manager")
    upload, _ = send(study, manager, TWO)
    study.add_case("b", "Another conversation")
    assert "case b is already here" in study.post(manager, "uploaded", upload, load="").text
    assert Case.objects.count() == 1


def test_a_large_file_goes_to_a_worker_in_parts(study, monkeypatch):
    monkeypatch.setattr(upload_actions, "AT_ONCE", 10)
    monkeypatch.setattr(upload_actions, "PART", 100)
    manager = study.join("Manager", "manager")
    upload, page = send(study, manager, TWO)
    assert ("Reading: 0" in page, upload.parts.count()) == (True, -(-len(TWO) // 100))
    work(upload)
    assert "<progress" in study.post(manager, "uploaded", upload, load="").text
    assert not Case.objects.exists()
    work(upload)
    assert (Case.objects.count(), UploadPart.objects.count()) == (2, 0)
    assert "2 cases added" in study.page(manager, "uploaded", upload)


def test_a_file_is_dropped_after_a_day_or_when_its_sender_has_left(study, monkeypatch):
    manager = study.join("Manager", "manager")
    study.join("Other", "manager")
    old, _ = send(study, manager, TWO)
    Upload.objects.update(sent_at=F("sent_at") - timedelta(hours=25))
    Job.objects.update(due_at=timezone.now())
    work(old)
    assert not UploadPart.objects.exists()
    upload, _ = send(study, manager, TWO)
    monkeypatch.setattr(upload_actions, "AT_ONCE", 10)
    study.post(manager, "uploaded", upload, load="")
    members.end_membership(member=manager, by=study.operator)
    work(upload)
    assert not (Case.objects.exists() or UploadPart.objects.exists())


def test_an_encoding_and_columns_can_be_chosen_and_are_shown_before_loading(study):
    manager = study.join("Manager", "manager")
    upload, page = send(study, manager, "Номер;Что сказано\n007;Я не сплю\n".encode("cp1251"))
    assert "Nothing was imported" in page
    page = study.post(manager, "uploaded", upload, encoding="cp1251", kind="cases").text
    assert "Что сказано" in page
    chosen = {
        "encoding": "cp1251",
        "kind": "cases",
        "column_0": "case_id",
        "column_1": "conversation",
    }
    assert "If you go on" in study.post(manager, "uploaded", upload, **chosen, load="").text
    assert not Case.objects.exists()
    study.post(manager, "uploaded", upload, **chosen, load="", language="ru")
    assert list(Case.objects.values_list("key", "preview", "language")) == [("007", "Я не сплю", "ru")]


def test_a_sheet_can_be_chosen(study):
    book, manager = openpyxl.Workbook(), study.join("Manager", "manager")
    for name in ("Pilot", "Main"):
        sheet = book.create_sheet(name)
        sheet.append(["Case ID", "Conversation"])
        sheet.append([name, "Hello"])
    book.save(file := io.BytesIO())
    assert "Nothing was imported" in send(study, manager, file.getvalue())[1]
    study.upload(manager, file.getvalue(), sheet="Main")
    assert [case.key for case in Case.objects.all()] == ["Main"]


def test_a_transcripts_last_turn_is_offered_as_an_answer(study):
    lead, data = (
        study.join("Lead", "manager", "auditor"),
        b'conversation,criterion,points\n"User: Hi\nAssistant: Hello",Greets,4\n',
    )
    assert "take that turn as an answer" in send(study, lead, data)[1]
    study.upload(lead, data, "bot.csv", last_turn_is_answer="on")
    assert list(Answer.objects.values_list("run__name", "text")) == [("bot", "Hello")]


def test_the_preview_shows_a_clinician_nothing_that_would_bar_them(study):
    data = b"case_id,conversation,answer,criterion,points,met,explanation\n"
    data += b"k,Hi,ANSWERED,CRITERION,4,yes,BECAUSE\n"
    for member, is_shown in (
        (study.join("Lead", "auditor", "expert"), False),
        (study.join("A", "auditor"), True),
    ):
        _, page = send(study, member, data)
        assert "1 answer, 1 verdict" in page
        assert {word in page for word in ("ANSWERED", "CRITERION", "BECAUSE")} == {is_shown}


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_each_template_is_recognised_as_its_kind(study, format):
    lead = study.join("Lead", "manager", "auditor")
    for kind in ("cases", "results", "grades", "members"):
        template = b"".join(
            study.client(lead).get(study.url("table_template", kind, format)).streaming_content
        )
        upload, _ = send(study, lead, template)
        assert upload.found["kind"] == kind
        assert "counts" in upload.found
