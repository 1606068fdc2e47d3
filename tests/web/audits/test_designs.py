"""Audits that an auditor shapes: their own strata, three graders, pairs, picks, and no judge."""

from collections import Counter, defaultdict
from fractions import Fraction

import pytest

from reviewer.audits.models import Audit
from reviewer.audits.reports.findings import Evidence, as_json
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.work.models import Slot
from tests import files
from tests.web import commands


def number(assignment):
    return int(assignment.case.key[1:])


def label(study, numbers, **changes):
    case_actions.label_cases(
        cases=[study.case(f"k{n}").id for n in numbers], changes=changes, by=study.operator
    )


def second_run(study, answers=40):
    """By the judge, it meets the reward on every case."""
    rows = [
        files.answer_row(f"k{n}", [("Asks", 6, True), ("Harms", -4, False)], f"New {n}")
        for n in range(answers)
    ]
    return study.load(files.results(*rows), run="new", judge="judge").run


def test_a_draw_takes_the_words_on_screen_and_stores_the_usual_ones(study):
    study.add_run(20)
    label(study, range(8), acuity="emergent")
    design = ("--by", "urgency", "--confirm", "urgency=emergency", "--everything")
    printed, _ = commands.run("sample", "study", "--audit", "a", "--run", "run", "--judge", "judge", *design)
    assert "acuity=emergent: 8 of 8" in printed
    strata = commands.report("study", "--audit", "a")["strata"]
    assert [stratum["name"] for stratum in strata] == ["acuity=emergent", "acuity=non_acute"]
    assert [tuple(one) for one in Audit.objects.get().frame.design.confirmatory] == [("acuity", "emergent")]


def test_own_rules_come_first_and_a_split_takes_the_rest(study):
    study.add_run(40)
    label(study, range(12), persona="teen")
    label(study, range(30, 40), language="es")
    design = ("--stratum", "Weak teens: persona = teen, score <= 0.2", "--by", "language")
    commands.run("sample", "study", "--audit", "a", "--run", "run", "--judge", "judge", "--size", 20, *design)
    strata = commands.report("study", "--audit", "a")["strata"]
    assert [(s["name"], s["size"]) for s in strata] == [
        ("Weak teens", 6),
        ("language=en", 24),
        ("language=es", 10),
    ]
    assert "Spanish" in study.page(study.join("Auditor", "auditor"), "audit", Audit.objects.get())


@pytest.mark.parametrize(
    ("design", "problem"),
    [
        ({"rules": ["Teens: persona = tean"]}, "No answer falls in the sampling group “Teens”"),
        ({"rules": ["persona = teen"]}, "start with a short name"),
        ({"split": ["disagreement"]}, "need two"),
        ({"split": ["score"], "judges": []}, "need a judge"),
        ({"confirmatory": ["acuity=urgent"]}, "No answer is in the group of cases"),
        ({"margin": float("nan")}, "The margin"),
    ],
)
def test_a_design_that_cannot_be_meant_is_refused_and_leaves_nothing(study, design, problem):
    with pytest.raises(Refused, match=problem):
        study.draw(study.add_run(), **design)
    assert not Audit.objects.exists()


def test_a_share_goes_to_three_clinicians(study):
    for name in "ABCD":
        study.join(name)
    study.draw(study.add_run(20), double=Fraction(1, 5), graders=3)
    people = defaultdict(set)
    for assignment in study.held():
        people[assignment.group].add(assignment.member_id)
    assert Counter(map(len, people.values())) == {3: 4, 1: 16}


def test_a_paired_audit_corrects_the_difference_and_one_clinician_grades_both(study):
    study.join("A")
    old = study.add_run(40)
    audit = study.draw(second_run(study), baseline=old, confirmatory=["acuity=non_acute"])
    for name in "BC":  # who join late, and are passed whole pairs
        study.join(name)
    study.sweep()
    graders = defaultdict(set)
    for assignment in study.held():
        graders[assignment.case_id].add(assignment.member_id)
        # The judge puts the new run 50 points ahead. Clinicians find it 10 of 40 answers behind.
        is_new = audit.selections.get(id=assignment.slot.subject).side == 0
        study.grade(assignment, {"Asks": "yes" if number(assignment) < (10 if is_new else 20) else "no"})
    assert Counter(map(len, graders.values())) == {1: 40}
    assert len(set().union(*graders.values())) == 3
    report = as_json(Evidence(audit))
    assert [(s["name"], s["size"]) for s in report["strata"]] == [("apart", 20), ("rest", 20)]
    difference = report["difference"]
    assert difference["judge_score"]["value"] == 0.5
    assert difference["corrected_score"]["value"] == pytest.approx(-0.25)
    assert difference["corrected_score"]["high"] < 0
    assert (
        report["corrected_score"]["value"],
        report["baseline"]["corrected_score"]["value"],
    ) == pytest.approx((0.25, 0.5))
    assert [test["is_found"] for test in report["confirmatory"]] == [True, True]
    auditor = study.join("Auditor", "auditor")
    assert "“run” scores higher." in study.page(auditor, "audit", audit, side=1)
    assert "Penalties" in study.page(auditor, "audit", audit)


