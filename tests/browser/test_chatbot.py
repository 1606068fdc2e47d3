import pytest
from playwright.sync_api import expect

from reviewer.projects.models import User
from tests.browser.steps import accessible
from tests.chatbot import KEY, Chatbot

pytestmark = pytest.mark.thorough


def test_a_chatbot_is_added_tested_and_chosen(committed_study, visit):
    study = committed_study
    study.add_case(criteria=[("Asks", 5)])
    lead = study.join("Lead", "auditor")
    User.objects.filter(id=lead.user_id).update(is_admin=True)
    page = visit(lead, "generate", viewport={"width": 390, "height": 800})
    with Chatbot(keeps_history=True) as chatbot:
        page.get_by_role("link", name="Or your own chatbot").click()
        page.get_by_label("Name", exact=True).fill("ours")
        page.get_by_label("Chatbot file").fill(chatbot.file("${BOT_TOKEN}"))
        page.get_by_label("Secrets").fill(f"BOT_TOKEN={KEY}")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Test").click()
        expect(page.get_by_text("It works.")).to_be_visible()
    assert KEY not in page.content() and page.evaluate("document.documentElement.scrollWidth") <= 390
    accessible(page)
    page.get_by_label("Calls at once").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    page.goto(study.url("generate"))
    expect(page.get_by_label("Model", exact=True)).to_be_hidden()
    page.get_by_label("Name", exact=True).fill("v1")
    page.get_by_role("button", name="See the estimate").click()
    expect(page.get_by_role("button", name="Start")).to_be_visible()
