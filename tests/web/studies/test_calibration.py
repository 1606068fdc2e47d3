from datetime import timedelta

import pytest
from django.utils import timezone

from reviewer.audits.models import Grading
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.errors import Refused
from reviewer.projects.models import Guidelines, Member
from reviewer.rubrics.cases import actions as case_actions
from reviewer.studies.calibration import meeting, rounds
from reviewer.studies.calibration.models import CalibrationRound, WeeklyCalibration
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.exercises.models import Reference
from reviewer.work import jobs
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Assignment, Job
from tests.study import sheet
from tests.web import crawling
from tests.web.studies.examples.calibration import CRITERIA, add_answers, mark

GENERAL = {"home", "history", "cases", "case", "events", "export_file", "progress", "studies"}
OWN = {"calibration", "meeting", "calibrate_grades", "calibrate_rubric", "exercise_done", "assignment"}


@pytest.fixture
def team(study):
    study.configure(features=["calibration"])
    return study.join("Boss", "manager"), *(study.join(name) for name in ("Zelda", "Yusuf", "Xenia"))


def start(study, task="grade", size=2, **more):
    return rounds.open_round(task=task, size=size, days=3, by=study.operator, **more)


def run_job(kind):
    Job.objects.filter(kind=kind).update(due_at=timezone.now())
    for job in Job.objects.filter(kind=kind):
        jobs.KINDS[kind].run(job)


def test_a_round_closes_when_all_are_in_and_its_meeting_records_what_was_agreed(study, team):
    boss, *experts = team
    add_answers(study, ["a", "b"], run="secret-model")
    opened = start(study, size=3)
    assert "only 2" in opened.notices[0]
    assert "no audit yet: 2" in opened.notices[1]
    round, divided = opened.round, opened.round.exercises[1]
    for expert in experts:
        run_job("calibration")
        assert study.client(boss).get(study.url("meeting", round)).status_code == 404
        for held in study.held(expert):
            mark(
                held, Asks="yes", Harms="yes" if expert == experts[0] and held.case == divided.case else "no"
            )
    run_job("calibration")
    page = study.page(boss, "meeting", round)
    assert page.index("Case 2") < page.index("Harms") < page.index("Asks") < page.index("Case 1")
    assert not any(secret in page for secret in ("Zelda", experts[0].pseudonym, "secret-model"))
    # 7 Yes and 5 No, with one unit of three split: 1 - 11 * 1 / 35.
    assert "0.69" in study.page(experts[0], "calibration")
    assert not Grading.objects.exists()

    ids = {c.text: str(c.id) for c in exercise_actions.criteria_for(divided, boss)}
    sent = {
        "exercise": divided.id,
        "case2-note": "Only what is said.",
        "case2-as_reference": "on",
        f"case2-grade-{ids['Asks']}": "yes",
    }
    refused = study.post(boss, "meeting", round, **sent).text
    assert "agree on Yes or No for every criterion" in refused
    assert "Only what is said." in refused
    assert study.post(experts[0], "meeting", round, **sent).status_code == 404
    study.post(boss, "meeting", round, **sent, **{f"case2-grade-{ids['Harms']}": "no"})
    assert Reference.objects.get().values == {ids["Asks"]: "yes", ids["Harms"]: "no"}
    study.post(boss, "meeting", round, note="Be literal.", guidelines="New text.", based_on=1)
    assert round.minutes.get().guidelines == Guidelines.objects.get(number=2, text="New text.")
    assert study.url("guidelines_version", 2) in study.page(experts[1], "meeting", round)
    with pytest.raises(Refused, match="have changed"):
        meeting.minute(round=round, note="Again.", guidelines="Stale text.", based_on=1, by=boss)
    erase_case(case=round.exercises[0].case, by=boss)
    assert round.minutes.get().note == ""


def test_limits_and_qualifications_hold_and_the_round_waits_for_a_daily_limit(study, team):
    _, avoider, limited, free = team
    other, foreign = study.join("Other"), study.join("Foreign", languages=["cy"])
    Member.objects.filter(id=avoider.id).update(avoided_acuities=["emergent"])
    Member.objects.filter(id=limited.id).update(emergent_per_day=1)
    busy = study.work(limited, study.add_case("busy", acuity="emergent"))
    add_answers(study, ["a", "b"], acuity="emergent")
    round = start(study).round
    asked = study.held(kind="calibrate_grades")
    assert sorted(held.member.name for held in asked) == sorted([free.name, other.name])
    for held in asked:
        mark(held)
    rounds.tend(round)
    assert round.closed_at is None
    study.draft(limited, busy.case, ("Asks", 5))
    Assignment.objects.filter(id=busy.id).update(ended_at=timezone.now() - timedelta(days=2))
    rounds.tend(round)
    mark(*study.held(limited))
    rounds.tend(round)
    assert "I cannot sleep" in study.page(limited, "meeting", round)
    assert not any("I cannot sleep" in study.page(who, "meeting", round) for who in (avoider, foreign))


