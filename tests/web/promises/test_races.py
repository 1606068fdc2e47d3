"""Real threads, each with its own connection, released at the same instant."""

from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects import members
from reviewer.projects.events import first_broken_event
from reviewer.projects.models import Case, Member
from reviewer.rubrics.models import Draft, Rubric
from reviewer.rubrics.rounds import draft_actions
from reviewer.runs import visibility
from reviewer.work import blinding
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Exposure
from tests import files
from tests.study import PASSWORD, row, sheet
from tests.web.threads import at_once

ASKS = ("Asks", 5)


def test_of_ten_who_claim_one_case_exactly_two_get_it(committed_study):
    study = committed_study
    experts = [study.join(f"Expert{n}") for n in range(10)]
    study.add_case()
    got = at_once(*(lambda expert=expert: clinician_actions.next_for(expert) for expert in experts))
    assert len(list(filter(None, got))) == len(study.held()) == 2
    assert first_broken_event(study.project.id) is None


def test_two_drafts_at_once_take_a_seat_each_and_a_repeat_is_one_record(committed_study):
    study = committed_study
    (first, second, third), case = study.trio(), study.add_case()
    held = [study.work(drafter, case) for drafter in (first, second)]
    at_once(
        *(
            lambda a=a: draft_actions.submit_draft(assignment=a, content=sheet(ASKS), by=a.member)
            for a in held * 2
        )
    )
    assert sorted(Draft.objects.values_list("seat", flat=True)) == ["A", "B"]
    assert clinician_actions.next_for(third).kind == "adjudicate"


def test_two_last_confirmations_at_once_make_one_rubric(committed_study):
    study = committed_study
    (first, second, third), case = study.trio(), study.add_case()
    for drafter in (first, second):
        study.draft(drafter, case, ASKS)
    study.merge(third, case, row(*ASKS), row("Added", 2, sources=[]))
    at_once(lambda: study.confirm(first, case), lambda: study.confirm(second, case))
    assert (Rubric.objects.count(), study.rubric(case)) == (1, [ASKS, ("Added", 2)])


def test_a_submit_that_races_a_removal_either_counts_or_is_refused(committed_study):
    study = committed_study
    for n in range(5):
        expert, case = study.join(f"Expert{n}"), study.add_case(f"k{n}")
        assignment = study.work(expert, case)
        draft, _ = at_once(
            lambda a=assignment: draft_actions.submit_draft(assignment=a, content=sheet(ASKS), by=a.member),
            lambda id=expert.id: manager_actions.remove_member(
                member=Member.objects.get(id=id), by=study.operator
            ),
        )
        assignment.refresh_from_db()
        assignment.slot.refresh_from_db()
        assert (assignment.state, assignment.slot.state) == (
            ("submitted", "done") if draft else ("ended", "open")
        )


def test_closing_an_audit_counts_exactly_the_grades_that_were_accepted(committed_study):
    study = committed_study
    for name in "ABC":
        study.join(name)
    audit = study.draw(study.add_run(6))
    jobs = [lambda a=a: study.grade(a) for a in study.held()]
    accepted = at_once(
        *jobs[:3], lambda: sampling_actions.close_audit(audit=audit, by=study.operator), *jobs[3:]
    )
    assert set(Evidence(audit).gradings) == set(accepted) - {None}
    assert not study.held()


def test_nobody_ends_up_both_shown_an_answers_verdicts_and_given_it_to_grade(committed_study):
    study = committed_study
    run = study.add_run(6)
    study.draw(run)
    lead = study.join("Lead", "expert", "auditor")
    looks = [
        lambda a=a: blinding.show(exposures=visibility.whole_exposures(a), to=lead) for a in run.answers.all()
    ]
    at_once(study.route, *looks, study.route)
    study.route()
    seen = set(Exposure.objects.filter(secret="verdicts").values_list("subject", flat=True))
    given = {held.group for held in study.held()}
    assert (seen & given, len(seen | given)) == (set(), 6)


def test_one_file_loaded_twice_at_once_is_loaded_once(committed_study):
    data = files.jsonl(*(files.case_row(f"k{n}") for n in range(5)))
    loads = at_once(*[lambda: committed_study.load(data).summary] * 2)
    assert sorted(loads) == ["0 cases added, 5 already here.", "5 cases added, 5 to be drafted."]
    assert Case.objects.count() == 5


def test_an_invitation_used_twice_at_once_admits_one(committed_study):
    _, token = members.invite(
        email="new@site.test", roles=["expert"], profile={}, by=committed_study.operator
    )
    joined = at_once(*[lambda: members.accept_invitation(token=token, name="New", password=PASSWORD)] * 2)
    assert joined.count(None) == 1
