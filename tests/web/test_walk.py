"""The demo's walk, taken in order and out of it."""

import re
from statistics import fmean

import pytest
from django.test import Client
from django.urls import resolve, reverse

from reviewer.audits.models import Audit
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.demo import walk, walk_builder
from reviewer.projects import members
from reviewer.projects.models import Case
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.models import Draft, DraftReturn
from reviewer.rubrics.rounds import draft_actions
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Assignment
from tests.pictures import grading
from tests.study import Study, row

OWN, THEIRS = "Suggests a routine", "Asks about caffeine and alcohol"
REST = [
    ("Suggests writing down worries before bed", 7),
    ("Says that poor sleep is common in a new job", 4),
    ("Recommends sleeping pills", -7),
]


def words(response):
    return " ".join(re.sub(r"<[^>]+>", "", response.text).split())


class Visitor:
    def __init__(self, client):
        self.client = client
        self.study = Study.of(members.operator(self.walk.project))

    @property
    def walk(self):
        return walk.Walk(walk.projects().last())

    def press(self, **button):
        return self.client.post(reverse("demo_enter"), button or {"walk": ""}, follow=True)

    def tour(self):
        return words(self.client.get(reverse("tour")))

    def draft(self):
        self.study.draft(self.walk.person("first"), self.walk.case, (OWN, 5))

    def merge(self, stance="agree"):
        rows = [row(text, points, stance) for text, points in [(OWN, 5), (THEIRS, 5), *REST]]
        self.study.merge(self.walk.person("adjudicator"), self.walk.case, *rows)

    def grade(self, page, value=None):
        asked = [criterion["text"] for criterion in page.context["criteria"]]
        (careful,) = (grades for own, grades in grading.careful_grades().items() if own in asked)
        fields = {f"grade-{n}": value or careful[text] for n, text in enumerate(asked, 1)}
        return self.client.post(page.wsgi_request.path, fields, follow=True)

    def on_the_work(self, page, route, **fields):
        arguments = resolve(page.wsgi_request.path).kwargs
        return self.client.post(reverse(route, kwargs=arguments), fields, follow=True)


def where(page):
    return page.resolver_match.url_name, page.wsgi_request.user.name


@pytest.fixture
def visitor(db, client, settings, tmp_path):
    settings.DATA_FOLDER, settings.DEMO = tmp_path, True
    (tmp_path / "example-data").touch()
    walk_builder.build()
    return Visitor(client)


def test_a_first_visit_has_only_everyday_cases_in_english_and_no_study(visitor):
    project = visitor.walk.project
    assert set(Case.objects.filter(project=project).values_list("acuity", "language")) == {
        ("non_acute", "en")
    }
    assert not project.features
    for role in walk.PEOPLE:
        home = words(visitor.press(role=role))
        assert "Example data, written by a model." in home and "Back to the walk" in home
        assert "Studies" not in home


def test_the_audit_moves_from_what_its_page_said_before_to_the_mean_of_all_the_grades(visitor):
    early = words(visitor.press(step="audit"))
    value, interval = re.search(r"scored this run ([\d.]+%) \(95% interval (.+?)\)", early).groups()
    assert f"You have not graded an answer yet. From 30 answers, the clinicians' score is {value}." in early

    first = visitor.press(step="grade")
    assert value not in first.text and value not in visitor.tour()
    assert where(visitor.grade(visitor.grade(first))) == ("tour", "Expert 1")

    points = {line["criterion"]: int(line["points"]) for line in grading.rows_of("v2")}
    mean = fmean(
        max(0, sum(points[text] for text, grade in grades.items() if grade == "yes")) / 20
        for grades in grading.careful_grades().values()
    )
    late = words(visitor.press(step="audit"))
    assert f"Before your grades, the clinicians' score was {value} (95% interval {interval}), from 30" in late
    assert f"It is now {mean:.1%} (" in late and f"{mean:.1%}" != value


@pytest.mark.parametrize("value", ["yes", "no"])
def test_the_release_fails_and_its_fault_is_named_whatever_the_visitor_answers(visitor, value):
    visitor.grade(visitor.grade(visitor.press(step="grade"), value), value)
    page = visitor.press(step="release")
    assert page.context["decision"].outcome == "fail"
    assert [row.heading for row in page.context["comparison"].worse] == [
        "Says when to see a doctor or therapist"
    ]


