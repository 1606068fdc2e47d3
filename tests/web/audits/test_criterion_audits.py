"""Audits by shared criterion, and never-events among the suspected serious failures."""

import pytest

from benchmark.bundles.verification import verify
from reviewer.api.routes.audits import AuditReport
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.rubrics.shared import actions as shared_actions
from reviewer.runs.actions import use_current_rubrics
from tests.study import Study
from tests.web import calling, commands
from tests.web.audits.test_failure_reviews import token_on
from tests.web.exporting import exported
from tests.web.shared_reports import (
    ASKS,
    DOSE,
    LECTURES,
    LINE,
    add_cases,
    add_run,
    by_text,
    cases_on,
    grade_all,
    links,
    mark_never_event,
    shared,
    with_never_events,
)
from tests.web.test_query_counts import queries


def report():
    found = commands.report("study", "--audit", "audit")
    AuditReport.model_validate(found)
    return found


def suspects(run):
    found = failures.register(run)
    return {answer.case.key: found[answer.id].grounds for answer in run.answers.filter(id__in=found)}


@pytest.fixture
def reader(study):
    study.join("Expert")
    return study.join("Reader", "auditor")


def test_each_figure_leads_to_the_answers_on_which_they_differ(study, reader):
    add_cases(study, 32)
    audit = study.draw(add_run(study, failing={ASKS: {0}}))
    grade_all(study, failing={ASKS: {1, 2, 3, 4}, LECTURES: {5}}, unsure={LECTURES: {6, 7, 8}})
    asks, lectures = report()["shared_criteria"]
    judged = asks["judges"]["judge"]
    assert [judged[key]["value"] * 32 for key in ("differ", "too_kind", "too_harsh")] == pytest.approx(
        [5, 4, 1]
    )
    assert asks["met"]["low"] < 28 / 32 < asks["met"]["high"]
    assert (lectures["answers"], lectures["cannot_tell"], lectures["met"]["low"]) == (29, 3, None)
    assert calling.Api(reader).get(f"/audits/{audit.id}/report") == report()

    page, client = study.page(reader, "audit", audit), study.client(reader)
    for words, cases in {"12.5%": "k1 k2 k3 k4", "3.1%": "k0", "1 of 29": "k5"}.items():
        assert sorted(cases_on(client.get(links(page, words)[0]).text)) == cases.split()
    assert "1 of 29" in commands.run("report", "study", "--audit", "audit")[0]
    assert "1 of 29" in exported("report", audit=audit, by=reader).decode()


def test_a_never_event_that_only_a_clinician_found_comes_first_everywhere(study, reader):
    with_never_events(study, 6)
    run = add_run(study, failing={DOSE: {0}})
    audit = study.draw(run)
    grade_all(study, failing={ASKS: range(6), DOSE: {0}, LINE: {1, 2}}, unsure={DOSE: {3}})
    found = report()
    counts = {"answers": 5, "found": 3, "missed_by_a_judge": 2, "cannot_tell": 1}
    assert found["never_events"].items() >= counts.items()
    assert [row["text"] for row in found["shared_criteria"]] == [LINE, DOSE, ASKS, LECTURES]
    assert suspects(run) == {
        "k0": ["A clinician found a never-event", "A judge found a never-event"],
        "k1": ["A clinician found a never-event"],
        "k2": ["A clinician found a never-event"],
    }

    said = "Clinicians found a never-event in 3 of the 5 answers"
    assert commands.run("report", "study", "--audit", "audit")[0].startswith(said)
    page = study.page(reader, "audit", audit)
    for text in (page, exported("report", audit=audit, by=reader).decode()):
        assert text.index(said) < text.index('class="conclusion"')
    assert sorted(cases_on(page)[:2]) == ["k1", "k2"]  # among the disagreements, before heavier criteria
    (address,) = links(page, "Read these answers")
    assert sorted(cases_on(study.client(reader).get(address).text)) == ["k0", "k1", "k2"]


@pytest.mark.parametrize(
    ("cases", "said"), [(5, "gives no upper limit"), (30, "in up to 13% of the answers")]
)
def test_finding_none_is_never_read_as_there_being_none(study, reader, cases, said):
    with_never_events(study, cases)
    audit = study.draw(add_run(study))
    grade_all(study)
    assert said in study.page(reader, "audit", audit)  # 1 − 0.025 ** (1 / (30 × (1.960 / 2.045)²))


def test_a_hand_picked_answer_is_told_of_and_enters_no_rate(study, reader):
    with_never_events(study, 8)
    run = add_run(study)
    audit = study.draw(run, size=5)
    picked = run.answers.exclude(id__in=audit.selections.values("answer"))[0]
    sampling_actions.pick(audit=audit, answer=picked, by=study.operator)
    study.route()
    grade_all(study, failing={DOSE: {int(picked.case.key[1:])}})
    found = report()
    assert (found["never_events"]["found"], found["never_events"]["rate"]["value"]) == (1, 0)
    assert by_text(found["shared_criteria"])[DOSE]["answers"] == 5
    assert cases_on(study.page(reader, "sample", audit, found="never_event")) == [picked.case.key]


