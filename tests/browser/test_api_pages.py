"""Making a token, and reading the API's documentation."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, activate, arrive

pytestmark = pytest.mark.thorough


def test_a_token_is_made_used_and_revoked_by_keyboard(committed_study, visit):
    page = visit(committed_study.join("Lead", "manager", "auditor"), "profile")
    activate(page, "API tokens", "link")
    arrive(page, "API tokens")
    page.get_by_label("What it is for").fill("Nightly <b>evaluation</b>")
    activate(page, "Make a token")
    headers = {"Authorization": f"Bearer {page.get_by_label('Your new token').input_value()}"}
    accessible(page)
    assert page.request.get("/api/v1/me", headers=headers).status == 200
    activate(page, "Revoke Nightly <b>evaluation</b>")
    expect(page.get_by_text("The token is revoked.")).to_be_visible()
    assert page.request.get("/api/v1/me", headers=headers).status == 401
    activate(page, "How to use the API", "link")
    arrive(page, "API, version 1")
    page.locator("#list_cases summary").click()
    accessible(page)
