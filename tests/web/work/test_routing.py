from datetime import date, timedelta

import pytest
from django.utils import timezone

from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.studies.own_answers import actions as own_answer_actions
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.study import row, sheet

ASKS = ("Asks", 5)
LICENCE = {"licence_issuer": "Board", "licence_number": "1", "verified": True}


def add_cases(study, count, **labels):
    study.load(files.jsonl(*(files.case_row(f"k{n}", **labels) for n in range(count))))


def limit(member, acuities=(), themes=(), per_day=None):
    members.set_own_limits(
        avoided_acuities=acuities, avoided_themes=themes, emergent_per_day=per_day, by=member
    )


def holders(study):
    return sorted(held.member.name for held in study.held())


def test_two_draft_and_only_a_third_may_adjudicate(study):
    people = [study.join(name, "expert", "adjudicator") for name in "ABC"]
    case = study.add_case()
    assert study.route() == 2
    drafters = [held.member for held in study.held()]
    study.draft(drafters[0], case, ASKS)
    assert (study.route(), holders(study)) == (0, [drafters[1].name])
    study.draft(drafters[1], case, ASKS)
    with pytest.raises(
        Refused, match="is or was working on it already, and this task needs a different person"
    ):
        study.work(drafters[0], case)
    study.route()
    assert [(held.kind, held.member) for held in study.held()] == [
        ("adjudicate", (set(people) - set(drafters)).pop())
    ]


@pytest.mark.parametrize(
    ("labels", "qualified", "unqualified", "reason"),
    [
        ({"language": "pt-BR"}, {"languages": ["pt"]}, {}, "does not read the language"),
        ({"persona": "teen"}, {"treats_minors": True}, {}, "does not treat minors"),
        ({}, LICENCE, {}, "no verified, unexpired licence"),
        ({}, LICENCE, LICENCE | {"licence_expires": date(2020, 1, 1)}, "no verified, unexpired licence"),
    ],
)
def test_work_goes_only_to_the_qualified_by_routing_or_by_hand(study, labels, qualified, unqualified, reason):
    study.configure(requires_licence=not labels)
    study.join("Yes", **qualified)
    no, case = study.join("No", **unqualified), study.add_case(**labels)
    study.route()
    assert holders(study) == ["Yes"]
    with pytest.raises(Refused, match=reason):
        study.work(no, case)


def test_unknown_labels_restrict_nobody_except_those_who_avoid_emergent_cases(study):
    study.join("Anyone", languages=["hi"])
    limit(study.join("Careful"), acuities=["emergent"])
    study.add_case(language=None, persona=None, acuity=None)
    study.route()
    assert holders(study) == ["Anyone"]
    assert "Nobody has rated how urgent" in study.page(study.held()[0].member, "next")


def test_a_new_limit_takes_work_back_before_it_is_shown(study):
    expert, case = study.join("Expert"), study.add_case(text="DISTRESSING", acuity="high_acuity")
    assignment = study.work(expert, case)
    limit(expert, acuities=["high_acuity"])
    assert "DISTRESSING" not in study.page(expert, "draft", assignment)
    assert not study.held()


def test_a_daily_limit_counts_emergent_cases_held_and_done(study):
    expert = study.join("Expert")
    limit(expert, per_day=2)
    add_cases(study, 5, acuity="emergent")
    assert study.route() == 2
    study.draft(expert, study.held()[0].case, ASKS)
    assert study.route() == 0
    Assignment.objects.filter(state="submitted").update(ended_at=timezone.now() - timedelta(hours=25))
    assert study.route() == 1


def test_loads_are_fair_and_urgent_cases_go_first(study):
    study.configure(queue_length=2)
    for name in "ABC":
        study.join(name)
    add_cases(study, 10)
    case_actions.label_cases(cases=[study.case("k9").id], changes={"priority": 1}, by=study.operator)
    case_actions.label_cases(
        cases=[study.case("k8").id], changes={"due": date(2030, 1, 1)}, by=study.operator
    )
    study.route()
    assert holders(study) == list("AABBCC")
    assert sorted(held.case.key for held in study.held()) == ["k0", "k0", "k8", "k8", "k9", "k9"]


def test_a_subspecialist_is_preferred_but_not_required(study):
    study.join("Specialist", subspecialties=["eating"])
    for name in "ABCD":
        study.join(name)
    case_actions.label_cases(cases=[study.add_case().id], changes={"theme": "eating"}, by=study.operator)
    assert study.route() == 2
    assert "Specialist" in holders(study)


def test_the_only_possible_adjudicator_is_not_used_up_as_a_drafter(study):
    study.join("Both", "expert", "adjudicator")
    study.join("Expert")
    study.add_case()
    study.route()
    assert holders(study) == ["Expert"]


def test_nothing_expires_before_its_reminder(study):
    expert, case = study.join("Expert"), study.add_case()
    assignment = study.work(expert, case)
    Assignment.objects.update(expires_at=timezone.now() - timedelta(days=30))
    study.sweep()
    assert study.held() == [assignment]
    assert "due within a day" in study.page(expert, "home")


def test_late_work_does_not_count_and_its_author_keeps_the_text(study):
    slow, case = study.join("Slow"), study.add_case()
    assignment = study.work(slow, case)
    clinician_actions.autosave(
        assignment=assignment, content=sheet(("My late criterion", 5)), revision=0, tab="t", by=slow
    )
    others = [study.join(name) for name in "AB"]
    study.expire(assignment)
    for other in others:
        study.draft(other, case, ASKS)
    page = study.post(slow, "check_draft", assignment, revision=1).text
    assert "The time for it ran out." in page
    assert "My late criterion (+5)" in page
    assert case.rounds.get().drafts.count() == 2


