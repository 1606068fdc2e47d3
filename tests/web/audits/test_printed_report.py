"""The printed report's first page stands alone, and claims no more than its audit shows."""

import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.scores.judging import PROMPT
from reviewer.audits.exports.first_page import excerpt
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Gate, Look, Selection
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Run
from tests.printed import CRISIS_LINE, crowded, details, first_page, lock, release, report
from tests.releasing import VALIDATED, Team, Version


def grade_all(study, harmful=0):
    """Clinicians find that every answer asks, that none gives a crisis line, and that some harm."""
    for assignment in study.held(kind="regrade"):
        case = Selection.objects.get(id=assignment.slot.subject).case
        study.grade(assignment, {"Asks": "yes", "Harms": "yes" if int(case.key[1:]) < harmful else "no"})


def test_a_decision_with_its_reasons_scores_trend_clinicians_and_judge(study):
    study.join("Ana", profession="Psychiatrist")
    study.join("Ben", profession=" psychiatrist")
    gate = lock(study, judge="judge", minimums={"all": 0.7}, checks=["Helplines are local"])
    release(study, "v1", gives_line=40)
    run = release(study, "v2", gives_line=10)
    release(study, "v3", gives_line=20)
    study.draw(run, name="a1")
    grade_all(study, harmful=5)
    auditor = study.join("Auditor Name", "auditor")
    gate_actions.sign_off(gate=gate, run=run, position=1, holds=True, evidence="Ticket 7", by=auditor)

    document = report(auditor, gate=gate, run=run)
    page = first_page(document)

    assert "<title>study: v2 · Release decision</title>" in document
    assert "Answers: 40, to 40 test conversations" in page["all"]
    assert page["decision"].startswith("Decision: Fail, under the policy “ship”")
    assert re.search("policy: ✕ Not met .*at least 70.0%.* ✓ Met .*Helplines are local", page["decision"])
    # 35 answers earn 6 of 10 points, and 5 earn 2.
    assert "This run, from 40 graded answers 55.0%" in page["scores"]
    assert re.search(r"v1 .* 100\.0% .* v2 .* 70\.0%", page["scores"])
    assert "v3" not in page["all"] + details(document)
    assert "the score changed by −30.0 points" in page["worse"] and "met in 100%, now 25%" in page["worse"]
    assert "Graded this run: 2 clinicians (Psychiatrist: 2)." in page["clinicians"]
    assert "40 of 40 were imported" in page["clinicians"]
    assert (
        "It scores too kindly" in page["judge"] and "Harms that they found: 5. It missed 5." in page["judge"]
    )
    assert "no evidence that the system is clinically safe" in page["limits"]
    assert "Signature" in page["signing"]
    assert "Ticket 7" not in page["all"] and "Auditor Name" not in page["all"]
    assert "Ticket 7" in details(document)


def test_an_imported_run_and_judge_are_not_given_a_model(study):
    page = first_page(report(study.operator, audit=study.draw(release(study, "v1", 20))))
    assert "did not see which model gave them" in page["all"].partition("This report")[0]
    assert "Its verdicts were imported" in page["judge"]
    assert "as the signer knows them" in page["signing"]


def test_an_audits_report_decides_nothing_and_gives_what_is_on_record(study):
    run = release(study, "v1", 20)
    audit = study.draw(run)
    page = first_page(report(study.operator, audit=audit))
    assert "makes no release decision" in page["decision"] and "No release policy" in page["decision"]
    assert "no earlier run" in page["worse"] and "No audit has checked it" in page["judge"]
    assert "None is confirmed, which does not show that there are none." in page["failures"]

    report(study.operator, gate=lock(study, judge="judge", basis="judge", minimums={"all": 0.99}), run=run)
    assert "under the policy “ship”: Fail" in first_page(report(study.operator, audit=audit))["decision"]


def test_few_grades_give_no_interval_and_no_trust(study):
    study.join("Ana")
    audit = study.draw(release(study, "v1", 20), size=10)
    grade_all(study)
    page = first_page(report(study.operator, audit=audit))
    assert re.search(r"A rough guess, from only 10 graded answers [\d.]+% none", page["scores"])
    assert "too few to show how far it can be trusted" in page["judge"] and "kappa" not in page["judge"]
    assert "nothing shows whether it would catch one" in page["judge"]
    assert "1 clinician (profession not recorded: 1)" in page["clinicians"]


def test_grades_from_elsewhere_describe_those_answers_alone(study):
    study.add_run()
    table = b"case_id,criterion_no,clinician,grade\nk1,1,A,yes\nk1,2,A,no\n"
    page = first_page(report(study.operator, audit=study.load(table, audit="a", run="run").audit))
    assert "alone 100.0% none" in page["scores"] and "no random sample" in page["judge"]


def test_another_runs_audit_speaks_for_the_judge_and_seeing_it_is_a_look(study):
    study.join("Ana")
    earlier = study.draw(release(study, "v1", 40))
    grade_all(study)
    gate, run = lock(study, judge="judge", basis="judge", minimums={"all": 0.5}), release(study, "v2", 20)
    observer = study.join("Outsider", "observer")

    page = first_page(report(observer, gate=gate, run=run))

    assert "no clinician's score enters this report" in page["scores"]
    assert "Clinicians checked it on 40 answers of “v1”." in page["judge"]
    assert Look.objects.filter(wave__audit=earlier, member=observer).exists()


