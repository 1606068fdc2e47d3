"""Every route, with every method, as everyone, against the table in permissions.py."""

import json
from collections import defaultdict
from fractions import Fraction
from importlib import import_module

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.urls import reverse

from benchmark.providers.calls import Settings
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Audit, Lesson
from reviewer.audits.releases.actions import record_release
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.portal.models import Upload
from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.projects.models import STAFF, Feature, Member, Notice, Role
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.runs import definitions
from reviewer.runs.models import Endpoint, Judge
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Assignment
from tests import files, library
from tests.servers import free_port
from tests.study import Study, row
from tests.web import calling, crawling, permissions

# Each adds one of everything that its own routes can name.
FILLERS = [
    "onboarding",
    "calibration",
    "own_answers",
    "continuations",
    "lay",
    "families",
    "synthesis",
]
OTHER_METHODS = ("PUT", "PATCH", "DELETE", "OPTIONS")


def who_may(table, separator=None):
    lines = [(name, set(who.split())) for who, names in table for name in names.split(separator)]
    assert len(dict(lines)) == len(lines), "A route is in the table twice."
    return dict(lines)


def fill(study):
    """One of everything that an address can name. Returns those who did the work, and so own it."""
    first, second, third = (study.join(name, "expert", "adjudicator") for name in ("A1", "A2", "A3"))
    ask, listen = ("Asks", 5), ("Listens", 3)
    for key in ("confirming", "adjudicating", "drafting"):
        case = study.add_case(key)
        if key != "drafting":
            study.draft(first, case, ask, listen)
            study.draft(second, case, ask)
        held = study.work(third if key != "drafting" else first, case)
        if key == "confirming":
            study.merge(third, case, row(*ask), row(*listen))
    clinician_actions.raise_concern(assignment=held, topic="acuity", note="", by=first)
    reviewed = study.add_case("reviewed", criteria=[ask])
    case_actions.send_to_experts(cases=[reviewed.id], review=True, by=study.operator)
    study.work(first, reviewed)
    between_two(study, first, second, third)
    library.stand(study, "Gives a crisis line", 9, library.EMERGENT)

    run = study.add_run(3)
    study.load(
        files.results(files.answer_row("k0", [("Asks", 6, True), ("Harms", -4, False)])),
        run="b",
        judge="judge",
    )
    edition_actions.freeze_edition(by=study.operator)
    study.draw(run, double=Fraction(0))
    for held in study.held(kind="regrade")[:2]:
        study.grade(held, failure="other")
    study.route()
    held = study.held(kind="rule")[0]
    ruling_actions.submit_ruling(
        assignment=held, fields={"failure": "other", "comment": "Yes."}, by=held.member
    )
    gate = gate_actions.lock_gate(
        name="Release", terms={"judge": "judge", "checks": ["Consent"]}, by=study.operator
    )
    record_release(gate=gate, run=run, judge=run.judges.get(name="judge"), minutes=60, by=study.operator)
    endpoint = Endpoint.objects.create(
        name="local", provider="openai", base_url=f"http://127.0.0.1:{free_port()}"
    )
    terms = definitions.Terms(endpoint)
    definitions.plan_judging(run=run, name="new", settings=Settings("m", 9), terms=terms, by=study.operator)
    # Two grades are too few to teach a judge, so this one only stands for a taught one.
    Judge.objects.filter(name="new").update(fingerprint="0")
    taught, old = (run.judges.get(name=name) for name in ("new", "judge"))
    Lesson.objects.create(
        project=study.project, judge=taught, parent=old, audit=Audit.objects.get(), by=first
    )
    study.configure(features=Feature.values)
    for module in FILLERS:
        import_module(f"tests.web.studies.examples.{module}").fill(study, first, second, third)
    Notice.objects.create(user=first.user, text="Hello")
    calling.Api(first)
    return first, second, third


def between_two(study, first, second, third):
    """A case whose drafts are being matched, and one that is with a third clinician."""
    ask = ("Asks", 5)
    study.configure(protocol="two_person")  # unlike `use_two`, this leaves the other rounds as they are
    matching, agreed = study.add_case("matching"), study.add_case("third")
    for case in (matching, agreed):
        study.draft(first, case, ask)
        study.draft(second, case, ask)
        study.work(first, case)
    study.merge(first, agreed, row(*ask))
    study.send_to_third(agreed)
    study.work(third, agreed)
    study.configure(protocol="confirmed")