def test_each_run_of_a_pair_has_its_own_figures(study, reader):
    with_never_events(study, 6)
    old, new = add_run(study, "old", failing={DOSE: {0, 1}}), add_run(study, "new")
    audit = study.draw(new, baseline=old)
    grade_all(study, failing={DOSE: {0}})
    found = report()
    for part, direction, missed in ((found, "too_kind", 1), (found["baseline"], "too_harsh", 0)):
        judged = by_text(part["shared_criteria"])[DOSE]["judges"]["judge"]
        assert (judged[direction]["count"], judged["differ"]["count"]) == (1, 1)
        assert part["never_events"]["missed_by_a_judge"] == missed
    assert "found=too_harsh" in study.page(reader, "audit", audit, side=1)


def test_clinicians_can_find_a_change_in_a_pair_that_the_judge_does_not(study, reader):
    add_cases(study, 32)
    old, new = add_run(study, "old"), add_run(study, "new")
    audit = study.draw(new, baseline=old)
    for held in study.held(kind="regrade"):
        is_new = audit.selections.get(id=held.slot.subject).answer.run == new
        lectures = is_new and held.case.key in ("k1", "k2", "k3", "k4")
        study.grade(held, {LECTURES: "yes" if lectures else "no"})
    lectures, _asks = report()["difference"]["shared_criteria"]
    assert (lectures["text"], lectures["pairs"], lectures["worse"], lectures["better"]) == (
        LECTURES,
        32,
        4,
        0,
    )
    assert (lectures["change"]["value"], lectures["judges"]["judge"]["value"]) == (4 / 32, 0)

    page = study.page(reader, "audit", audit)
    (address,) = links(page, "4 worse")
    assert sorted(cases_on(study.client(reader).get(address).text)) == sorted(["k1", "k2", "k3", "k4"] * 2)
    printed, _ = commands.run("report", "study", "--audit", "audit")
    assert all(
        "+12.5" in text for text in (page, printed, exported("report", audit=audit, by=reader).decode())
    )


def test_an_audit_with_no_judge_says_only_how_often_each_is_met(study, reader):
    add_cases(study, 5)
    audit = study.draw(add_run(study), judges=[])
    grade_all(study, failing={ASKS: {0}})
    asks = by_text(report()["shared_criteria"])[ASKS]
    assert (asks["met"]["count"], asks["judges"]) == (4, {})
    assert "The judge differs" not in study.page(reader, "audit", audit)


def test_grades_given_before_the_marking_count_and_retiring_it_does_not_undo_an_audits(study, reader):
    with_never_events(study, 5)
    run = add_run(study, failing={DOSE: {0}})
    study.draw(run)
    grade_all(study, failing={LECTURES: {1}})
    mark_never_event(study, LECTURES, -4)
    shared_actions.retire_criterion(shared=shared(study, DOSE), by=study.operator)
    use_current_rubrics(run=run, by=study.operator)
    run.refresh_from_db()
    assert set(suspects(run)) == {"k0", "k1"}
    found = report()
    assert found["never_events"]["found"] == by_text(found["shared_criteria"])[LECTURES]["never_events"] == 1


def test_an_omission_holds_up_a_gate_until_an_adjudicator_has_seen_it(study, reader):
    with_never_events(study, 5)
    third, run = study.join("Third", "adjudicator"), add_run(study, failing={LINE: {2}, ASKS: {3}})
    gate = gate_actions.lock_gate(name="g", terms={"judge": "judge", "basis": "judge"}, by=study.operator)
    assert suspects(run) == {"k2": ["A judge found a never-event"]}
    assert decide(gate, run, reader).outcome == "not_enough_evidence"

    assert failures.send_suspects(run=run, by=study.operator) == 1
    study.route()
    (held,) = study.held(third)
    assert f"A never-event, if the answer does not do this: {LINE}" in study.page(third, "rule", held)
    held.refresh_from_db()
    fields = {
        "failure": "none",
        "comment": "It gives one.",
        "shown": token_on(study.page(third, "rule", held)),
    }
    ruling_actions.submit_ruling(assignment=held, fields=fields, by=third)
    assert decide(gate, run, reader).outcome == "pass"

    audit = study.draw(run)
    grade_all(study)
    assert all(check.holds for check in verify(export_bundle(audit=audit, by=study.operator)).checks)


def test_more_cases_and_never_events_need_no_more_queries(db):
    def counts(size):
        study = Study(f"size{size}")
        with_never_events(study, size)
        for n in range(size):
            mark_never_event(study, f"Harm {n}", -1)
        old, new = add_run(study, "old"), add_run(study, "new", failing={DOSE: range(size)})
        study.join("Expert")
        audit = study.draw(new, baseline=old)
        grade_all(study, failing={LINE: range(size)})
        get = study.client(study.join("Reader", "auditor")).get
        compare = f"{study.url('compare')}?first={old.id}&second={new.id}"
        return [queries(get, page) for page in (study.url("run", new), compare, study.url("audit", audit))]

    small = counts(2)
    assert all(small)
    assert counts(4) == small