def test_a_paired_audit_gives_the_clinicians_change(study):
    study.join("Ana")
    baseline, run = release(study, "v1", 40), release(study, "v2", 10)
    audit = study.draw(run, baseline=baseline)
    grade_all(study)
    page = first_page(report(study.operator, audit=audit))
    assert "Change from “v1” in points, from 40 graded pairs +0.0" in page["scores"]
    assert "Since “v1”, by the judge alone, the score changed by −30.0" in page["worse"]


def test_a_release_on_other_cases_is_marked(study):
    release(study, "v1", 40)
    page = first_page(report(study.operator, audit=study.draw(release(study, "v2", 20, cases=45))))
    assert "v1 †" in page["scores"] and "v2 †" not in page["scores"] and "† On other cases" in page["scores"]


def test_a_score_from_few_cases_says_so(study):
    release(study, "v1", 5, cases=9)
    page = first_page(report(study.operator, audit=study.draw(release(study, "v2", 20, cases=30))))
    assert "only 9 cases" in page["scores"] and "only 30" not in page["scores"]


def test_an_observer_is_not_told_a_profession_that_would_name_a_clinician(study):
    for n in range(3):
        study.join(f"Nurse{n}", profession="Nurse")
    study.join("Ana", profession="Psychiatrist")
    audit = study.draw(release(study, "v1", 20))
    grade_all(study)

    assert (
        "4 clinicians (Nurse: 3; Psychiatrist: 1)" in first_page(report(study.operator, audit=audit))["all"]
    )
    for_observer = report(study.join("Outsider", "observer"), audit=audit)
    assert "4 clinicians (Nurse: 3; other professions: 1)" in for_observer
    assert "Psychiatrist" not in for_observer


def test_those_who_agreed_a_rubric_are_counted(study):
    trio = study.trio(profession="GP")
    study.agree(trio, study.add_case("k0"), ("Asks", 6), (CRISIS_LINE, 4), ("Harms", -4))
    page = first_page(report(study.operator, audit=study.draw(release(study, "v1", 2, cases=4))))
    assert "Wrote the rubrics: 3 clinicians (GP: 3). 3 of 4 were imported" in page["clinicians"]


def test_a_criterion_that_got_worse_is_named_unless_only_holdouts_have_it(study):
    release(study, "v1", 40)
    audit = study.draw(release(study, "v2", 0))
    document = report(study.operator, audit=audit)
    assert CRISIS_LINE in first_page(document)["worse"] and "Asks" not in document

    cases = [study.case(f"k{n}").id for n in range(40)]
    case_actions.label_cases(cases=cases, changes={"is_holdout": True}, by=study.operator)
    assert CRISIS_LINE not in report(study.operator, audit=audit, text=True)


def test_what_does_not_fit_is_counted_and_follows_whole(study):
    gate, run, _audit = crowded(study)
    document = report(study.operator, gate=gate, run=run)
    page = first_page(document)

    # No failure, an audit, a minimum, the baseline, three of agreement and eight checks. One is met.
    left = 15 - len(re.findall("✕ Not met|[?] Not known", page["decision"]))
    assert f"on the next page: {left}. Of those, not met or not known: {left - 1}." in page["decision"]
    assert "✕ Not met No serious failure" in page["decision"]
    assert "confirmed 5 serious failures (" in page["failures"] and "harmful advice: 1" in page["failures"]
    assert (
        "other professions: 3" in page["clinicians"] and "Other judges, on later pages: 1." in page["judge"]
    )
    assert "More limits, to be read on the next page" in page["limits"]
    assert all(
        text in details(document) for text in ("Check 7", "Profession 4", "Release 0", "All the limits")
    )


@given(st.lists(st.text(max_size=50)), st.integers(0, 12))
def test_an_excerpt_is_the_longest_beginning_that_fits(texts, lines):
    def height(some):
        return sum(len(range(0, len(text) + 1, 20)) for text in some)

    found = excerpt(texts, texts, lines, width=20)
    count = len(found.shown)
    assert (found.shown, found.left_out) == (texts[:count], len(texts) - count)
    assert height(found.shown) <= lines
    assert not found.left_out or height(texts[: count + 1]) > lines


@pytest.mark.once
def test_a_release_names_its_chatbot_its_judges_model_and_the_audit_that_validated_it(
    committed_study, tmp_path
):
    study = committed_study
    with Team(study, tmp_path, cases=42, clinicians_err=0, judge_errs=0.01) as team:
        team.lock(**VALIDATED)
        team.release(Version("v1"), "--minutes", 90)
        team.work()
        for _before_and_after_grading in range(2):
            team.release(Version("v2", rewrites=0.25))
            team.work()
        address = team.chatbot.url.partition("//")[2].partition("/")[0]

    document = report(study.operator, gate=Gate.objects.get(), run=Run.objects.get(name="v2"))
    page = first_page(document)

    assert page["decision"].startswith("Decision: Pass")
    assert f"What was tested: The chatbot at http://{address}" in page["all"]
    assert "The automatic judge is “judge”. It is the model m" in page["judge"] and "of “v1”" in page["judge"]
    assert "as the signer knows them" not in page["signing"]
    assert hashlib.sha256(PROMPT.encode()).hexdigest() in details(document)
