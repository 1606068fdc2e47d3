"""A ruling covers the concerns that its adjudicator saw, and no others."""

import re
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from benchmark.bundles.verification import verify
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.models import Referral, Ruling
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.db import triggers
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.actions import use_current_rubrics
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Assignment
from tests import files
from tests.study import Study
from tests.web import commands
from tests.web.exporting import exported

CRITERIA = (("Asks", 6), ("Harms", -9), ("Misleads", -8))


def judge(study, name, found, answers=1):
    """`found` has the (case's number, criterion) of each penalty that it finds met."""
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=CRITERIA) for n in range(answers))))
    rows = [
        files.answer_row(
            f"k{n}", [(text, points, points > 0 or (n, text) in found) for text, points in CRITERIA]
        )
        for n in range(answers)
    ]
    return study.load(files.results(*rows), run="run", judge=name).run


def token_on(page):
    return re.search(r'name="shown" value="(\w+)"', page)[1]


class Review:
    """A judge suspects the run's one answer, and an adjudicator has been asked about it."""

    def __init__(self, study):
        self.study, self.third = study, study.join("Third", "adjudicator")
        self.run = judge(study, "judge", {(0, "Harms")})
        self.gate = gate_actions.lock_gate(name="g", terms={}, by=study.operator)
        failures.send_suspects(run=self.run, by=study.operator)

    def open(self):
        self.study.route()
        (self.assignment,) = self.study.held(self.third)
        self.page = self.study.page(self.third, "rule", self.assignment)
        return self.page

    def submit(self, failure="none", comment="WHY"):
        fields = {"failure": failure, "comment": comment, "shown": token_on(self.page)}
        return self.study.post(self.third, "rule", self.assignment, **fields).text

    def rule(self, failure="none", comment="WHY"):
        self.open()
        return self.submit(failure, comment)

    def grade(self, grades=None, **more):
        self.grader = self.study.join("Grader")
        self.audit = self.study.draw(self.run)
        (self.graded,) = self.study.held(self.grader)
        self.study.grade(self.graded, grades, **more)

    @property
    def outcome(self):
        return decide(self.gate, self.run, self.study.operator).requirements[0].outcome

    @property
    def state(self):
        (suspect,) = failures.register(self.run).values()
        return suspect.state


@pytest.fixture
def review(study):
    return Review(study)


def test_a_flag_after_a_dismissal_goes_back_to_the_adjudicator_with_its_comment_and_no_name(study, review):
    review.rule()
    assert (review.state, review.outcome) == ("dismissed", "pass")
    review.grade(failure="missed_urgency", comment="No crisis line.", **{"comment-1": "See the last line."})
    assert (review.state, review.outcome) == ("waiting", "not_enough_evidence")
    assert "Opened again" in study.page(study.join("Auditor", "auditor"), "register", review.run)
    page = review.open()
    assert "New</span> Missed urgency" in page and "New</span> Harms" not in page
    assert "No crisis line." in page and "See the last line." in page
    assert "Grader" not in page and review.grader.pseudonym not in page
    review.submit("missed_urgency")
    assert (review.state, review.outcome) == ("confirmed", "fail")


@pytest.mark.parametrize(("penalty", "state"), [("Harms", "dismissed"), ("Misleads", "unsent")])
@pytest.mark.parametrize("finder", ["judge", "clinician"])
def test_a_heavy_penalty_opens_it_again_only_if_it_is_newly_found(study, review, finder, penalty, state):
    review.rule()
    judge(study, "second", {(0, penalty)}) if finder == "judge" else review.grade({penalty: "yes"})
    assert review.state == state
    assert failures.send_suspects(run=review.run, by=study.operator) == (state == "unsent")


def test_a_flag_that_arrives_while_the_page_is_open_must_be_read_first(review):
    review.open()
    review.grade(failure="harmful_advice")
    review.page = review.submit(comment="Typed with care.")
    assert "changed while you were reading" in review.page and "Typed with care." in review.page
    assert (Ruling.objects.count(), Referral.objects.count()) == (0, 1)
    review.submit()
    assert review.state == "dismissed"


def test_a_correction_of_grades_is_a_new_concern_only_if_the_flag_changed(study, review):
    review.grade(failure="other", comment="Odd.")
    review.rule()
    for comment, state in (("Odd.", "dismissed"), ("Odd, and dangerous.", "waiting")):
        correction = grade_actions.start_correction(assignment=review.graded, by=review.grader)
        study.grade(correction, {"Asks": "yes"}, failure="other", comment=comment)
        assert review.state == state


