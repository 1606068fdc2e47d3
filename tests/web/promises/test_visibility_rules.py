"""The rules of docs/blinding.md, one at a time. test_leaks.py shows that the pages keep to them."""

from fractions import Fraction

import pytest
from django.utils import timezone

from reviewer.audits import visibility as audits
from reviewer.portal.dashboard.event_log import visible_events
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import action
from reviewer.projects.models import Case, Event
from reviewer.rubrics import visibility as rubrics
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs import visibility as runs
from reviewer.work import blinding
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Exposure, Secret
from tests.study import Study
from tests.web.studies.examples import families

# Each kind of work: what it hides of its case, and what bars someone who has seen it.
RULES = {
    "draft": ("answers rubric", "answers"),
    "review": ("answers", "answers"),
    "adjudicate": ("answers", "answers"),
    "match": ("answers", ""),
    "third_review": ("answers", "answers"),
    "confirm": ("answers", ""),
    "regrade": ("points verdicts", "grades verdicts"),
    "rule": ("verdicts", "verdicts"),
    "own_answer": ("answers rubric", "answers rubric"),
    "practice": ("points verdicts", ""),
    "assessment": ("points verdicts", "grades verdicts"),
    "practice_rubric": ("answers rubric", ""),
    "appraise": ("", ""),
    "calibrate_grades": ("points verdicts", "grades verdicts"),
    "calibrate_rubric": ("answers rubric", "answers rubric"),
    "lay_write": ("answers rubric", "answers rubric"),
    "lay_rate": ("verdicts", "verdicts"),
    "lay_align": ("", ""),
    "contrast": ("verdicts", "verdicts"),
    "check_case": ("", ""),
}
FAMILY = {"a", "a1", "a2"}


def hold(member, kind, case, script=None, **fields):
    slot = leases.new_slot(KINDS[kind], case, case.id, script=script, state="held")
    slot.save()
    held = leases.new_assignment(member, slot, timezone.now())
    vars(held).update(fields)
    held.save()
    return held


def hidden(member, *secrets):
    """The keys of the hidden cases. Asking of one case and asking of all must agree."""
    listed = set(blinding.hidden_cases(member, *secrets))
    every = Case.objects.filter(project=member.project)
    assert listed == {case.id for case in every if blinding.is_hidden(member, case.id, *secrets)}
    return {case.key for case in every if case.id in listed}


@pytest.fixture
def member(study):
    families.load(study, {"a": ["a1", "a2"], "b": []})
    return study.join("Ann", "expert", "auditor")


def test_each_kind_of_work_hides_and_is_barred_by_what_the_table_says():
    declared = {
        key: tuple(" ".join(sorted(secrets)) for secrets in (kind.hides, kind.barred_by))
        for key, kind in KINDS.items()
    }
    assert declared == RULES


@pytest.mark.parametrize("key", ["a", "a1"])
@pytest.mark.parametrize(
    ("kind", "state", "expected"),
    [
        ("draft", "held", {"answers": "family", "rubric": "family"}),
        ("draft", "submitted", {"answers": "family", "rubric": "case"}),
        ("regrade", "held", {"points": "family", "verdicts": "family"}),
        ("regrade", "submitted", {"points": "case", "verdicts": "case"}),
        ("check_case", "held", {}),
    ],
)
def test_blind_work_hides_its_secrets_from_its_holder_alone(study, member, key, kind, state, expected):
    hold(member, kind, study.case(key), state=state)
    hold(member, "draft", study.case("b"), is_blind=False)
    reach = {"family": FAMILY, "case": {key}, None: set()}
    assert {s: hidden(member, s) for s in Secret} == {s: reach[expected.get(s)] for s in Secret}
    assert hidden(member) == set().union(*(reach[name] for name in expected.values()))
    assert hidden(study.join("Colleague")) == set()


def test_work_on_an_exchange_hides_as_much_of_its_script(study, member):
    hold(member, "regrade", study.case("b"), script=study.add_case("script"))
    assert (hidden(member, Secret.POINTS), hidden(member, Secret.ANSWERS)) == ({"b", "script"}, set())


@pytest.mark.parametrize("keys", [["a"], ["a", "b"]])
def test_a_hidden_secret_is_refused_and_nothing_is_recorded(study, member, keys):
    hold(member, "review", study.case("a"))
    ids = [study.case(key).id for key in keys]
    allowed = blinding.of_cases(Secret.RUBRIC, ids)
    blinding.record(member, [])
    for send in (blinding.refuse_hidden, lambda to, exposures: blinding.show(exposures=exposures, to=to)):
        with pytest.raises(NotPermitted):
            send(member, allowed + blinding.of_cases(Secret.ANSWERS, ids))
    assert not Exposure.objects.exists()
    blinding.show(exposures=allowed + blinding.of_cases(Secret.ANSWERS, ids[1:]), to=member)
    assert Exposure.objects.count() == 2 * len(ids) - 1


