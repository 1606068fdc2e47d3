import json
import re

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviewer.projects import members
from reviewer.projects.auth import configuration
from reviewer.projects.protocol import current_guidelines
from tests import identity_provider
from tests.authenticator import code
from tests.browser.steps import accessible, activate, arrive
from tests.study import PASSWORD

pytestmark = pytest.mark.thorough


@pytest.fixture
def page(committed_study, live_server, new_page):
    return new_page(base_url=live_server.url.replace("localhost", "127.0.0.1"))


def give_password(page, member):
    page.get_by_label("Email").fill(member.email)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.keyboard.press("Enter")


def test_setting_up_a_required_second_factor_and_signing_in_with_it(committed_study, page, settings):
    settings.REQUIRE_SECOND_FACTOR = True
    member = committed_study.join("Expert")
    page.goto("/")
    give_password(page, member)
    arrive(page, "Set up a second factor")
    accessible(page)
    key = page.locator("#key").inner_text()
    page.get_by_label("six digits").fill(code(key))
    activate(page, "Turn it on")
    arrive(page, "Your recovery codes")
    accessible(page)
    assert re.fullmatch(r"(\d{12}\n){9}\d{12}", page.get_by_label("Recovery codes").input_value())
    activate(page, "I have kept them", "link")
    page.wait_for_url("**/p/study/")

    page.context.clear_cookies()
    page.goto("/accounts/second-factor/")
    give_password(page, member)
    arrive(page, "Enter your code")
    accessible(page)
    page.get_by_label("Code").fill(code(key, 30))
    page.keyboard.press("Enter")
    arrive(page, "Second factor")
    expect(page.get_by_text("Recovery codes left: 10.")).to_be_visible()


def test_an_invited_person_goes_to_their_organisation_and_comes_back_a_member(
    committed_study, page, settings
):
    email = "new@site.test"
    _, token = members.invite(email=email, roles=["expert"], profile={}, by=committed_study.operator)
    with identity_provider.provider() as environment:
        settings.SOCIALACCOUNT_PROVIDERS = configuration.providers(environment)
        page.goto("/accounts/login/")
        accessible(page)
        page.goto(f"/join/{token}/")
        activate(page, "Sign in through General Hospital")
        claims = {"sub": "7", "email": email, "email_verified": True, "name": "Dr Doe"}
        page.get_by_label("Claims").fill(json.dumps(claims))
        page.keyboard.press("Enter")
        page.wait_for_url("**/p/study/")
    expect(page.get_by_text("Dr Doe").first).to_be_visible()


def test_a_plain_form_outlasts_the_idle_time_out(committed_study, page):
    manager = committed_study.join("Manager", "manager")
    page.goto(committed_study.url("edit_guidelines"))
    give_password(page, manager)
    page.wait_for_url("**/guidelines/edit/")
    text = page.get_by_role("textbox", name="Guidelines")
    text.fill("An hour's work")
    session = SessionStore(Session.objects.get().session_key)
    session["active_at"] -= 2 * 3600
    session.save()
    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000 + 2 * 3600)

    send = page.locator("main form button.primary")
    send.click()
    expect(page.get_by_role("dialog", name="You were signed out")).to_be_visible()
    accessible(page)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in (new tab)").click()
    give_password(opened.value, manager)
    opened.value.wait_for_url("**/p/study/")
    send.click()
    page.wait_for_url("**/guidelines/")
    assert current_guidelines(committed_study.project).text == "An hour's work"