@pytest.fixture
def cast(study):
    """The owners of things, and everyone else by the name that the table gives them."""
    owners = fill(study)
    people = {role: study.join(role, role, languages=["cy"]) for role in Role.values}  # so they get no work
    people["outsider"] = Study("other").join("outsider", *STAFF)
    for name in ("removed", "invited"):
        people[name] = study.join(name, *STAFF, languages=["cy"])
    return owners, people


def dismiss(study, people):
    """Once they have signed in and have tokens."""
    for name in ("removed", "invited"):
        manager_actions.remove_member(member=people[name], by=study.operator)
    members.invite(email=people["invited"].email, roles=STAFF, profile={}, by=study.operator)


def send(client, method, address, **options):
    """Through all the middleware, without the client's costly bookkeeping. Its cookies stay as they are."""
    if client.handler._middleware_chain is None:
        client.handler.load_middleware()
    factory = RequestFactory(**client.defaults)
    factory.cookies = client.cookies
    request = factory.generic(method, address, **options)
    request._dont_enforce_csrf_checks = True  # so that a refusal is about who asks
    return client.handler.get_response(request)


def not_found(request, resolver, status, exception):
    return HttpResponse(status=status)


def undone(client, method, address, **options):
    with transaction.atomic():
        response = send(client, method, address, **options)
        transaction.set_rollback(True)
    return response


def test_the_table_names_every_route_and_no_other():
    assert set(who_may(permissions.PAGES)) == set(crawling.route_names())
    assert set(who_may(permissions.API, ", ")) == {
        f"{method} {path}" for method, path, _ in calling.operations()
    }


