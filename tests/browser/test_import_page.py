import pytest
from playwright.sync_api import expect

from reviewer.portal.uploads import actions as upload_actions
from reviewer.projects.models import Case
from reviewer.work import jobs
from tests import files
from tests.browser.steps import accessible

pytestmark = pytest.mark.thorough

VISIT = b"visit,who,said,act\n4,Wren,Sleeping well?,question\n4,Ada,No.,other\n"


def test_a_manager_says_what_each_column_holds_and_who_is_speaking(committed_study, visit):
    page = visit(committed_study.join("Manager", "manager"), "upload")
    page.get_by_label("File").set_input_files({"name": "visit.csv", "mimeType": "text/csv", "buffer": VISIT})
    page.get_by_role("button", name="Check it").click()
    expect(page.get_by_role("cell", name="Sleeping well?")).to_be_visible()
    for column, holds in (("visit", "Case id"), ("who", "Speaker"), ("said", "Message")):
        page.get_by_label(column, exact=True).select_option(label=holds)
    page.get_by_role("button", name="Check again").click()
    page.get_by_label("“Wren” means").select_option(label="The chatbot")
    page.get_by_label("“Ada” means").select_option(label="The user")
    accessible(page)
    page.get_by_role("button", name="Check again").click()
    page.get_by_role("button", name="Load it").click()
    expect(page.get_by_text("1 case added")).to_be_visible()
    assert Case.objects.get().preview == "No."


def test_a_file_that_a_worker_loads_ends_where_a_small_one_does(committed_study, visit, monkeypatch):
    page = visit(committed_study.join("Manager", "manager"), "upload")
    data = files.jsonl(files.case_row("a"))
    page.get_by_label("File").set_input_files({"name": "a.jsonl", "mimeType": "text/plain", "buffer": data})
    page.get_by_role("button", name="Check it").click()
    expect(page.get_by_role("button", name="Load it")).to_be_visible()
    monkeypatch.setattr(upload_actions, "AT_ONCE", 10)
    monkeypatch.setattr(jobs, "enqueue", lambda *arguments, **named: None)
    page.get_by_role("button", name="Load it").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    jobs.run_if_free(jobs.claimable().get(kind="upload").id)
    expect(page.get_by_text("1 case added")).to_be_visible(timeout=10_000)
    assert page.url.endswith(committed_study.url("home"))
