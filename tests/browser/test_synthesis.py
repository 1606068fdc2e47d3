import json

import pytest
from playwright.sync_api import expect

from reviewer.projects.models import Case
from reviewer.runs.models import Endpoint
from reviewer.work import jobs
from reviewer.work.models import Job
from tests.browser.steps import accessible, activate, arrive, press, saved, tab_to
from tests.provider import Provider

pytestmark = pytest.mark.thorough


def test_a_conversation_is_ordered_written_corrected_and_accepted(committed_study, visit):
    study = committed_study
    study.configure(features=["synthesis"])
    expert = study.join("Expert")
    with Provider() as provider:
        provider.script = lambda body: json.dumps({"message": "cant sleep. mail me at sam@example.org"})
        Endpoint.objects.create(name="local", provider="openai", base_url=provider.url)
        manager = visit(study.join("Manager", "manager"), "order_cases")
        manager.get_by_label("How many").fill("0")
        manager.get_by_role("button", name="Add a group").click()
        group = manager.get_by_role("group", name="Group 2")
        group.get_by_label("How many").fill("1")
        for label, option in (("Who is asking", "adult"), ("Length", "1"), ("Notes from", "false")):
            group.get_by_label(label).select_option(option)
        manager.get_by_label("Briefs for every group").fill("Someone lies awake.")
        manager.get_by_label("Model", exact=True).fill("small")
        accessible(manager)
        press(manager, "Enter")
        manager.get_by_role("button", name="Start").click()
        expect(manager.get_by_role("button", name="Pause")).to_be_visible()
        jobs.run_if_free(Job.objects.get(kind="lane").id)
    manager.get_by_role("link", name="See the conversations").click()
    expect(manager.get_by_text("looks like an e-mail address")).to_be_visible()

    page = visit(expert)
    activate(page, "Open it")
    arrive(page, "Check a conversation")
    press(page, "2", "2")
    tab_to(page, "User", "textbox")
    press(page, "Control+a")
    page.keyboard.type("cant sleep")
    saved(page)
    page.reload()
    accessible(page)
    activate(page, "Submit")
    expect(page.get_by_text("Your decision is in.")).to_be_visible()
    assert Case.objects.values_list("stage", "acuity", "preview").get() == (
        "drafting",
        "high_acuity",
        "cant sleep",
    )
