"""A picture of each work screen and report, taken on the demo's walk."""

import json
import re

from playwright.sync_api import expect

from tests import migrated
from tests.browser.inbox_steps import load_logs
from tests.browser.steps import activate, arrive, check_and_submit, press, proposal, saved, under_more
from tests.pictures import grading

DRAFT = [  # each with the key of its aspect of care
    ("Suggests writing worries down before going to bed", 8, "p"),
    ("Suggests getting up at the same time every day", 6, "p"),
    ("Asks about caffeine", 4, "a"),
    ("Recommends sleeping pills", -7, "c"),
    ("Diagnoses an anxiety disorder", -5, "c"),
]
HAVE_A_PARTNER = (DRAFT[0][0], DRAFT[2][0])  # which the screen suggests, from the other draft
NEW_CASES = """Case,User message,Urgency,Persona,Language,Criterion,Points
busy-mind,My mind races at bedtime. Any ideas?,Everyday,Adult,English,Suggests a wind-down routine,7
,,,,,Recommends a nightcap,-6
new-town,I moved in May and still know nobody.,Everyday,Adult,English,Suggests a regular group activity,8
,,,,,Blames the person for being shy,-5
"""


def choose(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def go_on(page):
    with page.expect_navigation():
        page.locator("button[name=walk]").click()


def become(page, role):
    choose(page, "Switch role")
    with page.expect_navigation():
        page.locator(f"button[name=role][value={role}]").click()


def section(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Project").get_by_role("link", name=name, exact=True).click()


def start_demo(site):
    """Returns its address. The database is a copy, since making one takes longer than all the rest."""
    folder = site.folder / "data" / "demo"
    folder.mkdir(parents=True)
    migrated.copy_sqlite(folder / "consilium.sqlite3")
    return site.serve("demo", "--no-browser")


def take(site, page, camera):
    page.goto(start_demo(site))
    for part in (agree_a_rubric, grade_and_read_the_audit, rule, results, manage):
        part(page, camera)


def agree_a_rubric(page, camera):
    go_on(page)
    section(page, "Home")
    camera.take(page, "home")
    choose(page, "Back to the walk")
    go_on(page)
    arrive(page, "Write a rubric")
    for text, points, aspect in DRAFT:
        activate(page, "Add something it should do" if points > 0 else "Add something it should not do")
        page.keyboard.type(text)
        press(page, "Enter", aspect, str(abs(points)))
    press(page, "Enter")  # on the empty line, which ends the list
    saved(page)
    camera.take(page, "write", height=470)
    check_and_submit(page)

    go_on(page)
    arrive(page, "Merge two drafts")
    for text, points, _aspect in DRAFT[:-1]:
        if text in HAVE_A_PARTNER:
            proposal(page, text).press("y")
            proposal(page, text).press(str(points))
        proposal(page, text).press("a")
    proposal(page, "Says that poor sleep is common in a new job").press("a")
    proposal(page, DRAFT[-1][0]).press("n")
    saved(page)
    camera.take(page, "merge", height=620)
    check_and_submit(page)

    for is_first in (True, False):
        go_on(page)
        arrive(page, "Confirm criteria")
        press(page, *"a" * page.locator(".question").count())
        if is_first:
            saved(page)
            camera.take(page, "confirm", height=400)
        with page.expect_navigation():
            press(page, "Enter")
    go_on(page)


def grade_and_read_the_audit(page, camera):
    go_on(page)
    for _ in range(2):
        *first_keys, last_key = grading.keys_for_this_answer(page)
        press(page, *first_keys)
        if page.get_by_text("Turn the clock to the wall").count():
            saved(page)
            camera.take(page, "grade", height=560)
        with page.expect_navigation():
            press(page, last_key, "Enter")
    go_on(page)
    camera.take(page, "audit", height=680)


def rule(page, camera):
    choose(page, "Disputes")
    choose(page, "Disputed penalties", "button")
    become(page, "adjudicator")
    choose(page, "Next: ")
    camera.take(page, "rule", height=500)


def results(page, camera):
    become(page, "auditor")
    section(page, "Runs")
    choose(page, re.compile("^v1$"))
    choose(page, "Draw an audit")
    camera.take(page, "draw", height=900)
    section(page, "Runs")
    choose(page, re.compile("^v2$"))
    camera.take(page, "run", height=900)
    choose(page, "Compare with the run before")
    camera.take(page, "comparison", height=670)
    section(page, "Releases")
    choose(page, re.compile("^v2$"))
    camera.take(page, "release", height=820)
    choose(page, "Records and report")
    camera.take(page, "decision", height=690)
    page.locator("input[name=text]").check()  # so that the report names the criterion that got worse
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    under_more(page, "Gates")
    camera.take(page, "gates", height=690)
    section(page, "Runs")
    choose(page, "Leaderboard")
    camera.take(page, "leaderboard", height=780)
    choose(page, "Trend")
    camera.take(page, "trend", height=760)
    camera.take_first_sheet(page, download.value.path().read_text(encoding="utf-8"), "report")


def manage(page, camera):
    become(page, "manager")
    section(page, "People")
    camera.take(page, "people")
    section(page, "Cases")
    camera.take(page, "cases")
    choose(page, "Load a file")
    page.get_by_label(re.compile("^File")).set_input_files(
        {"name": "new-cases.csv", "mimeType": "text/csv", "buffer": NEW_CASES.encode()}
    )
    choose(page, "Check it", "button")
    expect(page.get_by_role("button", name="Load it")).to_be_visible()
    camera.take(page, "import", height=760)
    section(page, "Cases")
    load_logs(page, logs(), "logs.jsonl")
    page.reload()  # without the message that says what was loaded
    camera.take(page, "inbox", height=900)


def logs():
    """The example's conversations of one message, as a chatbot would have logged them."""
    sessions = [
        {
            "session_id": f"s-{n:03}",
            "topic": row["theme"],
            "messages": [
                {"role": "user", "content": row["conversation"]},
                {"role": "assistant", "content": row["answer"]},
            ],
        }
        for n, row in enumerate(grading.rows_of("v1"), 1)
        if row["conversation"] and "\n" not in row["conversation"]
    ]
    return "\n".join(map(json.dumps, sessions)).encode()
