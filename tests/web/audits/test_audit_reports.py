import hashlib
from collections import Counter
from fractions import Fraction

import pytest

from reviewer.audits.reports.findings import Evidence, as_json
from reviewer.audits.sampling.actions import top_up
from reviewer.projects.errors import Refused
from reviewer.projects.models import Event
from reviewer.rubrics.cases import actions as case_actions
from reviewer.work.models import Slot
from tests import files
from tests.study import Study
from tests.web import commands
from tests.web.calling import Api


def test_the_draw_is_the_first_by_sha256_in_each_stratum(study):
    audit = study.draw(study.add_run(40), size=12, seed="s", allocation="precision")

    def first_six(keys):
        return sorted(keys, key=lambda key: hashlib.sha256(f"s\n{key}\n1".encode()).hexdigest())[:6]

    drawn = audit.selections.order_by("stratum__position", "position").values_list(
        "stratum__name", "case__key"
    )
    low, high = ([f"k{n}" for n in range(start, 40, 2)] for start in (1, 0))
    assert list(drawn) == [("low", key) for key in first_six(low)] + [
        ("high", key) for key in first_six(high)
    ]
    assert audit.waves.get().counts[0] == {"stratum": "low", "size": 20, "sampled": 6, "probability": 0.3}


def test_a_draw_is_never_replaced(study):
    run = study.add_run()
    study.draw(run)
    with pytest.raises(Refused, match="already an audit"):
        study.draw(run)


def test_too_small_a_sample_is_refused_with_the_least_that_would_do(study):
    with pytest.raises(Refused, match="at least 10"):
        study.draw(study.add_run(20), size=9)


def test_the_corrected_score_and_agreement_follow_the_grades(study):
    expert = study.join("Expert")
    audit = study.draw(study.add_run(40))
    # The judge gives 20 answers 1 and 20 answers 0. The clinician finds the 4-point harm in 10 of the former,
    # which leaves them (6 - 4) / 6.
    for assignment in study.held(expert):
        n = int(assignment.case.key[1:])
        study.grade(assignment, {"Asks": "no" if n % 2 else "yes", "Harms": "no" if n % 4 else "yes"})
    report = as_json(Evidence(audit))
    score = (10 * 1 + 10 * 2 / 6) / 40
    assert (report["judge_score"]["value"], report["provisional"]) == (0.5, False)
    assert report["corrected_score"]["value"] == pytest.approx(score)
    assert report["corrected_score"]["low"] < score < report["corrected_score"]["high"] < 0.5
    assert report["judge_bias"]["value"] == pytest.approx(0.5 - score)
    assert report["agreement"]["sensitivity"]["value"] == pytest.approx(20 / 30)
    assert report["agreement"]["specificity"]["value"] == 1

    auditor = study.join("Auditor", "auditor")
    page = study.page(auditor, "audit", audit)
    assert "would have scored this run 33.3% (95% interval" in page
    assert "That is too kind" in page
    assert "One clinician did all the grading" in page
    assert page.count("Missed harm") == 10
    detail = study.page(auditor, "selection", audit.selections.get(case__key="k4"))
    for text in (
        "I cannot sleep (k4).",
        "An answer to k4.",
        "Because.",
        "<bdi>Expert</bdi> (clinician): <strong>Yes",
    ):
        assert text in detail


def test_with_few_grades_or_none_nothing_more_is_claimed_than_they_support(study):
    expert, auditor = study.join("Expert"), study.join("Auditor", "auditor")
    audit = study.draw(study.add_run(12))
    assert "cannot be estimated yet" in study.page(auditor, "audit", audit)
    assert as_json(Evidence(audit))["corrected_score"] == {"value": None, "low": None, "high": None}
    for assignment in study.held(expert):
        study.grade(assignment)
    report = as_json(Evidence(audit))
    assert report["corrected_score"] == {"value": 0, "low": None, "high": None}
    assert report["agreement"]["kappa"]["value"] is None
    assert "This only describes those answers" in study.page(auditor, "audit", audit)


def test_unscored_answers_stay_out_and_cases_still_count_equally(study):
    verdicts = {"a": [True, True, True], "b": [False, None]}
    rows = [
        files.answer_row(key, [("Asks", 5, met)], f"Answer {n}")
        for key in verdicts
        for n, met in enumerate(verdicts[key])
    ]
    audit = study.draw(study.load(files.results(*rows), run="r").run)
    report = as_json(Evidence(audit))
    assert (report["sampled"], report["unscored"], report["judge_score"]["value"]) == (4, 1, 0.5)


def test_later_labels_and_settings_do_not_move_an_audit(study):
    study.join("Expert")
    audit = study.draw(study.add_run(12))
    for assignment in study.held():
        study.grade(assignment, {"Harms": "yes"})
    before = as_json(Evidence(audit))
    case_actions.label_cases(cases=[study.case("k0").id], changes={"acuity": "emergent"}, by=study.operator)
    case_actions.change_conversation(
        case=study.case("k1"), messages=[{"role": "user", "content": "New"}], by=study.operator
    )
    study.configure(scoring="healthbench")
    assert as_json(Evidence(audit)) == before


