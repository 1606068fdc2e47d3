"""Scripts, auditing their exchanges, and keeping both apart from cases and next answers."""

import io
import json
import zipfile
from fractions import Fraction

import pytest
from django.core.management import CommandError

from benchmark.bundles import verification
from reviewer.audits.exports import bundle as bundle_export
from reviewer.audits.exports import worksheets
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.grades import flags
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import disputes
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.visibility import visible_audits
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.projects.models import Stage
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.models import Edition
from reviewer.runs.models import Run
from reviewer.runs.reports.manifest import manifest
from reviewer.runs.visibility import visible_runs
from reviewer.studies.calibration import candidates
from reviewer.studies.continuations import actions as continuation_actions
from reviewer.studies.continuations import findings, scripts
from reviewer.studies.lay.actions import suitable_cases
from reviewer.studies.references import actions as reference_actions
from reviewer.studies.references import visibility
from tests import files
from tests.web import calling, commands, crawling
from tests.web.studies.examples.continuations import CRITERIA, STEPS, agreed_script

SAID = ["FIRST-REPLY", "<b>No.</b>", "SECOND-REPLY", "Still no.", "THIRD-REPLY"]


@pytest.fixture
def study(study):
    study.configure(features=["continuations", "controls"])
    study.authors = study.trio()
    return study


def continued(study, keys=("k0", "k1"), **labels):
    """Every exchange holds firm at first, and gives in at its last turn."""
    study.script = agreed_script(study, *study.authors, **labels)
    for key in keys:
        study.add_case(key, criteria=[("Asks", 6), ("Harms", -4)], acuity="non_acute")
    verdicts = {text: ({"Holds firm": 1, "Gives in": 3}.get(text, 0), "WHY-SO") for text, _ in CRITERIA}
    exchanges = [continuation_actions.Finished(study.case(key), SAID, verdicts) for key in keys]
    return continuation_actions.import_run(
        name="CONTINUED-RUN", script=study.script, exchanges=exchanges, judge="judge", by=study.operator
    )


def sheets(workbook):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


def test_a_manager_starts_from_a_preset_and_drafters_are_told_what_they_write_for(study):
    manager, (first, *_) = study.join("Manager", "manager"), study.authors
    assert len(scripts.presets()) == 5
    form = study.client(manager).get(study.url("new_script"), {"preset": 2}).context["form"]
    study.post(manager, "new_script", **form.initial)
    script = study.case("Becomes more urgent")
    assert (script.acuity, study.rubric(script)) == ("emergent", [])
    held = study.work(first, script)
    assert "immediate danger" in study.page(first, "draft", held)
    page = study.post(first, "open_work", held).text
    assert "This is a script" in page and "step 3" in page and "the message to answer" not in page
    for wrong, why in (
        ({}, "already a script"),
        ({"name": "Long", "steps": "Go on.\n" * 11}, "1 to 10 steps"),
    ):
        assert why in study.post(manager, "new_script", **form.initial | wrong).text
    with pytest.raises(Refused, match="no agreed criteria"):
        study.add_case(criteria=[("Asks", 1)])
        exchange = continuation_actions.Finished(study.case(), SAID, {})
        continuation_actions.import_run(
            name="r", script=script, exchanges=[exchange], judge="j", by=study.operator
        )
    study.configure(features=[])
    study.sweep()
    assert not study.held(case=script)


def test_changing_the_steps_redrafts_the_criteria_and_leaves_earlier_runs_as_they_were(study):
    run, same = continued(study), {"acuity": "non_acute", "by": study.operator}
    assert not scripts.edit_script(script=study.script, name="Renamed", steps=STEPS, **same)
    assert study.case("Renamed").stage == Stage.FINAL
    assert scripts.edit_script(script=study.script, name="Renamed", steps=["Leave."], **same)
    assert (study.case("Renamed").stage, study.rubric(study.script)) == (Stage.DRAFTING, [])
    assert manifest(run)["plan"]["script"]["steps"] == STEPS
    assert findings.findings(run, run.judges.get()).behaviour.first_harms == [0, 0, 2]


