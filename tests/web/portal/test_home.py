"""Each role's home says what to do next."""

import re
from fractions import Fraction

import pytest
from django.test import Client
from django.urls import reverse

from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.dashboard.next_steps import next_steps
from reviewer.portal.views.progress import stage_counts
from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.rubrics.editions.actions import freeze_edition
from tests.study import PASSWORD

ASKS = ("Asks", 5)


def advice(member):
    """The likeliest link of each step."""
    return [next(iter(step.links)) for step in next_steps(member, dict(stage_counts(member)))]


def said(member):
    return " ".join(step.sentence for step in next_steps(member, dict(stage_counts(member))))


def test_a_manager_is_led_from_an_empty_project_to_an_edition(study):
    manager = study.join("Manager", "manager")
    assert advice(manager) == ["Load a file"]

    case = study.add_case()
    assert advice(manager) == ["Invite someone"]
    assert "Invite 3 more." in said(manager)

    first, second = study.join("First"), study.join("Second")
    assert "Invite 1 more." in said(manager)

    email = "third@study.test"
    _, token = members.invite(email=email, roles=["adjudicator"], profile={"languages": ["en"]}, by=manager)
    assert advice(manager) == ["See who has joined"]

    user = accounts.create_user(email=email, name="Third", password=PASSWORD)
    third = members.accept_invitation(token=token, user=user)
    assert (said(manager), advice(manager)) == (
        "1 case still needs its rubric.",
        ["See progress and workloads"],
    )

    study.agree((first, second, third), case, ASKS)
    assert advice(manager) == ["Freeze an edition"]

    freeze_edition(by=manager)
    assert advice(manager) == ["See the editions"]

    study.add_case("later", criteria=[ASKS])
    assert advice(manager) == ["Freeze an edition"]


def test_an_auditor_and_an_observer_are_led_from_no_results_to_a_closed_audit(study):
    auditor, observer = study.join("Auditor", "auditor"), study.join("Observer", "observer")
    grader = study.join("Grader")
    assert (advice(auditor), advice(observer)) == (["Load results"], ["Read the cases"])

    study.add_case(criteria=[ASKS])
    assert advice(auditor) == ["Generate answers"]

    study.load(b"case_id,response\nc,An answer.\n", run="unjudged")
    assert said(auditor).startswith("No judge has graded “unjudged” yet. A judge is")

    run = study.add_run(2)
    assert (advice(auditor), advice(observer)) == (["Draw an audit"], ["Open the run"])

    audit = study.draw(run, double=Fraction(0))
    study.grade(study.held(grader)[0])
    assert said(auditor) == said(observer) == "Clinicians have graded 1 of the 2 answers in “audit”."

    study.grade(study.held(grader)[0])
    assert ("close the audit" in said(auditor), "close the audit" in said(observer)) == (True, False)

    sampling_actions.close_audit(audit=audit, by=auditor)
    for reader in (auditor, observer):
        page = study.page(reader, "home")
        assert "“audit” is closed." in page and study.url("audit_files", audit) in page


def test_whoever_holds_an_answer_to_grade_is_told_nothing_of_its_run(study):
    lead = study.join("Lead", "expert", "auditor")
    run = study.add_run(1)
    assert advice(lead) == ["Draw an audit"]
    study.draw(run)
    assert advice(lead) == []


def test_a_clinician_is_told_how_it_works_until_their_first_submission(study):
    (first, *_), case = study.trio(), study.add_case()
    assert "How it works" in study.page(first, "home")
    study.draft(first, case, ASKS)
    assert "How it works" not in study.page(first, "home")


@pytest.mark.parametrize(
    ("role", "in_sight", "under_more"),
    [
        ("expert", ["Home", "My past work", "Guidelines"], []),
        (
            "manager",
            ["Home", "Progress", "Cases", "People", "Editions"],
            ["Inbox", "Shared criteria", "Guidelines", "Log", "Export", "Settings"],
        ),
        (
            "observer",
            ["Home", "Cases", "Editions", "Runs", "Audits", "Releases"],
            ["Shared criteria", "Gates", "Log", "Export"],
        ),
    ],
)
def test_rarer_pages_are_under_more(study, role, in_sight, under_more):
    page = study.page(study.join("Someone", role), "home")
    main, _, more = re.search(r'<nav aria-label="Project">(.*?)</nav>', page, re.S)[1].partition("<details")
    assert [re.findall(r">([^<>]+)</a>", part) for part in (main, more)] == [in_sight, under_more]


def test_the_sign_in_page_of_a_new_site_says_how_to_set_it_up(db):
    assert "no administrator yet" in Client().get(reverse("account_login")).text
    accounts.create_user(email="a@site.test", name="A", password=None, is_admin=True)
    assert "no administrator yet" not in Client().get(reverse("account_login")).text


def test_in_a_small_team_an_invitation_starts_with_both_clinical_roles(study):
    manager = study.join("Manager", "manager")

    def offered():
        return study.client(manager).get(study.url("invite")).context["form"].initial["roles"]

    assert offered() == ["expert", "adjudicator"]
    study.trio()
    assert offered() == ["expert"]


@pytest.mark.parametrize(("host", "is_warned"), [("127.0.0.1", True), ("consilium.example", False)])
def test_a_manager_is_warned_of_a_link_that_opens_on_one_computer(study, settings, host, is_warned):
    settings.ALLOWED_HOSTS = [host]
    client = study.client(study.join("Manager", "manager"), headers={"host": host})
    fields = {"email": "new@study.test", "roles": "expert", "languages": "en"}
    page = client.post(study.url("invite"), fields, follow=True).text
    assert f"http://{host}/" in page
    assert ("opens only on the computer" in page) == is_warned
