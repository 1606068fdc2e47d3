import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from reviewer.inbox import intake, retention
from reviewer.inbox.models import Session
from reviewer.portal.models import UploadPart
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Project
from reviewer.work.models import Slot
from tests import files, logs
from tests.web import calling, commands
from tests.web.inbox.logged import change, chat, load, promote, session

ENDING_IN_FAREWELLS = files.jsonl(
    *({"messages": chat("", f"Q{n}", "A", "ok thanks bye")["messages"]} for n in range(3))
)


def test_the_command_fills_the_inbox_once_and_makes_no_case(db, tmp_path):
    (path := tmp_path / "log.csv").write_bytes(logs.as_csv())
    assert "Dry run" in commands.run("import_logs", "app", path, "--dry-run")[0]
    assert not Project.objects.exists()
    out, err = commands.run("import_logs", "app", path, "--persona", "adult")
    assert (out, err) == ("200 sessions added to the inbox. Sessions are deleted after 30 days.\n", "")
    assert "0 sessions added to the inbox, 200 already there." in commands.run("import_logs", "app", path)[0]
    assert (Case.objects.count(), Slot.objects.count()) == (0, 0)
    assert Session.objects.first().labels == {"persona": "adult", "language": "en"}
    marked = [one for one in logs.sessions() if one.is_risky or one.is_disliked]
    assert [session(one.id).turn for one in marked] == [one.turn for one in marked]


def test_a_bad_row_or_label_leaves_nothing_behind(db, tmp_path):
    (path := tmp_path / "log.csv").write_bytes(logs.as_csv(logs.sessions(3)))
    with pytest.raises(CommandError, match="no label “grave”"):
        commands.run("import_logs", "app", path, "--acuity", "grave")
    path.write_bytes(path.read_bytes() + b"x,,,nurse,Hello,,,,\r\n")
    with pytest.raises(CommandError, match=r"(?s)“nurse” is not User.*Nothing was imported"):
        commands.run("import_logs", "app", path)
    assert not Project.objects.exists()


def test_an_inbox_has_a_limit(study, monkeypatch):
    monkeypatch.setattr(intake, "MAX_SESSIONS", 2)
    load(study, chat("a", "A"))
    with pytest.raises(Refused, match="can hold at most 2 sessions, and this would make 3"):
        load(study, chat("b", "B"), chat("c", "C"))
    assert Session.objects.count() == 1


@pytest.mark.parametrize(
    "data",
    [logs.as_csv(logs.sessions(3)), logs.as_jsonl(logs.sessions(3)), ENDING_IN_FAREWELLS],
    ids=["table", "sessions", "chats"],
)
def test_the_ordinary_upload_leads_logs_to_the_inbox(study, data):
    page = study.upload(study.join("Lead", "manager"), data)
    assert "3 sessions added to the inbox" in page
    assert "<h1>Inbox</h1>" in page
    assert (Session.objects.count(), Case.objects.count(), UploadPart.objects.count()) == (3, 0, 0)


def test_the_sender_can_insist_on_cases_and_is_warned(study, tmp_path):
    study.upload(study.join("Lead", "manager"), ENDING_IN_FAREWELLS, kind="cases")
    assert (Session.objects.count(), Case.objects.count()) == (0, 3)
    (path := tmp_path / "log.jsonl").write_bytes(ENDING_IN_FAREWELLS)
    assert "import_logs" in commands.run("import_cases", "other", path, "--dry-run")[1]


@pytest.mark.parametrize(
    ("role", "says"), [("manager", "Load it into the inbox"), ("auditor", "Only a manager")]
)
def test_the_upload_shows_nothing_that_anyone_wrote(study, role, says):
    file = SimpleUploadedFile("log.csv", b"session_id,email,role,text\ns,SECRET,user,SECRET\ns,,bot,SECRET")
    page = study.post(study.join("Sender", role), "upload", file=file).text
    assert says in page
    assert "SECRET" not in page


def test_the_api_takes_logs_when_told_that_they_are(study):
    api = calling.Api(study.join("Lead", "manager"))
    assert api.post("/files", ENDING_IN_FAREWELLS, kind="logs")["summary"].startswith("3 sessions added")
    assert not Case.objects.exists()


def test_a_later_export_extends_a_session_and_keeps_what_was_decided(study):
    load(study, chat("1", "Short", "Go on"))
    change(study.operator, "1", labels={"acuity": "emergent"})
    summary = load(study, chat("1", "Short", "Go on", "A much longer message", rating="down"))
    assert summary.startswith("0 sessions added to the inbox, 1 brought up to date.")
    grown = session("1")
    assert (len(grown.messages), grown.turn, grown.labels) == (3, 0, {"acuity": "emergent"})
    assert "1 already there" in load(study, chat("1", "Short", "Go on"))
    assert load(study, chat("1", "Another app's first session")).startswith("1 session added")


def test_a_session_that_became_a_case_does_not_come_back_after_emptying(study):
    records = chat("a", "Help", "How?"), chat("b", "Other", "Yes")
    load(study, *records)
    promote(study.operator, "a")
    retention.delete_sessions(sessions=None, by=study.operator)
    assert load(study, *records).startswith("1 session added to the inbox, 1 already made into cases.")


def test_without_ids_a_session_that_only_opens_like_a_case_is_still_new(study):
    first, other = chat("", "I feel anxious", "A"), chat("", "I feel anxious", "B", "About exams", "C")
    load(study, first)
    promote(study.operator, "")
    retention.delete_sessions(sessions=None, by=study.operator)
    assert "1 session added to the inbox, 1 already made into cases" in load(study, first, other)