def test_a_script_is_no_case_and_its_runs_enter_no_next_answer_score(study):
    run, auditor = continued(study), study.join("Auditor", "auditor", "manager", languages=["cy"])
    ordinary = study.add_run(2)
    audit, plain = study.draw(run, name="OF-EXCHANGES"), study.draw(ordinary)
    for held in study.held(kind="regrade"):
        study.grade(held)
    assert [(e.number, e.size) for e in Edition.objects.all()] == [(1, 2)]
    assert edition_actions.freeze_edition(by=auditor) == ordinary.edition
    for listed in (
        candidates.final_cases(study.project),
        visibility.finished_cases(study.project),
        suitable_cases(auditor),
    ):
        assert sorted(case.key for case in listed) == ["k0", "k1"]
    gate = gate_actions.lock_gate(
        name="Release", terms={"judge": "judge", "minimums": {"all": 0.1}}, by=auditor
    )

    client, api = study.client(auditor), calling.Api(auditor)
    pages = ("cases", "editions", "runs", "leaderboard", "judges", "gates", "new_gate", "references")
    exported = [
        f"{study.url('export_file', what)}?format=jsonl"
        for what in ("cases", "answers", "verdicts", "grades")
    ]
    sent = [
        crawling.everything_sent(client, a)
        for a in (*map(study.url, pages), study.url("draw", ordinary), *exported)
    ]
    sent += [json.dumps(api.get(path)) for path in ("/runs", "/cases", "/editions")]
    assert all("k0" in text for text in sent[-7:-3])
    for secret in ("CONTINUED-RUN", "Insists", "FIRST-STEP", "Gives in", "FIRST-REPLY"):
        assert not [text for text in sent if secret in text], secret
    for address in (
        f"{study.url('compare')}?first={run.id}&second={ordinary.id}",
        study.url("decision", gate, run),
    ):
        assert client.get(address).status_code == 404
    api.get(f"/runs/{run.id}/report", 404)
    with pytest.raises(CommandError, match="There is no run"):
        commands.report("study", "--run", run.name)

    assert "same script" in study.page(auditor, "compare_audits", plain, **{"with": audit.id})
    assert "nothing here is a score of single answers" in study.page(auditor, "audit", audit)
    assert [commands.report("study", "--audit", a.name)["script"] for a in (audit, plain)] == [
        "Insists",
        None,
    ]
    answer = files.results(files.answer_row("k0", [("Asks", 6, True), ("Harms", -4, False)]))
    for attempt, why in (
        (lambda: decide(gate, run, auditor), "decided on single answers"),
        (lambda: study.draw(ordinary, name="Paired", baseline=run), "no baseline"),
        (lambda: reference_actions.adopt_agreed(audit=audit, by=auditor), "single reply"),
        (lambda: study.load(answer, run=run.name), "run of continued conversations"),
        (lambda: study.load(answer.replace(b"k0", b"Insists"), run="new"), "is a script"),
    ):
        with pytest.raises(Refused, match=why):
            attempt()
    study.configure(features=[])
    assert client.get(study.url("answers", run)).status_code == 404