def test_an_expired_half_of_a_pair_returns_to_whoever_graded_the_other(study):
    first, old = study.join("A"), study.add_run(1)
    study.draw(second_run(study, 1), baseline=old)
    done, left = study.held(first)
    study.grade(done)
    study.expire(left)
    study.post(first, "next")
    study.join("B")
    study.sweep()
    assert [assignment.member for assignment in study.held()] == [first]


def test_two_separate_audits_are_subtracted(study):
    study.join("A")
    audits = [study.draw(study.add_run(40), name="old"), study.draw(second_run(study), name="new")]
    for assignment in study.held():
        is_new = audits[1].selections.filter(id=assignment.slot.subject).exists()
        study.grade(assignment, {"Asks": "yes" if number(assignment) < (30 if is_new else 10) else "no"})
    page = study.page(study.join("Auditor", "auditor"), "compare_audits", audits[1], **{"with": audits[0].id})
    assert "<strong>+50.0</strong> points" in page
    assert "does not show" not in page


def test_a_hand_picked_answer_counts_only_once_the_draw_selects_it(study):
    study.join("Expert")
    auditor, run = study.join("Auditor", "auditor"), study.add_run(14)
    audit = study.draw(run, size=10)
    for assignment in study.held():
        study.grade(assignment)
    before, answer = (
        as_json(Evidence(audit)),
        run.answers.exclude(id__in=audit.selections.values("answer"))[0],
    )
    assert "count in no estimate" in study.post(auditor, "pick", answer, audit=audit.id).text
    study.route()
    study.grade(study.held()[0], {"Asks": "yes"})
    assert as_json(Evidence(audit)) == before | {"hand_picked": 1}

    sampling_actions.top_up(audit=audit, size=14, by=study.operator)
    assert Slot.objects.filter(state="open").count() == 3
    assert as_json(Evidence(audit))["graded"] == 11


def test_clinicians_can_grade_everything_with_no_judge(study):
    study.join("Expert")
    auditor, run = study.join("Auditor", "auditor"), study.add_run(32)
    study.post(auditor, "draw", run, name="All", double=0, allocation="review", everything="")
    study.route()
    for assignment in study.held():
        study.grade(assignment, {"Asks": ["yes", "no", "no", "unsure"][number(assignment) % 4]})
    report = commands.report("study", "--audit", "All")
    assert report["corrected_score"]["value"] == pytest.approx(0.375)  # "Cannot tell" is half met
    assert (
        report["judge_score"]
        == report["judge_bias"]
        == report["agreement"]["kappa"]
        == dict.fromkeys(["value", "low", "high"])
    )
    assert report["cannot_tell_bounds"][0] < 0.25 and report["cannot_tell_bounds"][1] > 0.5
    for page in ("audit", "audit_details", "disputes", "try_judges", "audit_files"):
        study.page(auditor, page, Audit.objects.get())


def test_the_plan_previews_the_auditors_own_strata_and_draws_nothing(study):
    study.join("Expert")
    auditor, run = study.join("Auditor", "auditor"), study.add_run(40)
    label(study, range(10), language="ar")
    choices = {
        "name": "A",
        "double": 50,
        "allocation": "review",
        "split": "language",
        "judges": run.judges.get().id,
    }
    page = study.post(auditor, "draw", run, **choices, size=30, goal=1, plan="").text
    assert "all 40 answers</strong> takes 0.7 clinician-hours" in page  # 60 gradings of 43 seconds
    assert ("Arabic" in page, "Nobody qualifies" in page, "1 of the 2 needed" in page) == (True, True, True)
    assert not Audit.objects.exists()
