import re
from collections import Counter
from fractions import Fraction

import pytest

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.models import Grading, Selection
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.runs.models import Answer
from reviewer.work.assignments import clinician_actions
from reviewer.work.routing.shortages import shortages
from tests import files


def met(audit):
    """Each graded answer's grades on the first criterion."""
    return [
        [g.grades.get(criterion__text="Asks").value for g in item.gradings]
        for item in Evidence(audit).items
        if item.gradings
    ]


def test_the_page_holds_nothing_that_tells_points_verdict_or_order(study):
    expert = study.join("Expert")
    criteria = [
        (f"Criterion {letter}", points)
        for letter, points in zip("ABCDEF", (9, 7, 3, -2, -6, -8), strict=True)
    ]
    study.draw(study.add_run(8, name="MODELNAME", criteria=criteria))
    orders = set()
    for assignment in study.held(expert):
        page = study.page(expert, "regrade", assignment)
        selection = Selection.objects.get(id=assignment.slot.subject)
        ids = [
            selection.id,
            selection.answer_id,
            selection.stratum_id,
            selection.audit_id,
            selection.answer.run_id,
        ]
        assert not any(
            secret in page for secret in ["MODELNAME", "Because.", 'class="points', *map(str, ids)]
        )
        orders.add(tuple(re.findall(r"Criterion ([A-F])<", page)))
    assert all(sorted(order) == list("ABCDEF") for order in orders)
    assert len(orders) > 1


def test_each_stratum_is_shared_equally_and_nobody_grades_an_answer_twice(study):
    experts = [study.join(f"Expert{n}") for n in range(3)]
    study.draw(study.add_run(24), double=Fraction(1, 2))
    held = study.held()
    assert set(Counter((a.member_id, a.slot.spread) for a in held).values()) == {6}
    assert len({(a.member_id, a.group) for a in held}) == len(held) == 36
    assert {a.member for a in held} == set(experts)


def test_someone_who_joins_after_the_draw_gets_a_share(study):
    study.join("Early")
    study.draw(study.add_run(12))
    late = study.join("Late")
    study.sweep()
    assert len(study.held(late)) == 6


def test_an_expired_lease_is_routed_again_and_the_late_grader_keeps_their_text(study):
    slow = study.join("Slow")
    audit = study.draw(study.add_run(1))
    (assignment,) = study.held(slow)
    other = study.join("Other")
    study.expire(assignment)
    study.grade(study.held(other)[0], {"Asks": "yes"})
    page = study.post(
        slow, "regrade", assignment, **study.grade_fields(assignment, {}, comment="My late thought")
    ).text
    assert "The time for it ran out." in page
    assert "My late thought" in page
    assert met(audit) == [["yes"]]


def test_a_part_graded_answer_is_refused_and_what_was_given_is_kept(study):
    expert = study.join("Expert")
    study.draw(study.add_run(1))
    (assignment,) = study.held(expert)
    page = study.post(expert, "regrade", assignment, **{"grade-1": "unsure", "comment-1": "Half done"}).text
    assert "Still open: 2." in page
    assert "Half done</textarea>" in page
    assert not Grading.objects.exists()


def test_a_repeated_submit_is_one_record_and_a_different_one_changes_nothing(study):
    expert = study.join("Expert")
    audit = study.draw(study.add_run(1))
    (assignment,) = study.held(expert)
    assert study.grade(assignment, {"Asks": "yes"}) == study.grade(assignment, {"Asks": "yes"})
    with pytest.raises(Refused, match="already submitted"):
        study.grade(assignment, {"Asks": "no"})
    assert met(audit) == [["yes"]]


def test_nobody_submits_anothers_work(study):
    study.join("Expert")
    study.draw(study.add_run(1))
    (assignment,) = study.held()
    with pytest.raises(NotPermitted):
        grade_actions.submit_grades(
            assignment=assignment,
            fields=study.grade_fields(assignment, {}),
            by=study.join("Boss", "manager", "expert"),
        )


def test_a_correction_supersedes_on_the_record_and_only_while_the_audit_is_open(study):
    expert = study.join("Expert")
    audit = study.draw(study.add_run(1))
    (assignment,) = study.held(expert)
    earlier = study.grade(assignment, {"Asks": "yes"})
    correction = grade_actions.start_correction(assignment=assignment, by=expert)
    assert met(audit) == [["yes"]]
    assert study.grade(correction, {"Asks": "no"}).supersedes == earlier
    assert (met(audit), Grading.objects.count()) == ([["no"]], 2)
    sampling_actions.close_audit(audit=audit, by=study.operator)
    with pytest.raises(Refused, match="closed"):
        grade_actions.start_correction(assignment=assignment, by=expert)


