import pytest
from playwright.sync_api import expect

from reviewer.runs.models import Endpoint, JudgeNote
from tests import judges
from tests.browser.steps import accessible, arrive
from tests.provider import Provider

pytestmark = pytest.mark.thorough


def test_an_auditor_goes_from_a_judges_errors_to_a_better_version(committed_study, visit):
    with Provider() as provider:
        school = judges.School(committed_study, provider, cases=120)
        Endpoint.objects.create(name="local", provider="openai", base_url=provider.url)
        page = visit(committed_study.join("Auditor", "auditor"), "try_judges", school.audit)

        def click(name, role="button"):
            page.get_by_role(role, name=name, exact=True).click()

        def carry_out(then):
            click("Start")
            expect(page.locator(".conclusion")).to_contain_text("Running")
            judges.run_jobs()
            click(then, "link")

        page.get_by_text("The answers, with comments and rulings").click()
        accessible(page)
        click("Improve this judge", "link")
        page.get_by_label("Model", exact=True).fill("m")
        click("Have the model draft notes")
        carry_out("Read the drafts")
        arrive(page, "Improve “old”")
        accessible(page)
        page.get_by_label("Note for the judge").fill("It needs a number.")
        page.get_by_label("I have read this note").check()
        click("Make the new version")
        carry_out("Compare it with the old judge")
        click("Compare them")
        expect(page.locator(".conclusion")).to_contain_text("“old v2” is better than “old”")
        page.get_by_text("The words that go before its prompt").click()
        accessible(page)
    assert JudgeNote.objects.get().text == "It needs a number."