def test_the_page_takes_the_same_queries_for_any_size(study, django_assert_max_num_queries):
    auditor = study.join("Auditor", "auditor")
    for name in "AB":
        study.join(name)
    audit = study.draw(study.add_run(30), double=Fraction(1, 2))
    for assignment in study.held():
        study.grade(assignment, {"Harms": "yes"})
    client = study.client(auditor)
    client.get(study.url("audit", audit))
    with django_assert_max_num_queries(37):
        assert client.get(study.url("audit", audit)).status_code == 200


def test_the_report_says_when_clinicians_read_another_prompt_than_the_model(study):
    for key in "ab":
        study.add_case(key, criteria=[("Asks", 5)])
    rows = [
        files.answer_row("a", [("Asks", 5, True)], text="Rewritten"),
        files.answer_row("b", [("Asks", 5, True)]),
    ]
    run, auditor = study.load(files.results(*rows), run="r").run, study.join("Auditor", "auditor")
    assert "For 1 of the run&#x27;s answers, the model was sent another" in study.page(
        auditor, "audit", study.draw(run)
    )
    assert "100.0% to 100.0%" not in study.page(auditor, "run", run)


def test_a_top_up_gives_the_sample_that_one_larger_draw_would_have(study):
    for name in "AB":
        study.join(name)
    design = {"seed": "s", "double": Fraction(1, 2)}
    audit = study.draw(study.add_run(40), size=12, **design)
    for assignment in study.held():
        study.grade(assignment)
    commands.run("top_up", "study", "--audit", "audit", "--size", 24)
    for assignment in study.held():
        study.grade(assignment)
    twin = Study("twin")
    whole = twin.draw(twin.add_run(40), size=24, **design)
    slots = Counter(Slot.objects.filter(project=twin.project).values_list("case__key", flat=True))
    assert {item.selection.case.key: len(item.gradings) for item in Evidence(audit).items} == slots
    assert [wave.counts for wave in audit.waves.all()][1:] == [whole.waves.get().counts]
    with pytest.raises(Refused, match="drawn already"):
        top_up(audit=audit, size=23, by=study.operator)


@pytest.mark.parametrize(("size", "total"), [(12, 12), (99, 14)])
def test_a_repeated_top_up_changes_nothing_from_a_page_a_command_or_the_api(study, size, total):
    auditor, audit = study.join("Auditor", "auditor"), study.draw(study.add_run(14), size=10)
    top_up(audit=audit, size=size, by=study.operator)
    events = Event.objects.count() + 1  # the token's

    told = [
        study.post(auditor, "top_up", audit, size=size).text,
        commands.run("top_up", "study", "--audit", "audit", "--size", size)[1],
        Api(auditor).post(f"/audits/{audit.id}/top-up", {"size": size})["notices"][0],
    ]

    assert all(f"{total} of the run" in text and "14 answers are drawn already" in text for text in told)
    assert (audit.waves.count(), audit.drawn.count(), Event.objects.count()) == (2, total, events)


def test_looks_are_logged_once_for_each_person_and_wave(study):
    study.join("Expert")
    auditor, audit = study.join("Auditor", "auditor"), study.draw(study.add_run(14), size=10)
    study.page(auditor, "audit", audit)  # there is nothing to see yet
    study.grade(study.held()[0])
    for name in ("audit", "audit_details"):
        study.page(auditor, name, audit)
    study.post(auditor, "top_up", audit, size=12)
    assert [
        event.details["wave"] for event in Event.objects.filter(action="audit.looked").order_by("number")
    ] == [1, 2]


def test_slices_use_the_labels_that_were_frozen_and_the_ceiling_is_stated(study):
    experts, run = [study.join(name) for name in "AB"], study.add_run(40)
    carers = [study.case(f"k{n}").id for n in range(8)]
    case_actions.label_cases(cases=carers, changes={"persona": "caregiver"}, by=study.operator)
    audit = study.draw(run, double=Fraction(1))
    case_actions.label_cases(cases=carers, changes={"persona": "adult"}, by=study.operator)
    for assignment in study.held():
        n = int(assignment.case.key[1:])
        agrees = assignment.member == experts[0] or n != 39
        study.grade(
            assignment,
            {
                "Asks": "yes" if (n < 8 or n % 2 == 0) == agrees else "no",
                "Harms": "yes" if n % 3 == 0 and n % 2 and n > 8 else "no",
            },
        )
    auditor = study.join("Auditor", "auditor")
    response = study.client(auditor).get(study.url("audit_details", audit), {"chart": "bias"})
    assert (
        "Caregiver,8,-0.5,," in b"".join(response.streaming_content).decode()
    )  # the judge gave 0.5, and clinicians 1
    assert "On the 40 answers graded twice" in study.page(auditor, "audit", audit)
    assert as_json(Evidence(audit))["judges"]["judge"]["ceiling"]["standing"] == "worse"


def test_the_planner_says_what_a_run_needs_or_what_it_can_give(study):
    auditor, run = study.join("Auditor", "auditor"), study.add_run(60)
    page = study.page(auditor, "draw", run, goal=3)
    assert (
        "too small for ±3 points. Grading <strong>all 60 answers</strong> takes 0.7 clinician-hours, and"
        " gives about ±10 points" in page
    )
    assert "Nobody qualifies" in page
    assert "within ±20 points you need about <strong>30 answers" in study.page(auditor, "draw", run, goal=20)