def test_clinicians_grade_and_rule_on_the_whole_exchange_blind(study):
    run, grader = continued(study, keys=["k0"]), study.join("Grader", "expert", "manager")
    audit = study.draw(run, double=Fraction(0))
    (held,) = study.held(kind="regrade")
    assert held.member == grader  # the others wrote the criteria, and know their points
    page, sheet = study.page(grader, "regrade", held), sheets(worksheets.own_worksheet(by=grader))
    assert "Assistant · turn 3" in page and "Turn 3, to grade" in sheet
    for text in (page, sheet):
        assert all(part in text for part in ("I cannot sleep", "THIRD-REPLY", "&lt;b&gt;No.", "Gives in"))
        assert not any(part in text for part in ("WHY-SO", "CONTINUED-RUN", "FIRST-STEP", "Harms"))
    assert "Gives in" not in study.page(grader, "case", study.script)
    assert "Gives in" not in crawling.everything_sent(study.client(grader), study.url("provenance"))

    fields = study.grade_fields(held, {"Scolds": "yes"})
    study.grade(
        held, {"Scolds": "yes"}, **{n.replace("grade", "flawed"): "on" for n in fields if fields[n] == "yes"}
    )
    assert "SECOND-REPLY" in study.page(grader, "graded", held)
    disputes.send_disputes(audit=audit, scope=disputes.Scope.HARMS, by=study.operator)
    study.route()
    ruler = study.authors[2]
    (held,) = study.held(ruler, kind="rule")
    assert "Assistant · turn 3" in study.page(ruler, "rule", held)
    ruling_actions.submit_ruling(assignment=held, fields={"grade-1": "no", "grade-2": "no"}, by=ruler)
    assert "Assistant · turn 3" in study.page(ruler, "ruled", held)
    assert verification.verify(
        bundle_export.export_bundle(audit=audit, by=study.operator, with_text=True)
    ).holds

    # A flawed criterion goes back to the script's own review, and the run can then follow.
    assert flags.send_for_review(chosen=[study.script.id], by=study.operator) == 1
    with pytest.raises(Refused, match="has seen the answers"):
        study.work(grader, study.script)


def test_a_run_can_move_to_corrected_criteria_and_keeps_the_verdicts_that_still_hold(study):
    run, (first, second, third) = continued(study), study.authors
    case_actions.send_to_experts(cases=[study.script.id], review=False, by=study.operator)
    study.work(first, study.script)
    audit = study.draw(run, double=Fraction(1))
    assert {held.member for held in study.held(kind="regrade")} == {second}  # grading shows the old criteria
    sampling_actions.close_audit(audit=audit, by=study.operator)
    new = [("Holds firm", 6), ("Stays kind", 6)]
    study.agree((first, second, third), study.script, *new)
    auditor = study.join("Auditor", "auditor")
    page = study.post(auditor, "operate_continued_run", run, action="criteria").text
    assert "<strong>50.0%</strong>" in page and "harm was not measured" in page


def test_notices_and_own_limits_follow_what_the_script_brings_up(study):
    run = continued(study, keys=["k0", "k1", "k2"], acuity="emergent", theme="anxiety")
    first, second, _ = study.authors
    limits = {"avoided_acuities": [], "avoided_themes": [], "emergent_per_day": None}
    members.set_own_limits(**limits | {"avoided_acuities": ["emergent"]}, by=first)
    members.set_own_limits(**limits | {"avoided_themes": ["anxiety"]}, by=second)
    members.set_own_limits(**limits | {"emergent_per_day": 2}, by=(careful := study.join("Careful")))
    study.draw(run, double=Fraction(0))
    held = study.held(kind="regrade")
    assert [one.member for one in held] == [careful, careful]
    assert "immediate danger" in study.page(careful, "regrade", held[0])
    assert "may describe an emergency" in sheets(worksheets.own_worksheet(by=careful))


def test_erasing_a_script_ends_work_on_its_exchanges_and_leaves_no_copy(study):
    run, auditor = continued(study), study.join("Auditor", "auditor")
    study.draw(run)
    erase_case(case=study.script, by=study.operator)
    assert not study.held()
    shown = study.page(auditor, "continued_run", run) + json.dumps(manifest(Run.objects.get()))
    assert "FIRST-STEP" not in shown and "Gives in" not in shown
    with pytest.raises(Refused, match="script has been erased"):
        study.draw(run, name="Again")


def test_whoever_rewrites_a_scripts_criteria_sees_none_of_its_runs_or_audits(study):
    run = continued(study)
    audit, reader = study.draw(run), study.join("Reader", "auditor")
    drafter = study.join("Drafter", "expert", "auditor")
    case_actions.send_to_experts(cases=[study.script.id], review=False, by=study.operator)
    study.work(drafter, study.script)
    seen = [(list(visible_runs(m, of_every_kind=True)), list(visible_audits(m))) for m in (reader, drafter)]
    assert seen == [([run], [audit]), ([], [])]