@pytest.mark.parametrize("review", [False, True])
@pytest.mark.parametrize("task", ["grade", "draft"])
def test_whoever_saw_a_case_here_gets_no_work_on_its_rubric_and_others_do(study, task, review):
    study.configure(features=["calibration"])
    seen = [study.join(name, "expert", "adjudicator") for name in "AB"]
    add_answers(study, ["a"])
    round = start(study, task).round
    for held, points in zip(study.held(), (5, -5), strict=True):
        if task == "grade":
            mark(held)
        else:
            exercise_actions.submit_sketch(
                assignment=held, content=sheet(("Suggests a nap", points), ("Listens", 2)), by=held.member
            )
    rounds.tend(round)
    seen.append(study.join("Chair", "manager", "expert", "adjudicator"))
    assert "Show me anyway" in study.page(seen[-1], "meeting", round)
    for member in seen:
        page = study.post(member, "meeting", round).text
        assert ("A credit for some, a penalty for others" if task == "draft" else "Asks") in page
    fresh = [study.join(name) for name in "CD"]
    case_actions.send_to_experts(cases=[study.case("a").id], review=review, by=study.operator)
    study.route()
    assert {held.member for held in study.held()} == set(fresh)
    assert study.rubric(study.case("a")) == CRITERIA
    if not review:
        for member in fresh:
            study.draft(member, study.case("a"), ("Asks", 5))
        study.route()
        assert not study.held()
        judge = study.join("E", "adjudicator")
        study.route()
        assert [held.member for held in study.held()] == [judge]


def test_real_work_is_spared_and_the_cost_is_said(study, team):
    study.add_case("being drafted")
    with pytest.raises(Refused, match="No case can be spared"):
        start(study, "draft")
    audit = study.draw(study.add_run(14), size=10)
    with pytest.raises(Refused, match="belong to an open audit"):
        start(study)
    opened = start(study, at_a_cost=True)
    assert "open audit could still draw: 2" in opened.notices[0]
    assert not audit.selections.filter(answer__in=opened.round.exercises.values("answer")).exists()
    with pytest.raises(Refused, match="still open"):
        start(study)
    for held in study.held(kind="calibrate_grades"):
        mark(held)
    sampling_actions.top_up(audit=audit, size=14, by=study.operator)
    study.route()
    assert not study.held(kind="regrade", group__in=opened.round.exercises.values("answer"))


def test_weekly_rounds_use_new_cases_and_say_when_they_cannot_open(study, team):
    add_answers(study, ["a", "b"])
    start(study, size=1, weekly=True)
    run_job("calibration_weekly")
    for expected in (2, 2):
        CalibrationRound.objects.update(closes_at=timezone.now())
        run_job("calibration")
        assert not study.held()
        WeeklyCalibration.objects.update(next_at=timezone.now() - timedelta(days=15))
        run_job("calibration_weekly")
        assert CalibrationRound.objects.count() == expected
        assert WeeklyCalibration.objects.get().next_at > timezone.now() + timedelta(days=5)
    assert len({round.exercises.get().case for round in CalibrationRound.objects.all()}) == 2
    assert "did not open" in study.page(team[0], "calibration")
    assert not Member.objects.filter(absent=True).exists()
    study.post(team[0], "calibration", stop="")
    assert not WeeklyCalibration.objects.exists()


@pytest.mark.parametrize("task", ["grade", "draft"])
@pytest.mark.once
@pytest.mark.thorough
def test_nobody_elses_work_is_sent_before_the_meeting_or_to_those_outside_it(study, team, task):
    boss, author, colleague, absent = team
    add_answers(study, ["a"], run="MODEL-MARK")
    reader = study.join("Reader", "auditor", "observer", "adjudicator")
    round = start(study, task).round
    (held,) = study.held(author)

    def do(held, text):
        if task == "grade":
            return mark(held, comment=text)
        return exercise_actions.submit_sketch(assignment=held, content=sheet((text, 5)), by=held.member)

    def sent(member):
        client, routes = study.client(member), crawling.addresses(study.project)
        wanted = (a for name, a in routes if name in GENERAL | OWN and "xlsx" not in a)
        return "".join(crawling.everything_sent(client, address) for address in wanted)

    do(held, "WORK-MARK")
    assert "WORK-MARK" not in sent(boss)
    assert "WORK-MARK" not in sent(colleague)
    do(*study.held(colleague), "Another thing")
    rounds.close_round(round=round, by=boss)
    seen = sent(colleague)
    assert "WORK-MARK" in seen
    assert "MODEL-MARK" not in seen
    assert author.name not in seen
    assert "WORK-MARK" not in sent(reader) + sent(absent)


def test_cannot_tell_and_declined_work_do_not_pass_for_agreement(study, team):
    boss, first, second, decliner = team
    add_answers(study, ["a", "b", "c"])
    round = start(study, size=3).round
    for expert in (first, second):
        for held in study.held(expert):
            mark(
                held,
                **({"Asks": "yes"} if held.case.key == "a" else dict.fromkeys(("Asks", "Harms"), "unsure")),
            )
    for held in study.held(decliner):
        clinician_actions.decline(assignment=held, reason="expertise", by=decliner)
    rounds.close_round(round=round, by=boss)
    for page in (study.page(boss, "meeting", round), study.page(boss, "calibration")):
        # Four of six pairs differ, and 64 of the 66 pairs among all 12 grades: 1 - (4 / 6) / (64 / 66).
        assert "0.31" in page and "1.00" not in page
        assert "“Cannot tell”: 8 of their 12 grades. Pieces of work done: 6 of the 9 asked for." in page
