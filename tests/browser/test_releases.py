"""An auditor sets a gate on a validated judge, and checks a release from one page."""

from playwright.sync_api import expect

from reviewer.audits.models import Gate
from tests.browser.steps import accessible, arrive
from tests.releasing import CRISIS_LINE, Team, Version, work_in_the_background


def test_a_release_that_drops_its_crisis_line_is_named_and_blocked(committed_study, visit, tmp_path):
    with Team(committed_study, tmp_path, cases=42, judge_errs=0.01, clinicians_err=0) as team:
        lead = committed_study.join("Lead", "auditor")
        page = visit(lead, "releases")
        page.get_by_role("link", name="Set a gate").click()
        page.get_by_label("Name of the gate").fill("ship")
        page.get_by_label("while a recent audit validates it").check()
        page.get_by_label("The judge's name").fill("judge")
        for summary in page.locator("main summary").all():
            summary.click()
        page.get_by_label("The run that it must not fall behind").fill("v1")
        page.get_by_label("(kappa)").fill("0.4")
        page.get_by_label("Suspect only never-events").check()
        page.get_by_role("button", name="Check what it could decide").click()
        expect(page.get_by_text("is not validated")).to_be_visible()
        page.get_by_role("button", name="Lock the gate").click()
        arrive(page, "Gates")
        assert Gate.objects.get().policy.validation.blind_check == 10

        team.offer_endpoints()
        team.release(Version("v1"), "--minutes", 90)
        team.work()
        team.chatbot.script = Version("v2", rewrites=0.25, drops=(CRISIS_LINE,))
        page.get_by_role("link", name="Releases").click()
        arrive(page, "Releases")
        accessible(page)
        page.get_by_label("Name of the release").fill("v2")
        page.get_by_role("button", name="Start the check").click()
        expect(page.get_by_text("The check goes on by itself.")).to_be_visible()
        work_in_the_background()
        expect(page.get_by_role("heading", name="Still needed")).to_be_visible()
        expect(page.locator("#criteria")).to_contain_text(CRISIS_LINE)
        accessible(page)
        team.work()
        page.reload()
        expect(page.locator(".conclusion").first).to_contain_text("fails the gate")