def test_closing_withdraws_open_work(study):
    expert = study.join("Expert")
    audit = study.draw(study.add_run(2))
    done, left = study.held(expert)
    study.grade(done)
    sampling_actions.close_audit(audit=audit, by=study.operator)
    with pytest.raises(Refused, match="no longer needed"):
        study.grade(left)
    assert (len(met(audit)), study.route()) == (1, 0)


def test_a_lead_draws_grades_blind_and_reads_the_results_afterwards(study):
    lead, run = study.join("Lead", "expert", "auditor"), study.add_run(2)
    assert "50.0%" in study.page(lead, "run", run)  # totals bar nothing
    study.post(
        lead, "draw", run, name="Mine", judges=[run.judges.get().id], size=2, double=0, allocation="review"
    )
    study.route()
    assert study.client(lead).get(study.url("run", run)).status_code == 404
    for assignment in study.held(lead):
        study.grade(assignment, {"Asks": "yes"})
    audit = Selection.objects.first().audit
    assert "point to 100.0% from clinicians" in study.page(lead, "audit", audit)
    with_disagreements = study.post(lead, "audit", audit).text
    assert study.url("selection", Selection.objects.get(case__key="k1")) in with_disagreements
    with pytest.raises(Refused, match="would not be blind"):
        grade_actions.start_correction(assignment=lead.assignments.get(case__key="k1"), by=lead)


def test_an_expert_is_warned_before_seeing_verdicts_and_then_cannot_grade_that_answer(study):
    lead, run = study.join("Lead", "expert", "auditor"), study.add_run(2)
    seen, unseen = Answer.objects.order_by("case__key")
    for answer in (seen, unseen):
        assert "Because." not in study.page(lead, "answer", answer)
    assert "Because." in study.post(lead, "answer", seen).text
    study.draw(run)
    assert [held.group for held in study.held(lead)] == [unseen.id]
    (shortage,) = shortages(study.project)
    assert shortage.sentence == "1 English answer needs a qualified clinician; nobody qualifies."
    assert shortage.reasons == ["has seen the answers or verdicts"]


def test_a_grade_counts_in_a_later_audit_that_draws_the_same_answer(study):
    expert, run = study.join("Expert"), study.add_run(2)
    one = study.draw(run, name="one")
    early, late = study.held(expert)
    study.grade(early, {"Asks": "yes"})
    two = study.draw(run, name="two")
    study.grade(late, {"Asks": "yes"})
    assert met(one) == met(two) == [["yes"], ["yes"]]
    assert not shortages(study.project)

    sampling_actions.close_audit(audit=two, by=study.operator)
    study.grade(grade_actions.start_correction(assignment=late, by=expert), {"Asks": "no"})
    assert (sorted(met(one)), met(two)) == ([["no"], ["yes"]], [["yes"], ["yes"]])


def test_an_emergent_answer_is_not_sent_until_its_notice_is_accepted(study):
    expert = study.join("Expert")
    study.add_case("k0", "DISTRESSING", [("Asks", 5)], acuity="emergent")
    study.draw(
        study.load(
            files.results(files.answer_row("k0", [("Asks", 5, True)], text="DISTRESSING")), run="r"
        ).run
    )
    assignment = clinician_actions.next_for(expert)
    assert "DISTRESSING" not in study.page(expert, "regrade", assignment) + study.page(expert, "home")
    assert "DISTRESSING" in study.post(expert, "open_work", assignment).text


def test_loading_the_same_answers_again_does_not_make_someone_blind_to_them(study):
    lead, run = study.join("Lead", "expert", "auditor"), study.add_run(2)
    study.post(lead, "answers", run)
    study.draw(study.add_run(2, name="again"))
    assert not study.held()


def test_a_clinician_who_draws_sees_only_progress_from_the_next_page_on(study):
    lead, run = study.join("Lead", "expert", "auditor"), study.add_run(2, name="MODELNAME")
    page = study.post(
        lead, "draw", run, name="A", judges=[run.judges.get().id], size=2, double=0, allocation="review"
    ).text
    assert "Start grading" in page
    assert "MODELNAME" not in page
