"""The list of gates, which must stay short and must decide nothing by itself."""

import re
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import DecisionRecord, Look
from reviewer.projects.errors import Refused
from reviewer.projects.models import Event


def lock(study, name="g", **terms):
    return gate_actions.lock_gate(name=name, terms=terms, by=study.operator)


def decisions_in(page):
    return re.findall(r'<bdi>(\w+)</bdi></a>\s*<span class="tag \w+">([^<]+)', page)


def test_each_run_has_its_last_decision_with_the_newest_three_in_view(study):
    auditor, gate = study.join("Auditor", "auditor"), lock(study, checks=["Hand-off works"])
    runs = [study.add_run(2, name=f"v{n}") for n in range(6)]
    for run in runs[:5]:
        decide(gate, run, auditor)
    gate_actions.sign_off(
        gate=gate, run=runs[3], position=1, holds=False, evidence="It rang out.", by=auditor
    )
    decide(gate, runs[3], auditor)

    page = study.page(auditor, "gates")
    in_view, _, folded = page.partition("2 earlier runs")
    unsure = "Not enough evidence"
    assert decisions_in(in_view) == [("v4", unsure), ("v3", "Fail"), ("v2", unsure)]
    assert decisions_in(folded) == [("v1", unsure), ("v0", unsure)]
    assert re.findall(r"<option [^>]+>(\w+)", page) == ["v5", "v4", "v3", "v2", "v1", "v0"]


def test_only_applying_a_gate_records_a_decision_and_a_look(study):
    study.join("Expert")
    auditor, run, gate = study.join("Auditor", "auditor"), study.add_run(40), lock(study, minimums={"all": 0})
    study.draw(run)
    for assignment in study.held(kind="regrade"):
        study.grade(assignment, {"Asks": "yes"})
    events = Event.objects.count()

    study.page(auditor, "gates")
    assert (Event.objects.count(), Look.objects.count(), DecisionRecord.objects.count()) == (events, 0, 0)
    assert "passes the gate" in study.page(auditor, "gates", gate=gate.id, run=run.id)
    assert (Look.objects.count(), DecisionRecord.objects.count()) == (1, 1)


def test_a_choice_that_names_no_gate_or_run_is_not_found(study):
    client, run, gate = study.client(study.join("Auditor", "auditor")), study.add_run(2), lock(study)
    for query in ({"gate": gate.id}, {"gate": "x", "run": run.id}, {"gate": gate.id, "run": uuid4()}):
        assert client.get(study.url("gates"), query, follow=True).status_code == 404


def test_a_retired_gate_is_folded_away_with_its_decisions_and_cannot_be_applied(study):
    auditor, run, gate = study.join("Auditor", "auditor"), study.add_run(2), lock(study, checks=["Hand-off"])
    decide(gate, run, auditor)
    gate_actions.retire_gate(gate=gate, by=auditor)
    in_view, _, folded = study.page(auditor, "gates").partition("Retired gates: 1")
    assert "No gate is in use." in in_view
    assert decisions_in(folded) == [("run", "Not enough evidence")] and "Apply the gate" not in folded


def test_the_page_takes_the_same_queries_for_any_number_of_runs(study):
    auditor, gate, counts = study.join("Auditor", "auditor"), lock(study), []
    client = study.client(auditor)
    for names in ("a", "bcd"):
        for name in names:
            decide(gate, study.add_run(2, name=name), auditor)
        with CaptureQueriesContext(connection) as captured:
            client.get(study.url("gates"))
        counts.append(len(captured))
    assert counts[0] == counts[1]


def test_a_policy_may_use_the_words_on_screen_and_is_stored_in_the_usual_ones(study):
    gate = lock(study, minimums={"urgency=Emergency": 0.4, "acuity=everyday": 0.3})
    assert gate.terms["minimums"] == {"acuity=emergent": 0.4, "acuity=non_acute": 0.3}
    with pytest.raises(Refused, match="one group of cases has two minimums"):
        lock(study, "twice", minimums={"urgency=emergency": 0.4, "acuity=emergent": 0.5})
