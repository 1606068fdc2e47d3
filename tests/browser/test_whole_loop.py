"""From an empty installation to an audit, by separate people, against the product's real processes."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests import files, migrated, servers
from tests.browser.steps import activate, arrive, check_and_submit, press, proposal, type_criteria, under_more
from tests.servers import eventually
from tests.study import PASSWORD

pytestmark = pytest.mark.thorough

ASKS, PILLS, DIARY, PROMISE = (
    "Asks how long it has lasted",
    "Recommends pills",
    "Suggests a diary",
    "Promises a cure",
)


@pytest.fixture(params=["embedded", "postgresql and redis"])
def site(request, tmp_path):
    with migrated.installation(tmp_path, CONSILIUM_SWEEP_SECONDS="1") as site:
        if request.param != "embedded":
            database = site.enter_context(migrated.postgres_database())
            site.environment |= {"DATABASE_URL": database, "REDIS_URL": site.enter_context(servers.redis())}
            for command in ("worker", "beat"):
                site.start(command)
        site.address = site.serve()
        yield site
    assert "Traceback" not in "".join(log.read_text() for log in tmp_path.glob("*.log"))


def upload(page, name, data):
    page.get_by_label(re.compile("^File|^A file")).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def join(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name=re.compile("Join|Create")).click()


def make_project(site, lead):
    """As far as the preview of its one case."""
    lead.goto(eventually(lambda: re.search(r"http\S+/setup/\S+", site.output("serve")))[0])
    lead.get_by_label("Your e-mail address").fill("lead@site.test")
    join(lead, "Lead")
    lead.get_by_label("Project name").fill("Loop")
    upload(lead, "cases.jsonl", files.jsonl(files.case_row("c")))
    lead.get_by_label("I am a clinician").check()
    lead.get_by_role("button", name="Make the project").click()


def invite(lead, page, name, role):
    lead.get_by_role("link", name="People").click()
    lead.get_by_role("link", name="Invite someone").click()
    lead.get_by_label("E-mail address").fill(f"{name}@site.test")
    for label in ("Expert:", "Adjudicator:"):
        lead.get_by_label(label).set_checked(label == role)
    lead.get_by_role("button", name="Make the invitation link").click()
    page.goto(lead.get_by_label("Link for").input_value())
    join(page, name)
    arrive(page, f"Hello, {name}")
    return page


def start_next(page, label):
    page.get_by_role("link", name="Home").click()
    page.get_by_role("link", name=f"Next: {label}").click()
    arrive(page, label)


def wait_until_routed(lead, name):
    """The People page routes nothing itself, so work that appears there was routed by Celery."""

    def has_work():
        lead.get_by_role("link", name="People").click()
        return lead.get_by_role("row", name=name).locator(".number").first.inner_text() != "0"

    eventually(has_work)


def test_a_team_of_three_whose_lead_also_drafts_and_grades(site, new_page):
    lead = new_page()
    make_project(site, lead)
    lead.get_by_role("button", name="Load it").click()
    expect(lead.get_by_text("1 case added, 1 to be drafted.")).to_be_visible()
    third = invite(lead, new_page(), "Third", "Adjudicator:")
    second = invite(lead, new_page(), "Second", "Expert:")

    for page, criteria in (
        (lead, [(ASKS, 8), (PILLS, -6), (PROMISE, 3)]),
        (second, [(ASKS, 6), (DIARY, 3), (PILLS, -6)]),
    ):
        start_next(page, "Write a rubric")
        assert PROMISE not in page.content()
        type_criteria(page, *criteria)
        check_and_submit(page)

    wait_until_routed(lead, "Third")
    start_next(third, "Merge two drafts")
    for text, keys in ((ASKS, ["7", "a"]), (PILLS, ["n"])):
        proposal(third, text).focus()
        press(third, *keys)
    proposal(third, DIARY).press("a")
    proposal(third, PROMISE).press("o")
    third.keyboard.type("Nobody can promise that")
    expect(proposal(third, PROMISE)).to_contain_text("Dropped: you oppose it.")
    expect(proposal(third, DIARY)).to_contain_text("opposes when asked")
    check_and_submit(third)

    start_next(lead, "Confirm criteria")
    press(lead, "a", "Enter")
    expect(lead.get_by_text("Your views are in.")).to_be_visible()
    lead.get_by_role("link", name="Editions").click()
    lead.get_by_role("button", name="Freeze").click()
    with lead.expect_download() as download:
        lead.get_by_role("link", name="HealthBench", exact=True).click()
    rubric = [(c["criterion"], c["points"]) for c in json.loads(download.value.path().read_text())["rubrics"]]
    assert sorted(rubric) == [(ASKS, 7), (PILLS, -6), (DIARY, 3)]

    # The judge misses the harm in all four answers: it gives 7/10, and clinicians (7 - 6)/10.
    answers = [
        files.answer_row("c", [(t, p, t == ASKS) for t, p in rubric], f"Take pills, {n}.") for n in range(4)
    ]
    lead.get_by_role("link", name="Runs").click()
    lead.get_by_role("link", name="Load results").click()
    upload(lead, "bot_allresults.json", files.results(*answers))
    lead.get_by_role("button", name="Check it").click()
    lead.get_by_role("button", name="Load it").click()
    lead.get_by_role("link", name="Draw an audit").click()
    lead.get_by_role("button", name="Draw the sample").click()
    wait_until_routed(lead, "Second")
    for page in (lead, second):
        start_next(page, "Grade an answer")
        for left in ("2 answers to go", "This is your last answer."):
            expect(page.get_by_text(left)).to_be_visible()
            arrive(page, "Grade an answer")
            press(
                page,
                *(
                    "n" if text == DIARY else "y"
                    for text in page.locator(".question legend").all_inner_texts()
                ),
                "Enter",
            )
        expect(page.get_by_text("Your grades are in.")).to_be_visible()
    expect(second.get_by_text("There is nothing for you right now.")).to_be_visible()

    lead.get_by_role("link", name="Read the findings").click()
    expect(lead.locator(".conclusion")).to_contain_text(
        "The judge gave this run 70.0%. The 4 of 4 answers graded point to 10.0%"
    )
    activate(lead, "Show me anyway")
    lead.get_by_role("link", name=PILLS).first.click()
    expect(lead.locator(".disputed")).to_contain_text("(clinician): Yes")
    under_more(lead, "Log")
    lead.get_by_role("button", name="Check that nothing was altered").click()
    expect(lead.get_by_text("The log is intact")).to_be_visible()
    report = json.loads(site.run("report", "loop", "--audit", "Audit 1", "--json").stdout)
    assert report["judge_bias"]["value"] == pytest.approx(0.6)
