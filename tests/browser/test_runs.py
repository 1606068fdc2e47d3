import re

import pytest
from playwright.sync_api import expect

from reviewer.runs.models import Endpoint
from tests import files, migrated
from tests.browser.steps import accessible
from tests.provider import Provider
from tests.servers import eventually
from tests.study import PASSWORD

pytestmark = pytest.mark.thorough


def test_an_auditor_generates_pauses_resumes_judges_and_reads_the_report(tmp_path, new_page):
    with Provider() as provider, migrated.installation(tmp_path) as site:
        site.serve()
        page = new_page()

        def click(name, role="button"):
            page.get_by_role(role, name=name, exact=True).click()

        page.goto(eventually(lambda: re.search(r"http\S+/setup/\S+", site.output("serve")))[0])
        for label, text in (
            ("Your name", "Lead"),
            ("Your e-mail", "lead@site.test"),
            ("Choose a password", PASSWORD),
        ):
            page.get_by_label(label).fill(text)
        click("Create my account")
        page.get_by_label("Project name").fill("Runs")
        cases = files.jsonl(
            *(files.case_row(f"k{n}", criteria=[("Asks", 6), ("Warns", 2)]) for n in range(10))
        )
        page.get_by_label("A file").set_input_files(
            {"name": "c.jsonl", "mimeType": "text/plain", "buffer": cases}
        )
        click("Make the project")
        click("Load it")
        click("Runs", "link")
        click("Generate answers", "link")
        page.get_by_role("link", name="First add an endpoint").click()
        for label, text in (
            ("Name", "local"),
            ("Address", provider.url),
            ("Key", "sk-SECRET-0123"),
            ("Calls at once", "2"),
        ):
            page.get_by_label(re.compile(f"^{label}")).fill(text)
        click("Save")
        expect(page.get_by_text("The endpoint is saved.")).to_be_visible()

        provider.delay = 0.3
        for label, text in (
            ("Model", "m"),
            ("Dollars a million input", "1"),
            ("Dollars a million output", "10"),
        ):
            page.get_by_label(re.compile(f"^{label}")).fill(text)
        click("See the estimate")
        expect(page.locator(".facts")).to_contain_text("About $0.24")
        assert not provider.requests
        page.get_by_label("Cost cap").fill("2")
        click("Start")
        eventually(lambda: provider.requests)
        click("Pause")
        expect(page.locator(".conclusion")).to_have_text("Paused")
        accessible(page)
        provider.delay = 0
        click("Resume")
        click("Run a judge", "link")
        assert len(provider.requests) == 40
        page.get_by_label("Model", exact=True).fill("m")
        click("See the estimate")
        click("Start")
        click("See the report", "link")
        expect(page.locator(".conclusion").first).to_contain_text("score is 75.0%")
        accessible(page)
        with page.expect_download() as download:
            click("Download the manifest", "link")
        assert "SECRET" not in download.value.path().read_text() + site.output("serve")
    assert "Traceback" not in site.output("serve")


def test_a_form_offers_its_endpoints_levels_of_effort_and_then_the_listed_prices(committed_study, visit):
    committed_study.add_case(criteria=[("Asks", 5)])
    for name in ("anthropic", "openai"):
        Endpoint.objects.create(name=f"our-{name}", provider=name, base_url="http://127.0.0.1/v1")
    page = visit(committed_study.join("Auditor", "auditor"), "generate")
    page.get_by_text("More options").click()
    effort = page.get_by_label("Reasoning effort")
    page.get_by_label("Endpoint").select_option(label="our-openai")
    effort.select_option("minimal")
    page.get_by_label("Endpoint").select_option(label="our-anthropic")
    expect(effort).to_have_value("")
    expect(effort.locator("option:not([hidden])")).to_have_text(
        ["The model's default", "low", "medium", "high", "xhigh", "max"]
    )
    page.get_by_label("Model", exact=True).fill("claude-sonnet-4-5")
    page.get_by_role("button", name="See the estimate").click()
    expect(page.get_by_label("Dollars a million output")).to_have_value("15.0")
    accessible(page)