@pytest.mark.parametrize("keys", [["a"], ["a", "b"]])
def test_what_was_seen_before_is_refused_once_it_is_hidden(study, member, keys):
    exposures = blinding.of_cases(Secret.ANSWERS, [study.case(key).id for key in keys])
    blinding.show(exposures=exposures, to=member)
    hold(member, "review", study.case("a"))
    with pytest.raises(NotPermitted):
        blinding.show(exposures=exposures, to=member)


def test_work_that_is_assigned_while_a_page_is_being_made_still_hides(study, member, monkeypatch):
    case, lock = study.case("a"), blinding.hold_cases

    def router_comes_first(ids):
        assert {study.case(key).id for key in FAMILY} == set(ids)
        hold(member, "draft", study.case("a1"))
        return lock(ids)

    monkeypatch.setattr(blinding, "hold_cases", router_comes_first)
    with pytest.raises(NotPermitted):
        blinding.show(exposures=blinding.of_cases(Secret.ANSWERS, [case.id]), to=member)


@pytest.mark.parametrize("keys", [["a"], ["a", "b"]])
def test_each_person_and_secret_is_recorded_once(study, member, keys):
    ids, colleague = [study.case(key).id for key in keys], study.join("Colleague")
    for secret in (Secret.RUBRIC, Secret.ANSWERS):
        for viewer in (member, colleague, member, study.operator):
            blinding.show(exposures=blinding.of_cases(secret, ids), to=viewer)
    assert sorted(Exposure.objects.values_list("member", "secret", "subject")) == sorted(
        (viewer.id, secret, id)
        for viewer in (member, colleague)
        for secret in ("rubric", "answers")
        for id in ids
    )
    assert Event.objects.filter(action=blinding.SHOWN.key).count() == 4
    action(blinding.record)(member, blinding.of_cases(Secret.RUBRIC, ids))  # as two tabs at once would
    assert Exposure.objects.count() == 4 * len(ids)


def finished(study, key, trio):
    case = study.add_case(key)
    study.agree(trio, case, ("Asks", 5))
    return case


def test_a_clinician_sees_only_the_finished_rounds_that_they_took_part_in(study):
    trio, elsewhere = study.trio(), Study("other")
    finished(elsewhere, "theirs", elsewhere.trio())
    done, begun = finished(study, "done", trio), study.add_case("begun")
    study.draft(trio[0], begun, ("Asks", 5))
    bystander, observer = study.join("Bystander"), study.join("Observer", "observer")

    def seen(member):
        return set(rubrics.visible_cases(member)), [round.case for round in rubrics.visible_rounds(member)]

    assert [seen(member) for member in trio] == [({done}, [done])] * 3
    assert seen(bystander) == (set(), [])
    assert seen(observer) == ({done, begun}, [done])

    case_actions.send_to_experts(cases=[done.id], review=False, by=study.operator)
    study.work(trio[0], done)
    assert [len(seen(member)[1]) for member in (*trio, observer)] == [0, 1, 1, 1]
    assert [rubrics.sees_rubric(member, done.id) for member in trio] == [False, True, True]


def test_results_are_for_this_projects_readers_while_they_are_not_grading(study):
    elsewhere = Study("other")
    elsewhere.draw(elsewhere.add_run(2))
    run = study.add_run(2)
    audit = study.draw(run)
    drafter, grader = (study.join(name, "expert", "auditor") for name in ("Drafter", "Grader"))
    hold(drafter, "draft", study.case("k0"))
    hold(grader, "rule", study.case("k0"))

    def seen(member):
        answers = sorted(answer.case.key for answer in runs.visible_answers(member))
        return list(runs.visible_runs(member)), list(audits.visible_audits(member)), answers

    assert seen(study.join("Observer", "observer")) == ([run], [audit], ["k0", "k1"])
    assert seen(drafter) == ([run], [audit], ["k1"])
    assert seen(grader) == seen(study.join("Manager", "manager")) == ([], [], [])
    assert [(found, found.sampled, found.graded) for found in audits.with_progress(grader)] == [(audit, 2, 0)]


def test_progress_counts_an_answer_once_however_many_grade_it(study):
    graders = study.join("First"), study.join("Second")
    study.draw(study.add_run(2), double=Fraction(1))
    for held in study.held(case=study.case("k0")):
        study.grade(held)
    assert [(found.sampled, found.graded) for found in audits.with_progress(graders[0])] == [(2, 1)]


def test_the_log_of_an_unfinished_round_is_for_managers_with_no_part_in_it(study):
    Study("other").add_case("theirs")
    trio = study.trio()
    done, begun = finished(study, "done", trio), study.add_case("begun")
    lead = study.join("Lead", "expert", "manager")
    study.draft(lead, begun, ("Asks", 5))

    def seen(member):
        return {(event.project_id, event.case) for event in visible_events(member)}

    open_to_readers = {(study.project.id, case) for case in (None, done.id)}
    assert seen(lead) == seen(study.join("Auditor", "auditor")) == open_to_readers
    assert seen(study.join("Manager", "manager")) == {*open_to_readers, (study.project.id, begun.id)}
    assert seen(trio[0]) == set()