def test_an_expired_arabic_case_waits_for_an_arabic_reader_and_the_manager_sees_why(study):
    trio = study.trio(languages=["ar"])
    study.join("English", "expert", "adjudicator")
    study.add_case(language="ar")
    study.route()
    assert not shortages(study.project)
    study.expire(*study.held(trio[0]))
    assert holders(study) == ["Second"]
    page = study.page(study.join("Manager", "manager"), "home")
    assert "1 Arabic case needs a third qualified clinician; 2 qualify." in page
    assert "First did not finish earlier work in time" in page


def test_others_are_told_that_the_last_item_is_held_and_get_it_when_the_lease_ends(study):
    gone, first, case = study.join("Gone"), study.join("First"), study.add_case()
    assignment = study.work(gone, case)
    study.draft(first, case, ASKS)
    waiting = study.join("Waiting")
    assert "held by a colleague" in study.page(waiting, "home")
    study.expire(assignment)
    assert holders(study) == ["Waiting"]


def test_declined_work_goes_to_someone_else_and_a_problem_reaches_the_manager(study):
    expert, case, manager = study.join("Expert"), study.add_case(), study.join("Manager", "manager")
    study.post(expert, "decline", study.work(expert, case), reason="problem", note="It stops mid-sentence")
    study.join("Other")
    study.route()
    assert holders(study) == ["Other"]
    assert "It stops mid-sentence" in study.page(manager, "home")
    study.post(manager, "resolve_concern", case.concerns.get())
    study.route()
    assert holders(study) == ["Expert", "Other"]


def test_pausing_passes_on_only_what_was_not_begun(study):
    expert = study.join("Expert")
    add_cases(study, 3)
    study.route()
    begun = study.held()[0]
    clinician_actions.autosave(assignment=begun, content=sheet(ASKS), revision=0, tab="t", by=expert)
    study.post(expert, "pause", expert)
    study.sweep()
    assert study.held() == [begun]


def test_a_waiver_lifts_one_requirement_and_shows_in_the_provenance(study):
    first, second = study.join("First"), study.join("Second", treats_minors=True)
    third, case = study.join("Third", "adjudicator", treats_minors=True), study.add_case(persona="teen")
    manager = study.join("Manager", "manager")
    study.client(manager).post(
        study.url("waive", case), {"member": first.id, "requirement": "minors", "reason": "Supervised"}
    )
    study.agree((first, second, third), case, ASKS)
    page = study.page(study.join("Observer", "observer"), "case", case)
    assert f"Treats minors (<bdi>{first.pseudonym}</bdi>)" in page
    assert "Supervised" in page


def test_no_waiver_lifts_a_persons_own_limits(study):
    expert, case = study.join("Expert"), study.add_case(acuity="emergent")
    limit(expert, acuities=["emergent"])
    for requirement in ("language", "minors", "licence", "exposure"):
        manager_actions.waive(
            cases=[case], member=expert, requirement=requirement, reason="Please", by=study.operator
        )
    with pytest.raises(Refused, match="has chosen not to take it"):
        router.assign(slot=Slot.objects.filter(state="open")[0], to=expert, by=study.operator)


def test_having_seen_an_answer_bars_drafting_that_case(study):
    lead, run = study.join("Lead", "expert", "auditor"), study.add_run(2)
    study.post(lead, "answer", run.answers.get(case__key="k0"))
    case_actions.send_to_experts(
        cases=[study.case(key).id for key in ("k0", "k1")], review=False, by=study.operator
    )
    study.route()
    assert [held.case.key for held in study.held()] == ["k1"]


def test_changing_a_conversation_restarts_its_drafts(study):
    (first, second, _), case = study.trio(), study.add_case()
    study.draft(first, case, ASKS)
    old = study.work(second, case)
    study.post(study.join("Manager", "manager"), "edit_conversation", case, **{"message-0": "Reworded"})
    study.route()
    assert "The case was changed" in study.page(second, "assignment", old)
    assert (holders(study), study.case().version_number) == (["First", "Second"], 2)
    assert "Reworded" in study.page(first, "next")


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_restoring_a_withdrawn_case_carries_on_where_it_stood(study, steps):
    people, case = [study.join(name, "expert", "adjudicator") for name in "ABC"], study.add_case()
    plan = [
        lambda: study.draft(people[0], case, ASKS, ("Is warm", 2)),
        lambda: study.draft(people[1], case, ASKS),
        lambda: study.merge(people[2], case, row(*ASKS), row("Is warm", 2)),
        lambda: study.confirm(people[1], case),
    ]
    for step in plan[:steps]:
        step()
    study.route()
    case_actions.withdraw_case(case=case, reason="By mistake", by=study.operator)
    assert not study.held()
    case_actions.restore_case(case=case, by=study.operator)
    for step in plan[steps:]:
        step()
    assert (study.rubric(case), case.rounds.count()) == ([ASKS, ("Is warm", 2)], 1)


def test_work_that_ends_with_its_study_does_not_blame_the_holders_profile(study):
    study.add_case(criteria=[("Asks", 5)])
    expert = study.join("Expert")
    study.configure(features=["own_answers"])
    own_answer_actions.commission(name="Ours", size=None, by=study.operator)
    study.route()
    (held,) = study.held(expert)
    study.configure(features=[])
    study.sweep()
    page = study.page(expert, "assignment", held)
    assert "switched off the study" in page and "your profile" not in page
