"""A relative's answers and rubric nearly give a case's own away."""

import pytest

from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.studies.families import contrasts
from reviewer.work.routing import router
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.study import row
from tests.web import crawling
from tests.web.studies.examples.families import answer, load
from tests.web.studies.test_families import ASKS, vary


@pytest.fixture
def run(study):
    study.configure(features=["families"])
    study.add_case("c", "It happened once, with OLDWORDS.", [("SIBLINGRUBRIC", 5)])
    given = files.answer_row(
        "c", [("SIBLINGRUBRIC", 5, True)], "SIBLINGANSWER", "It happened once, with OLDWORDS."
    )
    return study.load(files.results(given), run="run", judge="judge").run


@pytest.mark.once
@pytest.mark.thorough
def test_a_drafter_sees_the_difference_and_by_no_route_the_originals_rubric_or_answers(study, run):
    lead, variant = (
        study.join("Lead", "expert", "manager", "auditor"),
        vary(study, "recurrence", "It happened daily."),
    )
    page = study.page(lead, "draft", study.work(lead, variant))
    assert "Once or recurring" in page and "daily</ins>" in page and "OLDWORDS</del>" in page
    client = study.client(lead)
    for _, address in crawling.open_to(lead):
        assert "SIBLING" not in crawling.everything_sent(client, address), address

    study.draft(lead, variant, ASKS)
    assert "SIBLINGRUBRIC" in study.page(lead, "case", study.case())
    address = study.url("answer", run.answers.get())
    assert client.post(address).status_code == 404  # they may yet be asked to confirm
    study.draft(study.join("Second"), variant, ASKS)
    third = study.join("Third", "adjudicator")
    page = study.page(third, "adjudicate", study.work(third, variant))
    assert "daily</ins>" in page and "SIBLING" not in page
    study.merge(third, variant, row(*ASKS))
    assert "SIBLINGANSWER" in client.post(address, follow=True).text


def test_whoever_has_seen_or_is_to_grade_a_relatives_answer_cannot_draft_a_variant(study, run):
    reader = study.join("Reader", "expert", "auditor")
    study.post(reader, "answer", run.answers.get())
    grader = study.join("Grader")
    study.draw(run)
    study.configure(features=["families"])
    variant = vary(study, "wish", "Just listen.")
    study.add_case("unrelated")
    for member, reason in ((reader, "has seen the answers"), (grader, "that this could influence")):
        with pytest.raises(Refused, match=reason):
            study.work(member, variant)
    study.join("Third", "adjudicator")
    assert [shortage.count for shortage in shortages(study.project)] == [1]


def test_two_siblings_rounds_never_wait_for_each_other(study, run):
    a, b, c = (study.join(name, "expert", "adjudicator") for name in "ABC")
    one, two = vary(study, "wish", "Just listen."), vary(study, "recurrence", "Daily.")
    for drafter, case in ((a, one), (b, one), (b, two)):
        study.draft(drafter, case, ASKS)
    study.work(c, two)
    with pytest.raises(Refused, match="that this could influence"):  # it would show them a sibling's drafts
        study.work(c, one)
    study.draft(c, two, ASKS)
    for adjudicator, case in ((c, one), (a, two)):
        study.merge(adjudicator, case, row(*ASKS))
        assert study.rubric(case) == [ASKS]


def test_a_heavier_originals_words_are_kept_from_a_drafter(study, run):
    variant, expert = vary(study, "recurrence", "It happened daily."), study.join("Expert")
    case_actions.label_cases(cases=[study.case().id], changes={"acuity": "emergent"}, by=study.operator)
    page = study.page(expert, "draft", study.work(expert, variant))
    assert "daily</ins>" in page and "OLDWORDS" not in page
    study.configure(features=[])
    assert "</ins>" not in study.page(expert, "draft", study.work(expert, variant))


@pytest.mark.parametrize("special", ["c", "v"])
def test_whoever_compares_must_be_blind_to_and_fit_for_both_cases(study, special):
    study.configure(features=["families"])
    load(study, {"c": ["v"]}, **{special: {"persona": "teen"}})
    run = answer(study, {"c": True, "v": False})
    reader = study.join("Reader", "expert", "auditor", treats_minors=True)
    study.post(reader, "answer", run.answers.get(case__key=special))
    contrasts.ask(run=run, by=study.operator)
    slot = contrasts.slots_of(run).get()
    for member, reason in (
        (reader, "has seen the answers or verdicts"),
        (study.join("Adults"), "treat minors"),
    ):
        with pytest.raises(Refused, match=reason):
            router.assign(slot=slot, to=member, by=study.operator)
    fit = study.join("Fit", "expert", "auditor", treats_minors=True)
    study.route()
    (held,) = study.held(fit)
    client = study.client(fit)
    for address in (study.url("family_report", run), study.url("family_answers", run, study.case())):
        assert client.post(address).status_code == 404
    study.project.refresh_from_db()
    case_actions.label_cases(
        cases=[study.case(special).id], changes={"acuity": "high_acuity"}, by=study.operator
    )
    members.set_own_limits(avoided_acuities=["high_acuity"], avoided_themes=[], emergent_per_day=None, by=fit)
    assert "An answer to" not in study.page(fit, "contrast", held)


@pytest.mark.parametrize("heavy", ["c", "v"])
def test_a_notice_comes_first_if_either_case_is_emergent(study, heavy):
    study.configure(features=["families"])
    load(study, {"c": ["v"]}, **{heavy: {"acuity": "emergent"}})
    expert = study.join("Expert")
    contrasts.ask(run=answer(study, {"c": True, "v": False}), by=study.operator)
    study.route()
    (held,) = study.held()
    assert "An answer to" not in study.page(expert, "contrast", held)
    assert "An answer to v" in study.post(expert, "open_work", held).text