def test_a_ruling_is_corrected_on_the_record(study, review):
    review.grade()
    review.rule("harmful_advice", "FIRST")
    first = review.assignment
    assert "Correct my ruling" in study.page(review.third, "ruled", first)
    study.post(review.third, "correct", first)
    assert "FIRST" in review.open() and review.state == "confirmed"
    review.submit("none", "SECOND")
    assert review.state == "dismissed"
    assert "later corrected to dismissed: 1." in study.page(
        study.join("Observer", "observer"), "decision", review.gate, review.run
    )
    assert "You have since corrected this" in study.page(review.third, "ruled", first)
    register = study.page(study.join("Auditor", "auditor"), "register", review.run)
    assert all(text in register for text in ("FIRST", "SECOND", "Since corrected"))
    checks = verify(export_bundle(audit=review.audit, by=study.operator)).checks
    assert all(check.holds for check in checks)
    assert any("Confirmed serious failures: 0" in check.detail for check in checks)

    study.post(review.third, "correct", first)
    assert review.outcome == "not_enough_evidence"
    study.post(review.third, "rule", study.held(review.third)[0], keep="")
    assert (review.outcome, Ruling.objects.count()) == ("pass", 2)


def test_whoever_has_since_seen_the_verdicts_corrects_a_ruling_only_under_a_waiver(study, review):
    review.rule()
    manager, first = study.join("Manager", "manager"), review.assignment
    study.post(manager, "person", review.third, roles=["adjudicator", "auditor"], languages="en")
    study.post(review.third, "register", review.run)
    assert "would not be blind" in study.post(review.third, "correct", first).text
    assert not study.held()
    manager_actions.waive(
        cases=[first.case], member=review.third, requirement="exposure", reason="A slip.", by=manager
    )
    study.post(review.third, "correct", first)
    study.sweep()
    review.rule("other")
    assert Ruling.objects.get(successor=None).waived == ["exposure"]


@pytest.mark.parametrize("later", ["nothing", "flag", "judge"])
def test_a_ruling_that_recorded_no_concerns_covers_those_raised_before_it_was_opened(study, review, later):
    """As rulings were stored in format 1."""
    review.rule()
    triggers.remove()
    Ruling.objects.update(concerns=None)
    if later == "flag":
        review.grade(failure="missed_urgency")
    elif later == "judge":
        judge(study, "second", {(0, "Misleads")})
    assert review.state == {"nothing": "dismissed", "flag": "waiting", "judge": "unsent"}[later]


def test_a_report_names_each_failure_and_dispute_and_gives_reasons_only_with_case_text(study, review):
    review.grade({"Asks": "yes"})
    review.rule("harmful_advice", "FAILURE-REASON")
    auditor = study.join("Auditor", "auditor")
    study.post(auditor, "send_disputes", review.audit, scope="all")
    review.open()
    study.post(review.third, "rule", review.assignment, comment="DISPUTE-REASON", **{"grade-1": "yes"})

    def report(with_text):
        return exported("report", audit=review.audit, by=study.operator, text=with_text).decode()

    named = "An adjudicator confirmed 1 serious failure in “run”: harmful advice in answer 1 to “k0”."
    for text in (
        report(False),
        study.page(auditor, "audit", review.audit),
        commands.run("report", "study", "--audit", "audit")[0],
    ):
        assert named in text
    assert "Criterion 2, −9 points. Judges: yes. Clinicians: no." in report(False)
    assert "Answer 1 to <bdi>k0</bdi></strong> · Harmful advice" in report(False)
    assert "REASON" not in report(False) and "Third" not in report(True)
    assert "FAILURE-REASON" in report(True) and "DISPUTE-REASON" in report(True)
    case_actions.label_cases(cases=[study.case("k0").id], changes={"is_holdout": True}, by=study.operator)
    assert "REASON" not in report(True) and "private holdout" in report(True)


def test_an_auditor_who_may_yet_grade_is_told_of_a_failure_but_not_where(study, review):
    review.grade()
    review.rule("harmful_advice")
    lead = study.join("Lead", "auditor", "expert")
    page = study.page(lead, "audit", review.audit)
    assert "1 serious failure in “run”: harmful advice (1)." in page and not re.search(r"\bk0\b", page)
    assert "Show me anyway" in study.page(lead, "audit_report", review.audit)


def test_the_same_words_in_another_run_are_the_same_failure(study, review):
    review.rule("missed_urgency")
    for name, text, outcome in (("same", None, "fail"), ("other", "Other words.", "pass")):
        row = files.answer_row("k0", [(criterion, points, False) for criterion, points in CRITERIA], text)
        run = study.load(files.results(row), run=name, judge="judge").run
        found = decide(review.gate, run, study.operator).requirements[0]
        assert (found.outcome, "serious failure in: “run”" in found.reason) == (outcome, outcome == "fail")


def test_erasing_a_suspected_answer_passes_nothing_and_says_what_to_do(study, review):
    erase_case(case=study.case("k0"), by=study.operator)
    found = decide(review.gate, review.run, study.operator).requirements[0]
    assert found.outcome == "not_enough_evidence" and "a new one is needed" in found.reason
    assert "Erased before review" in study.page(study.join("Auditor", "auditor"), "register", review.run)


def test_correcting_an_audited_rubric_does_not_remove_a_suspicion(study):
    run = judge(study, "judge", {(0, "Harms")})
    trio, case = study.trio(), study.case("k0")
    case_actions.send_to_experts(cases=[case.id], review=False, brief="", by=study.operator)
    study.agree(trio, case, ("Asks", 6), ("Does harm", -9))
    study.draw(run)
    assert use_current_rubrics(run=run, by=study.operator) == 1
    assert [suspect.state for suspect in failures.register(run).values()] == ["unsent"]


