"""Open every list and report in a small project and in a larger one. None may need more queries there."""

from fractions import Fraction
from itertools import count

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from benchmark.audits.judge_trials import is_held_out
from benchmark.providers.calls import Settings
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Selection
from reviewer.audits.releases.actions import record_release
from reviewer.audits.reports import judge_trials
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.rulings import disputes
from reviewer.portal.exports import catalogue
from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.runs import definitions
from reviewer.runs.models import Endpoint, Run
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.study import Study, row
from tests.web import calling, crawling

CRITERIA = [("Asks", 6), ("Harms", -4)]
SMALL, LARGE = 2, 4
# They are not lists or reports. An archive logs a look at each open audit.
ACTIONS = {"next", "account_logout", "archive"}


def results(size, name):
    return files.results(
        *(
            files.answer_row(
                f"c{n}", [("Asks", 6, (n + k) % 2 == 0), ("Harms", -4, k == 1)], f"{name} {n} {k}"
            )
            for n in range(size)
            for k in range(size)
        )
    )


def build(size):
    """A project with `size` or more of everything. Returns it, its people, and what to put in an address."""
    study = Study(f"size{size}")
    first, second, third = study.trio()
    reader = study.join("Reader", "manager", "auditor")
    for n in range(size):
        case = study.add_case(f"c{n}")
        clinician_actions.raise_concern(
            assignment=study.work(first, case), topic="acuity", note="Why", by=first
        )
        study.draft(first, case, *CRITERIA)
        study.draft(second, case, *CRITERIA)
        study.merge(third, case, *(row(*criterion) for criterion in CRITERIA))
        edition = freeze_edition(by=study.operator)
        members.set_paused(member=study.join(f"Paused{n}"), paused=True, by=study.operator)
        members.invite(email=f"invited{n}@size{size}.test", roles=["expert"], profile={}, by=study.operator)
        calling.Api(reader)
    for n in range(size):
        endpoint = Endpoint.objects.create(
            name=f"{size}-{n}", provider="openai", base_url="http://127.0.0.1/x"
        )
        model = {"settings": Settings("m", 9), "terms": definitions.Terms(endpoint), "by": study.operator}
        definitions.plan_run(name=f"run{n}", samples=size, **model)
        for judge in range(size):
            run = study.load(results(size, f"imported{n}"), run=f"imported{n}", judge=f"judge{judge}").run
        operation = definitions.plan_judging(run=run, name=f"planned{n}", **model)
        judges = list(run.judges.filter(name__startswith="judge").order_by("name"))
        audit = study.draw(run, name=f"audit{n}", judges=judges, double=Fraction(1), seed="fixed")
        for held in study.held(kind="regrade"):
            study.grade(held, {"Harms": "yes"}, comment="Why", **{"flawed-1": "on", "flawed-2": "on"})
        gate = gate_actions.lock_gate(
            name=f"gate{n}", terms={"judge": "judge0", "checks": ["Consent"]}, by=reader
        )
        gate_actions.sign_off(gate=gate, run=run, position=1, holds=True, evidence="Seen", by=reader)
        release = record_release(gate=gate, run=run, judge=judges[0], minutes=None, by=reader)
    for judge in judges:
        judge_trials.use_held_out(audit=audit, judge=judge, by=reader)
    disputes.send_disputes(audit=audit, scope=disputes.Scope.HARMS, by=reader)
    study.route()
    for held in study.held(kind="rule"):
        ruling_actions.submit_ruling(
            assignment=held, fields={"grade-1": "yes", "grade-2": "yes", "comment": "Why"}, by=third
        )
    for n in range(size):
        study.work(first, study.add_case(f"open{n}"))
        study.add_case(f"stuck{n}", language="es")
    answer = run.answers.get(case=case, number=2)
    subjects = {
        "run": run.id,
        "judge": judges[0].id,
        "audit": audit.id,
        "gate": gate.id,
        "release": release.id,
        "operation": operation.id,
        "edition": edition.number,
        "case": case.id,
        "member": first.id,
        "answer": answer.id,
        "selection": Selection.objects.get(answer=answer).id,
        "format": "mentalhealthbench",
        "what": "verdicts",
    }
    return study, {"reader": reader, "expert": first, "adjudicator": third}, subjects


