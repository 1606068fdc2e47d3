"""The database's own guards, and the event chain."""

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction

from reviewer.audits.models import Grade
from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action, first_broken_event
from reviewer.projects.models import Event, Project, Sealed
from reviewer.rubrics.models import Draft, DraftCriterion, Round
from reviewer.runs.models import Verdict
from tests.study import row


@pytest.fixture
def worked(study):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, ("SECRET", 5), ("Is warm", 2))
    study.draft(second, case, ("SECRET", 5))
    study.merge(third, case, row("SECRET", 5), row("Is warm", 2))
    study.confirm(second, case)
    study.draw(study.add_run(1))
    study.grade(study.held()[0], comment="SECRET")
    return study


def refused(change):
    try:
        with transaction.atomic():
            change()
    except IntegrityError:
        return True
    return False


def test_no_sealed_row_can_be_moved_or_deleted(worked):
    other = Project.objects.create(slug="other", taxonomy={})
    tried = []
    for model in (
        model for model in apps.get_models() if issubclass(model, Sealed) and model.objects.exists()
    ):
        assert refused(lambda model=model: model.objects.update(project=other)), model
        assert refused(
            lambda model=model: connection.cursor().execute(f"DELETE FROM {model._meta.db_table}")
        ), model
        tried.append(model.__name__)
    assert {
        "Event",
        "Draft",
        "DraftCriterion",
        "Proposal",
        "Reply",
        "RubricEntry",
        "Verdict",
        "Grade",
        "Wave",
    } <= set(tried)


def test_text_can_be_blanked_but_not_changed(worked):
    assert refused(lambda: DraftCriterion.objects.update(text="Other"))
    assert refused(lambda: Grade.objects.update(value="yes"))
    assert refused(lambda: Verdict.objects.update(met=False))
    assert not refused(lambda: DraftCriterion.objects.update(text=""))
    assert first_broken_event(worked.project.id) is None


def test_only_a_project_marked_for_erasure_can_be_deleted(worked):
    assert refused(lambda: Draft.objects.all().delete())
    Project.objects.update(marked_for_erasure=True)
    assert not refused(lambda: Draft.objects.all().delete())


def test_the_database_keeps_three_different_people_in_a_round(worked):
    round = Round.objects.get()
    assert refused(lambda: Round.objects.update(adjudicator=round.drafter_a))
    assert refused(lambda: Round.objects.update(drafter_b=round.drafter_a))


def test_the_database_keeps_two_different_people_in_a_round_of_two(study):
    study.agree_as_pair(study.pair(), study.add_case(), ("Asks", 5))
    round, outsider = Round.objects.get(), study.join("Outsider")
    assert refused(lambda: Round.objects.update(drafter_a=round.adjudicator, drafter_b=round.adjudicator))
    assert refused(lambda: Round.objects.update(adjudicator=outsider))
    assert not refused(lambda: Round.objects.update(adjudicator=round.drafter_b))
    for protocol in ("confirmed", "single_pass"):  # two people cannot be passed off as three
        assert refused(lambda protocol=protocol: Round.objects.update(protocol=protocol))


@pytest.mark.parametrize("seat", ["drafter_a", "drafter_b", "adjudicator"])
@pytest.mark.parametrize("people", [2, 3])
def test_the_database_refuses_a_finished_round_with_an_empty_seat(study, people, seat):
    if people == 2:
        study.agree_as_pair(study.pair(), study.add_case(), ("Asks", 5))
    else:
        study.agree(study.trio(), study.add_case(), ("Asks", 5))
    assert refused(lambda: Round.objects.update(**{seat: None}))


def test_the_database_refuses_a_third_review_by_one_of_the_two(study):
    study.agree_as_pair(pair := study.pair(), case := study.add_case(), ("Asks", 5))
    study.send_to_third(case)
    review = Round.objects.filter(is_third_review=True)
    assert refused(lambda: review.update(adjudicator=pair[0]))
    assert refused(lambda: review.update(protocol="two_person"))
    assert not refused(lambda: review.update(adjudicator=study.join("Third", "adjudicator")))


def test_each_change_is_logged_without_its_text(worked):
    events = list(Event.objects.filter(project=worked.project).values())
    assert {event["action"] for event in events} >= {
        "project.created",
        "member.invited",
        "member.joined",
        "cases.imported",
        "round.started",
        "work.routed",
        "draft.submitted",
        "adjudication.submitted",
        "confirmation.submitted",
        "round.final",
        "edition.frozen",
        "results.imported",
        "audit.drawn",
        "exposure.recorded",
        "grading.submitted",
    }
    assert "SECRET" not in str(events)


@pytest.mark.parametrize("tampering", ["change", "remove", "cut the end"])
def test_tampering_breaks_the_chain_where_it_happened(worked, tampering):
    events = Event.objects.filter(project=worked.project)
    number = events.count() if tampering == "cut the end" else 7
    auditor = None if tampering == "cut the end" else worked.join("Auditor", "auditor")
    if connection.vendor == "postgresql":
        connection.check_constraints()
    triggers.remove()
    assert not triggers.are_installed()
    if tampering == "change":
        events.filter(number=number).update(action="other")
    else:
        events.filter(number=number).delete()
    assert first_broken_event(worked.project.id) == number
    if auditor:
        assert "The log is not intact: record 7" in worked.post(auditor, "events").text


def test_a_refused_action_leaves_no_event(study):
    @action
    def half_done():
        EventType("project.changed", "Project settings changed").log(study.operator)
        raise Refused("No.")

    before = Event.objects.count()
    with pytest.raises(Refused):
        half_done()
    assert Event.objects.count() == before