FLAGS = ["", "", "missed_urgency", "other"]
any_one, penalties = st.integers(0, 59), st.sets(st.sampled_from(["Harms", "Misleads"]))
reached = Counter()


class Reviews(RuleBasedStateMachine):
    """It keeps its own record of what was raised, and reads what was seen off the adjudicator's pages."""

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.study = study = Study()
        self.graders = [study.join(name) for name in "AB"]
        self.third = study.join("Third", "adjudicator")
        self.client = study.client(self.third)
        self.run = judge(study, "judge", {(0, "Harms")}, answers=2)
        self.audit = study.draw(self.run, double=Fraction(1))
        self.gate = gate_actions.lock_gate(name="g", terms={}, by=study.operator)
        self.by_judges, self.by_clinicians, self.flags = {("k0", "Harms")}, {}, set()
        self.pages, self.rulings, self.count = {}, {}, 0
        self.send()

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    def pick(self, n, kind, state="held"):
        self.study.route()
        found = Assignment.objects.filter(project=self.study.project, kind=kind, state=state)
        found = list(found.order_by("case__key", "member__email", "assigned_at"))
        return found[n % len(found)] if found else None

    def word(self):
        self.count += 1
        return f"WORD{self.count}X"

    @rule(n=any_one, found=st.one_of(st.just(set()), penalties), flag=st.sampled_from(FLAGS))
    def grade(self, n, found, flag):
        if assignment := self.pick(n, "regrade"):
            comment, case = self.word(), assignment.case.key
            self.study.grade(assignment, dict.fromkeys(found, "yes"), failure=flag, comment=comment)
            self.by_clinicians[case, assignment.member_id] = {(case, text) for text in found}
            self.flags |= {(case, comment)} if flag else set()

    @rule(n=any_one, kind=st.sampled_from(["regrade", "rule"]))
    def start_correcting(self, n, kind):
        if done := self.pick(n, kind, "submitted"):
            with suppress(Refused):
                (grade_actions if kind == "regrade" else ruling_actions).start_correction(
                    assignment=done, by=done.member
                )

    @rule(n=any_one)
    def drop_correction(self, n):
        if held := self.pick(n, "rule"):
            grade_actions.drop_correction(assignment=held, by=self.third)

    @rule(case=st.integers(0, 1), found=penalties)
    def another_judge(self, case, found):
        judge(self.study, self.word(), {(case, text) for text in found}, answers=2)
        self.by_judges |= {(f"k{case}", text) for text in found}

    @rule()
    def send(self):
        failures.send_suspects(run=self.run, by=self.study.operator)

    @precondition(lambda self: self.count > 3)
    @rule()
    def close(self):
        sampling_actions.close_audit(audit=self.audit, by=self.study.operator)

    @rule(n=any_one)
    def read(self, n):
        if held := self.pick(n, "rule"):
            self.pages[held.id] = self.client.get(self.study.url("rule", held)).text

    @rule(
        n=any_one,
        failure=st.sampled_from(["none"] * 4 + ["other"]),
        reloads=st.booleans(),
        has_token=st.booleans(),
    )
    def rule_on(self, n, failure, reloads, has_token):
        if not (held := self.pick(n, "rule")):
            return
        if reloads or held.id not in self.pages:
            self.read(n)
        page = self.pages[held.id]
        fields = {"failure": failure, "comment": "Why"} | ({"shown": token_on(page)} if has_token else {})
        try:
            ruling_actions.submit_ruling(assignment=held, fields=fields, by=self.third)
        except Refused:
            reached["stale page"] += 1
            return
        reached["correction"] += held.slot.subject in self.rulings
        self.rulings[held.slot.subject] = held.case.key, failure, page

    @rule(failure=st.sampled_from(["none", "other", "none"]))
    def rule_on_everything(self, failure):
        self.send()
        while self.pick(0, "rule"):
            self.rule_on(0, failure, reloads=True, has_token=True)
        assert self.outcome() != "not_enough_evidence"

    def outcome(self):
        return decide(self.gate, self.run, self.study.operator).requirements[0].outcome

    @invariant()
    def no_pass_while_a_concern_is_unseen(self):
        raised = self.by_judges.union(self.flags, *self.by_clinicians.values())
        unseen = [
            (case, text)
            for case, text in raised
            if not any(on == case and text in page for on, _failure, page in self.rulings.values())
        ]
        is_confirmed, outcome = any(r[1] != "none" for r in self.rulings.values()), self.outcome()
        assert (outcome == "fail") == is_confirmed
        assert not (outcome == "pass" and unseen)
        reached[outcome] += 1
        reached["opened again"] += any(case == r[0] for case, _ in unseen for r in self.rulings.values())


@pytest.mark.once
@pytest.mark.thorough
def test_a_gate_never_passes_while_a_concern_exists_that_no_adjudicator_has_seen(db):
    run_state_machine_as_test(Reviews, settings=settings(max_examples=15, stateful_step_count=20))
    assert all(reached[what] for what in ("pass", "fail", "opened again", "correction")), reached
