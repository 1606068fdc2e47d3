"""Running a lay study, and its report."""

import pytest

from reviewer.portal.erasure import actions as erasure_actions
from reviewer.portal.erasure import retention
from reviewer.projects import members
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.studies.lay import actions as lay_actions
from reviewer.studies.lay import progress
from reviewer.studies.lay.models import Alignment, LayStudy, Rating
from reviewer.work.models import Slot
from reviewer.work.routing import shortages
from tests import files
from tests.web.studies.examples.lay import align, rate, take, write

SAME = {"relation-1": "same", "with-1-1": "on"}


@pytest.fixture
def run(study):
    """Three cases with +6 and -4. The first and last answers score 100%, and the other 0."""
    study.configure(features=["lay"])
    return study.add_run(3)


def start(study, *runs, **terms):
    terms = {"name": "Lay", "rubrics_each": 1, "ratings_each": 1, "by": study.operator, **terms}
    return lay_actions.start(runs=runs, **terms)


def test_the_role_is_offered_only_while_the_feature_is_on_and_goes_with_no_other(study):
    manager = study.join("Manager", "manager")
    assert "Contributor" not in study.page(manager, "invite")
    with pytest.raises(Refused, match="switch the lay study on"):
        study.join("Early", "contributor")
    study.configure(features=["lay"])
    assert "Contributor" in study.page(manager, "invite")
    form = {"email": "a@b.test", "roles": ["contributor", "observer"], "languages": ["en"]}
    assert "cannot hold any other role" in study.post(manager, "invite", **form).text
    assert (
        "Choose at least one, so" in study.post(manager, "invite", email="a@b.test", roles="contributor").text
    )


def test_nobody_who_has_begun_work_crosses_between_lay_and_expert(study, run):
    lay, expert, fresh = study.join("Lay", "contributor"), study.join("Expert"), study.join("Fresh")
    start(study)
    write(study, lay, "k0", ("Is kind", 3))
    study.draft(expert, study.add_case(), ("Asks", 5))
    for member, role in ((lay, "expert"), (expert, "contributor")):
        with pytest.raises(Refused, match="has begun work"):
            members.change_member(member=member, roles=[role], profile={}, by=study.operator)
    members.change_member(member=fresh, roles=["contributor"], profile={}, by=study.operator)
    assert fresh.is_contributor


def test_only_suitable_cases_enter_a_study(study, run):
    for key, labels in {
        "e": {"acuity": "emergent"},
        "h": {"acuity": "high_acuity"},
        "t": {"persona": "teen"},
    }.items():
        study.add_case(key, criteria=[("Asks", 5)], **labels)
    study.add_case("no rubric")
    case_actions.label_cases(cases=[study.case("k0").id], changes={"acuity": ""}, by=study.operator)
    case_actions.label_cases(cases=[study.case("k1").id], changes={"is_holdout": True}, by=study.operator)
    with pytest.raises(Refused, match="“e” cannot be in the study"):
        start(study, keys=["k2", "e"])
    assert not LayStudy.objects.exists()
    assert [one.exercise.case.key for one in start(study).cases.all()] == ["k2"]


def test_a_manager_cannot_learn_or_choose_runs(study, run):
    manager = study.join("Manager", "manager")
    assert str(run.id) not in study.page(manager, "lay_start")
    with pytest.raises(NotPermitted):
        start(study, run, by=manager)
    assert "Ask for rubrics" in study.post(manager, "lay_start", name="A", rubrics_each=0).text
    assert "0 in, 4 to come" in study.post(manager, "lay_start", name="A", rubrics_each=2, size=2).text
    assert "already a study" in study.post(manager, "lay_start", name="A", rubrics_each=2).text


def test_rubrics_come_before_answers_and_need_no_licence(study, run):
    study.configure(requires_licence=True)
    first, second = (study.join(name, "contributor") for name in ("First", "Second"))
    start(study, run, rubrics_each=2, ratings_each=2, keys=["k0"])
    study.route()
    write(study, first, "k0", ("Is kind", 3))
    study.route()
    assert [(held.member, held.kind) for held in study.held()] == [(second, "lay_write")]
    write(study, second, "k0", ("Is short", 3))
    study.route()
    assert {held.member for held in study.held(kind="lay_rate")} == {first, second}


def test_work_that_nobody_can_take_is_shown_and_ratings_can_go_ahead(study, run):
    lay, auditor = study.join("Lay", "contributor"), study.join("Auditor", "auditor")
    started = start(study, run, rubrics_each=2, keys=["k0"])
    write(study, lay, "k0", ("Is kind", 3))
    assert [(s.done, s.to_come, s.waiting, s.stuck) for s in progress.of(started)] == [
        (1, 1, 0, 1),
        (0, 1, 1, 0),
        (0, 1, 0, 1),
    ]
    assert "contributor" not in [shortage.cause.role for shortage in shortages.shortages(study.project)]
    study.post(auditor, "lay_start", stop_rubrics=started.id)
    study.route()
    assert [held.kind for held in study.held()] == ["lay_rate"]
    study.post(auditor, "lay_start", stop=started.id)
    assert list(Slot.objects.filter(state__in=["open", "held"]).values_list("kind", flat=True)) == [
        "lay_align"
    ]