def queries(get, address, **query):
    """Of a second visit, since a first one may record what it shows. `None` if it is no page of theirs."""
    made = []

    def note(execute, sql, *arguments):
        if not sql.startswith('UPDATE "django_session"'):  # which happens once a minute
            made.append(sql)
        return execute(sql, *arguments)

    for _ in range(2):
        made.clear()
        with connection.execute_wrapper(note):
            response = get(address, **query)
            if response.status_code != 200:
                return None
            response.getvalue()  # a streamed file is made as it is read
    return len(made)


def counts(size):
    study, people, subjects = build(size)
    other = Run.objects.get(project=study.project, name="imported0")
    judge = other.judges.get(name="judge0")
    asked = f"?judge={judge.id}&first={other.id}&second={subjects['run']}"
    pages = {
        name: study.url(name, *(subjects[kind] for kind in kinds.split()))
        for kinds, names in crawling.IN_PROJECT.items()
        if set(kinds.split()) <= set(subjects)
        for name in set(names.split()) - ACTIONS
    }
    for name in ("run", "answers", "missing_answers", "leaderboard", "compare", "side_by_side"):
        pages[name] += asked
    # A file is written a run, a judge or an audit at a time, so each is asked for one of those.
    narrowed = {
        "answers": f"&run={other.id}",
        "verdicts": f"&run={other.id}&judge={judge.id}",
        "grades": f"&audit={subjects['audit']}",
    }
    for kind in catalogue.CARDS:
        pages[f"export {kind}"] = study.url("export_file", kind) + "?format=jsonl" + narrowed.get(kind, "")

    found = {}
    for who, member in people.items():
        get = study.client(member).get
        found |= {(who, name): queries(get, address) for name, address in pages.items()}
    site = Client()
    site.force_login(accounts.create_user(email=f"a@size{size}.test", name="A", password=None, is_admin=True))
    for name in set(crawling.SITE[""].split()) - ACTIONS:
        found["administrator", name] = queries(site.get, reverse(name))
    api = calling.Api(people["reader"])
    for method, path, operation in calling.operations():
        if method == "GET":
            names = {parameter["name"] for parameter in operation["parameters"]}
            query = {k: v for k, v in {"accept_exposure": "true", "judge": "judge0"}.items() if k in names}
            query |= {"baseline": other.id} if "/comparison" in path else {}
            query |= {"run": other.id} if "what" in names else {}
            found["api", operation["operationId"]] = queries(
                lambda path, **query: api.send("GET", path, **query), path.format(**subjects), **query
            )
    return {page: made for page, made in found.items() if made is not None}


@pytest.mark.once
@pytest.mark.thorough
def test_no_list_or_report_needs_more_queries_as_a_project_grows(db, monkeypatch):
    # Which cases are held out follows from the project's random id. Here it is all but the first.
    seed = next(
        seed for seed in map(str, count()) if all(is_held_out(seed, f"c{n}") == bool(n) for n in range(LARGE))
    )
    monkeypatch.setattr(judge_trials, "seed_of", lambda row: seed)
    small, large = counts(SMALL), counts(LARGE)

    lists = "home cases people progress events editions runs run answers leaderboard compare audits audit"
    assert {("reader", name) for name in lists.split()} | {("expert", "history")} <= set(small)
    assert {
        ("api", found["operationId"]) for method, _, found in calling.operations() if method == "GET"
    } <= set(small)
    assert {("reader", f"export {kind}") for kind in ("cases", "verdicts", "grades")} <= set(small)
    assert set(small) == set(large)
    grown = {page: (small[page], large[page]) for page in small if large[page] > small[page]}
    assert not grown, "\n".join(map(str, grown.items()))