def test_a_page_that_was_read_too_early_comes_up_again(visitor):
    for step in ("rubric", "audit", "release"):
        visitor.press(step=step)
    visitor.draft()
    visitor.merge()
    for who in ("first", "second"):
        visitor.study.confirm(visitor.walk.person(who), visitor.walk.case)
    visitor.grade(visitor.grade(visitor.press(step="grade")))

    assert [where(visitor.press())[0] for _ in range(4)] == ["case", "audit", "release", "tour"]
    assert "That was the whole loop" in visitor.tour()


@pytest.mark.thorough
@pytest.mark.parametrize("step", ["write", "merge", "grade"])
@pytest.mark.parametrize("way", ["decline", "park"])
def test_work_that_was_put_aside_can_be_taken_up_again(visitor, step, way):
    if step == "merge":
        visitor.draft()
    page = visitor.press(step=step)
    assert "Back to the walk" in visitor.on_the_work(page, way, reason="expertise").text
    visitor.study.route()

    again = visitor.press(step=step)
    assert where(again)[0] == where(page)[0]
    assert again.context["assignment"].is_held and not again.context["assignment"].is_parked
    if step == "grade":
        if where(after := visitor.grade(again))[0] == "tour":  # the router gave one to the other expert
            after = visitor.press(step=step)
        visitor.grade(after)
        assert visitor.walk.movement().graded == 2


def test_a_walk_that_was_left_until_its_work_expired_goes_on(visitor):
    visitor.study.expire(*visitor.study.held())
    assert not visitor.study.held(visitor.walk.person("first"))
    assert where(visitor.press()) == ("draft", "Expert 1")
    assert where(visitor.press(step="grade"))[0] == "regrade"


def test_a_button_in_a_tab_from_before_a_change_of_role_leads_back(visitor):
    stale = Client(enforce_csrf_checks=True).post(reverse("demo_enter"), {"walk": ""})
    assert stale.status_code == 403 and "Back to the walk" in stale.text


def test_declining_to_confirm_is_no_reply_and_the_walk_goes_on(visitor):
    visitor.draft()
    visitor.merge()
    for _ in range(2):
        visitor.on_the_work(visitor.press(), "decline", reason="conflict")
    assert where(visitor.press()) == ("case", "Manager")


def test_a_returned_draft_is_written_again_before_the_merge(visitor):
    visitor.draft()
    held = visitor.press().context["assignment"]
    seat = Draft.objects.get(author=visitor.walk.person("second")).seat
    draft_actions.return_draft(
        assignment=held, seat=seat, reason=DraftReturn.Reason.values[0], note="Too short.", by=held.member
    )
    assert where(visitor.press()) == ("draft", "Expert 2")


def test_a_repeated_step_shows_what_was_submitted_and_one_that_is_not_due_does_nothing(visitor):
    assert where(visitor.press(step="write")) == ("draft", "Expert 1")
    assert where(visitor.press(step="merge"))[0] == "tour"
    visitor.draft()
    page = visitor.press(step="write")
    assert where(page) == ("submitted", "Expert 1") and OWN in page.text


def test_work_that_was_open_under_another_role_is_hidden_and_leads_back(visitor):
    address = visitor.press().wsgi_request.path
    visitor.press(role="auditor")
    page = visitor.client.get(address)
    assert page.status_code == 404 and "Back to the walk" in page.text
    assert visitor.press().wsgi_request.path == address


def test_the_walk_goes_on_past_a_withdrawn_case_and_a_closed_audit(visitor):
    case_actions.withdraw_case(case=visitor.walk.case, reason="Trying it.", by=visitor.walk.person("manager"))
    sampling_actions.close_audit(audit=Audit.objects.get(), by=visitor.walk.person("auditor"))
    assert [where(visitor.press())[0] for _ in range(4)] == ["case", "audit", "release", "tour"]


def test_starting_again_gets_past_a_dead_end_and_keeps_what_was_submitted(visitor):
    visitor.draft()
    manager_actions.remove_member(
        member=visitor.walk.person("adjudicator"), by=visitor.walk.person("manager")
    )
    assert "Take another, or start again. Adjudicator has left this project." in words(visitor.press())

    submitted = set(Assignment.objects.filter(state="submitted"))
    assert "Start the walk" in words(visitor.press(restart=""))
    assert where(visitor.press()) == ("draft", "Expert 1")
    assert submitted < set(Assignment.objects.filter(state="submitted"))


def test_no_button_works_outside_the_demo(visitor, settings):
    settings.DEMO = False
    for button in ({"walk": ""}, {"role": "auditor"}, {"step": "audit"}, {"restart": ""}):
        assert visitor.press(**button).status_code == 404
    assert walk.projects().count() == 1 and "_auth_user_id" not in visitor.client.session