def test_each_page_opens_to_exactly_those_in_the_table(study, cast, settings, monkeypatch):
    settings.IDLE_SECONDS = 10**6
    # Thousands of requests end there, and drawing that page would be half of this test's time.
    monkeypatch.setattr("django.core.handlers.exception.get_exception_response", not_found)
    monkeypatch.setattr("reviewer.projects.auth.sessions.TOUCH_SECONDS", 10**6)
    owners, people = cast
    sender = study.join("Sender", "manager", "expert", languages=["cy"])
    Upload.objects.create(project=study.project, member=sender, name="file.jsonl", size=1)
    clients = {name: study.client(member) for name, member in people.items()}
    clients["anonymous"], clients["administrator"] = Client(), Client()
    clients["administrator"].force_login(
        accounts.create_user(email="admin@site.test", name="Admin", password=None, is_admin=True)
    )
    combined = {
        who: study.client(study.join(who, *who.split("+"), languages=["cy"]))
        for who in {who for line, _ in permissions.PAGES for who in line.split() if "+" in who}
    }
    lay = Member.objects.get(user__name="Lay")
    owning = {member.id: study.client(member) for member in (*owners, sender, lay)}
    holder = {str(id): member for id, member in Assignment.objects.values_list("id", "member")}
    dismiss(study, people)
    # Enough for each form to get as far as its action.
    body = f"user={owners[0].user_id}&member={owners[0].id}&action=pause&position=1&job=all"
    body += (
        f"&audit={Audit.objects.get().id}&judge={Audit.objects.get().frame.run.judges.get(name='judge').id}"
    )
    form = {"data": body, "content_type": "application/x-www-form-urlencoded"}
    looking, posting = who_may(permissions.PAGES), who_may(permissions.POSTS)
    addresses, wrong = defaultdict(list), []
    for name, address in crawling.addresses(study.project):
        addresses[name].append(address)

    def outcome(client, method, address):
        response = undone(client, method, address, **(form if method == "POST" else {}))
        assert "default-src 'self'" in response["Content-Security-Policy"], address
        assert "no-store" in response["Cache-Control"], address
        if response.status_code == 500:
            wrong.append(f"{method} {address} fails")
        is_sent_away = response.get("Location", "").startswith(reverse("account_login")) or (
            address == reverse("mfa_authenticate") and response.get("Location") == reverse("start")
        )
        if response.status_code in (401, 404) or (is_sent_away and address != reverse("account_logout")):
            return "refused"
        return "no such method" if response.status_code == 405 else "open"

    def opens(client, address):
        got = outcome(client, "GET", address)
        return (outcome(client, "POST", address) if got == "no such method" else got) == "open"

    def possible_owners(address):
        holders = [holder[id] for id in crawling.UUID.findall(address) if id in holder]
        return [client for member, client in owning.items() if member in holders or not holders]

    for name, allowed in looking.items():
        # A refusal shows nothing unless the same address opens for somebody.
        everyone = clients | {who: combined[who] for who in allowed if "+" in who}
        named = [everyone[who] for who in sorted(allowed - {"owner"}, reverse=True)]
        is_owned = allowed <= {"owner", "manager"} and "owner" in allowed
        tries = ((a, c) for a in addresses[name] for c in (possible_owners(a) if is_owned else named[:1]))
        address, opener = next(((a, c) for a, c in tries if opens(c, a)), (addresses[name][0], None))
        if allowed and not opener:
            wrong.append(f"{name} opens for nobody")
            continue
        if is_owned:
            everyone |= {"owner": opener, "colleague": next(c for c in owning.values() if c is not opener)}
        for who, client in everyone.items():
            may = {"GET": who in allowed, "POST": who in posting.get(name, allowed)}
            got = {method: outcome(client, method, address) for method in may}
            if not may["GET"]:  # for anyone else it is the GET again
                may["HEAD"], got["HEAD"] = False, outcome(client, "HEAD", address)
            wrong += [
                f"{method} {name} is {got[method]} to {who}"
                for method in may
                if got[method] == ("refused" if may[method] else "open")
            ]
            wrong += [
                f"{method} {name} answers {who}"
                for method in OTHER_METHODS
                if send(client, method, address).status_code not in ((404, 405) if name == "api" else (405,))
            ]
        if address.startswith("/p/") and crawling.UUID.search(address):
            smuggled = address.replace("/p/study/", "/p/other/")
            if "open" in [outcome(clients["outsider"], method, smuggled) for method in ("GET", "POST")]:
                wrong.append(f"{name} opens through another project")
    assert not wrong, "\n".join(wrong)


def test_each_api_route_opens_to_exactly_those_in_the_table(study, cast):
    _, people = cast
    clients = {name: calling.Api(member).client for name, member in people.items()}
    clients |= {"anonymous": Client(), "cookie": study.client(people["auditor"])}
    reader = calling.Api(study.join("Reader", *STAFF, languages=["cy"]), read_only=True).client
    dismiss(study, people)
    table, wrong = who_may(permissions.API, ", "), []
    calls = {id: (path, body) for id, _, path, body, _ in reversed(list(calling.calls(study.project)))}

    def status(client, method, address):
        data = body if isinstance(body, bytes) else json.dumps(body or {})
        return undone(client, method, address, data=data, content_type="application/json").status_code

    for method, path, found in calling.operations():
        filled, body = calls[found["operationId"]]
        address, allowed = calling.ROOT + filled, table[f"{method} {path}"]
        unused = [m for m in ("GET", "POST", "HEAD", *OTHER_METHODS) if f"{m} {path}" not in table]
        for who, client in clients.items():
            got = status(client, method, address)
            if who == "outsider" and "{" not in path.replace("{what}", ""):
                # With no id, the call is about their own project.
                expected = {404} if crawling.UUID.search(str(body)) else {200, 409, 422}
            elif who in ("anonymous", "cookie", "removed", "invited"):
                expected = {401}
            else:
                expected = {200, 409, 422} if who in allowed else {404}
            if got not in expected:
                wrong.append(f"{method} {path} gives {who} {got}")
            wrong += [
                f"{m} {path} answers {who}" for m in unused if send(client, m, address).status_code != 405
            ]
        if method != "GET" and status(reader, method, address) != 403:
            wrong.append(f"{method} {path} takes a read-only token")
    assert not wrong, "\n".join(wrong)