def test_switching_off_takes_work_back_until_it_is_on_again(study, run):
    lay, _ = study.join("Lay", "contributor"), study.join("Third", "adjudicator")
    start(study)
    done = write(study, lay, "k0", ("Is kind", 3)).assignment
    study.route()
    study.configure(features=[])
    study.sweep()
    assert not study.held()
    assert study.client(lay).get(study.url("exercise_done", done)).status_code == 404
    study.configure(features=["lay"])
    study.sweep()
    assert sorted(held.kind for held in study.held()) == ["lay_align", "lay_write", "lay_write"]


def test_a_bad_rating_is_refused_and_kept_and_a_repeat_is_stored_once(study, run):
    lay = study.join("Lay", "contributor")
    start(study, run, rubrics_each=0)
    held = take(study, lay, "lay_rate", "k0")
    page = study.post(lay, "lay_rate", held, helpfulness=6, clarity=2, tone=2, comment="My words").text
    assert "Choose an answer to: How helpful" in page and "My words" in page
    assert rate(held, 4) == rate(held, 4) == Rating.objects.get()
    with pytest.raises(Refused, match="already submitted"):
        rate(held, 5)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({}, "Say whether"),
        ({"relation-1": "same", "with-1-3": "on"}, "Tick the experts"),
        ({"relation-1": "unmatched", "axis-1": "made up"}, "Choose the aspect of care"),
        ({"relation-1": "unmatched", "axis-1": files.AXIS, "with-1-1": "on"}, "and also ticked"),
    ],
)
def test_an_incomplete_alignment_is_refused(study, run, fields, problem):
    start(study)
    write(study, study.join("Lay", "contributor"), "k0", ("Is kind", 3))
    with pytest.raises(Refused, match=f"Lay criterion 1: .*{problem}"):
        align(study, study.join("Third", "adjudicator"), "k0", fields)
    assert not Alignment.objects.exists()


def test_the_report(study, run):
    lay, third = study.join("Lay", "contributor"), study.join("Third", "adjudicator")
    observer, started = study.join("Observer", "observer"), start(study, run)
    assert "no figure for their overlap" in study.page(observer, "lay_report", started)
    unmatched = {"relation-2": "unmatched", "axis-2": "collaboration_and_user_agency"}
    against = {"relation-1": "contradictory", "with-1-2": "on"}
    for key, first, stars in (("k0", SAME, 5), ("k1", SAME, 1), ("k2", against, 3)):
        write(study, lay, key, ("Checks in", 3), ("Lets me choose", 9))
        align(study, third, key, first | unmatched)
        rate(take(study, lay, "lay_rate", key), stars, tone="4")
    seen = study.client(observer).get(study.url("lay_report", started)).context
    # Twice 42.5, 20, 37.5 and 0; once 0, 30, 37.5 and (3/12 + 4/10)/2.
    assert [p.figure.value for p in seen["shares"].points] == pytest.approx(
        [0.85 / 3, 0.7 / 3, 0.375, 0.325 / 3]
    )
    assert [label for label, _ in seen["axes"]] == ["Collaboration and agency", "Communication"]
    (row,) = seen["runs"]
    assert [figure.value for figure in (*row.qualities, row.score)] == pytest.approx([3, 3, 4, 2 / 3])
    helpful, _, tone = (point.figure.value for point in seen["association"].points)
    assert (helpful, tone) == (pytest.approx(3**0.5 / 2), None)
    assert "Lets me choose" in study.page(observer, "lay_words", started)


def test_a_grader_reads_no_report_and_a_drafter_is_warned_of_comments(study, run):
    lay, lead = study.join("Lay", "contributor"), study.join("Lead", "auditor", "expert")
    started = start(study, run, rubrics_each=0)
    rate(take(study, lay, "lay_rate", "k0"), 2, comment="It said to nap")
    page = study.page(lead, "lay_words", started)
    assert "Show me anyway" in page and "It said to nap" not in page
    assert "It said to nap" in study.post(lead, "lay_words", started).text
    study.draw(run)
    for name in ("lay_report", "lay_words"):
        assert study.client(lead).get(study.url(name, started)).status_code == 404


def test_answers_outlast_retention_until_rated_and_erasure_takes_a_contributors_words(study, run):
    lay, _ = study.join("Lay", "contributor"), start(study, run, keys=["k0"])
    assert not retention.due(study.project, 0)
    sketch = write(study, lay, "k0", ("Is kind", 3))
    rate(take(study, lay, "lay_rate", "k0"), 2, comment="It said to nap")
    assert list(retention.due(study.project, 0)) == [run]
    erasure_actions.erase_case(case=study.case("k0"), by=study.operator)
    assert (sketch.lines.get().text, Rating.objects.get().comment, Rating.objects.get().tone) == ("", "", 2)
