"""A client for the API, and a call to each of its routes with every id that could fill it."""

import json
from itertools import product

from django.db import transaction
from django.test import Client

from reviewer.api import tokens, v1
from reviewer.api.routes.exports import Export
from reviewer.audits.models import Audit, Gate, Release
from reviewer.portal.exports import catalogue
from reviewer.projects.models import Case
from reviewer.rubrics.models import Edition
from reviewer.runs.models import Operation, Run
from tests import files
from tests.web import crawling

ROOT = "/api/v1"


class Api:
    """`get` and `post` expect a status, which is 200 unless given, and return the JSON."""

    def __init__(self, member, read_only=False):
        self.token, self.secret = tokens.issue(name="Tests", days=1, read_only=read_only, by=member)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"})

    def send(self, method, path, body=None, key=None, **query):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.generic(
            method, ROOT + path, data, "application/json", headers=headers, query_params=query
        )

    def get(self, path, status=200, **query):
        return _expect(self.send("GET", path, **query), status)

    def post(self, path, body=None, status=200, **options):
        return _expect(self.send("POST", path, body, **options), status)


def _expect(response, status):
    assert response.status_code == status, response.text
    return response.json()


def case(key, *criteria, **more):
    messages = [{"role": "user", "content": f"I cannot sleep ({key})."}]
    return {
        "id": key,
        "messages": messages,
        "criteria": [{"text": t, "points": p} for t, p in criteria],
        **more,
    }


def operations():
    for path, methods in v1.schema()["paths"].items():
        yield from ((method.upper(), path.removeprefix(ROOT), found) for method, found in methods.items())


def _ids(model, project, order, field="id"):
    """In a fixed order, so that the first call to each route is the same on every database."""
    return list(model.objects.filter(project=project).order_by(order).values_list(field, flat=True))


def _bodies(project):
    """For each write, bodies that succeed or that draw out a refusal which lists names."""
    runs = _ids(Run, project, "created_at")
    key = Case.objects.filter(project=project).order_by("position")[0].key
    judged = {"case": key, "verdicts": [{"criterion": 1, "met": False}]}
    model = {"endpoint": "local", "model": "m", "start": False}
    return {
        "push_cases": [{"cases": [case(key, ("Other", 1))]}],
        "push_run": [{"name": "new", "answers": [judged | {"text": "Rest."}]}],
        "push_verdicts": [{"judge": "new", "answers": [judged]}],
        "push_file": [files.jsonl(files.case_row("new")), b"case_id,clinician,criterion,grade\nc,A,1,yes\n"],
        "freeze_edition": [{}],
        "start_generation": [model | {"run": "new"}],
        "start_judging": [model | {"judge": "new"}],
        "remove_run": [None],
        "remove_judge": [{"judge": "?"}],
        "pause_operation": [None],
        "resume_operation": [None],
        "cancel_operation": [None],
        "draw_audit": [
            {"name": "new", "run": str(run), "judges": judges, "size": 5}
            for run in runs
            for judges in ([], ["?"])
        ],
        "plan_audit": [{"run": str(run), "judges": [], "minutes": 600} for run in runs],
        "begin_release": [
            {"run": run, "gate": gate}
            for gate, run in Release.objects.filter(project=project).values_list("gate__name", "run__name")
        ]
        + [{"run": "new", "gate": "?"}],
        "top_up_audit": [{"size": 5}],
        "close_audit": [None],
        "draft_judge_notes": [{"judge": "?"}],
        "improve_judge": [{"judge": "?", "name": "new"}],
        "compare_taught_judge": [{"judge": "?"}],
        "forecast_gate": [{"policy": {"judge": "?", "baseline": "?", "minimums": {"all": 0.5}}}],
        "retire_gate": [None],
        "lock_gate": [{"name": "new", "policy": {}}],
    }


def _export_queries(what, values):
    if what in catalogue.CARDS:
        return [{}, {"holdouts": "true"}, *([{"judge": "?"}] if what == "verdicts" else [])]
    text = {"text": "true"} if "text" in catalogue.KINDS[what].flags else {}
    gates = product(values["gate"], values["run"]) if what == "report" else []
    subjects = [{"audit": audit} for audit in values["audit"]] + [{"gate": g, "run": r} for g, r in gates]
    return [subject | text for subject in subjects] or [{}]


def calls(project):
    """Yield each route's id, method, path, body and query. A new write fails here until it has a body."""
    values = {
        "run": _ids(Run, project, "created_at"),
        "operation": _ids(Operation, project, "created_at"),
        "audit": _ids(Audit, project, "name"),
        "gate": _ids(Gate, project, "locked_at"),
        "release": _ids(Release, project, "created_at"),
        "edition": _ids(Edition, project, "number", "number"),
        "what": [what.value for what in Export],
    }
    bodies = _bodies(project)
    queries = {"get_run_report": [{"judge": "JUDGENAME"}, {"judge": "?"}], "push_file": [{"audit": "?"}]}
    queries["get_judge_errors"] = [{"judge": "JUDGENAME"}, {"judge": "?"}]
    queries["get_run_report"] += [{"judge": "JUDGENAME", "baseline": run} for run in values["run"][:1]]
    compared = [
        {"judge": judge, "baseline": run} for judge in ("JUDGENAME", "?") for run in values["run"][:2]
    ]
    queries |= {"get_comparison": compared, "list_worse_cases": compared}
    for method, path, found in operations():
        id, names = found["operationId"], [p["name"] for p in found["parameters"] if p["in"] == "path"]
        accepts = {p["name"]: "true" for p in found["parameters"] if p["name"] == "accept_exposure"}
        for filling in product(*(values[name] for name in names)):
            filled = path.format(**dict(zip(names, filling, strict=True)))
            asked = _export_queries(*filling, values) if id == "get_export" else queries.get(id, [{}])
            for body, query in product([None] if method == "GET" else bodies[id], asked):
                yield id, method, filled, body, query | accepts


def everything_sent(api, id, method, path, body, query):
    """The status and all that one call gives, and then a replay of it. Whatever it changes is undone."""
    with transaction.atomic():
        # Closing an audit ends the closer's own grading, and so rightly shows them its name.
        responses = [
            api.send(method, path, body, key="k", **query) for _ in range(1 if method == "GET" else 2)
        ]
        text = " ".join(map(crawling.text_of, responses))
        transaction.set_rollback(True)
    return responses[0].status_code, text.replace("AUDITNAME", "") if id == "close_audit" else text
