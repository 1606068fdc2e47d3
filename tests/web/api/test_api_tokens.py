"""Tokens, and what every call passes on its way in."""

import re
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from reviewer.api import auth, tokens
from reviewer.api.models import Token
from reviewer.api.routes import identity
from reviewer.projects import members
from reviewer.projects.auth import accounts, single_sign_on
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Event, User
from reviewer.work.assignments import manager_actions
from tests.study import PASSWORD, Study
from tests.web import calling
from tests.web.calling import Api, case
from tests.web.threads import at_once


@pytest.fixture
def lead(study):
    return study.join("Lead", "manager", "auditor")


def logged():
    return list(
        Event.objects.filter(action__startswith="token.").order_by("number").values_list("action", "actor")
    )


def test_a_token_is_shown_once_and_stored_nowhere(study, lead):
    assert study.url("tokens") in study.page(lead, "profile")
    secret = re.search(r"consilium_[0-9a-f]{64}", study.post(lead, "tokens", name="CI", days=30).text)[0]
    me = Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"}).json()
    assert (me["project"], me["roles"], me["read_only"]) == ("study", ["manager", "auditor"], False)
    assert (Token.objects.get().expires_at - timezone.now()).days == 29
    stored = [
        *Token.objects.values(),
        *Event.objects.values(),
        *(s.get_decoded() for s in Session.objects.all()),
    ]
    assert secret[10:40] not in f"{stored} {study.page(lead, 'tokens')}"
    assert logged() == [("token.issued", lead.id)]


def test_a_manager_sees_and_revokes_any_token_and_others_only_their_own(study, lead):
    observer, auditor = study.join("Olive", "observer"), study.join("Audrey", "auditor")
    api = Api(observer)
    assert "Olive" in study.page(lead, "tokens")
    assert str(api.token.id) not in study.page(auditor, "tokens")
    assert study.post(auditor, "revoke_token", api.token).status_code == 404
    other = Study("other")
    assert other.post(other.join("Boss", "manager"), "revoke_token", api.token).status_code == 404
    api.get("/me")
    for _ in range(2):
        study.post(lead, "revoke_token", api.token)
    api.get("/me", 401)
    assert logged() == [("token.issued", observer.id), ("token.revoked", lead.id)]
    own = Api(auditor)
    study.post(auditor, "revoke_token", own.token)
    own.get("/me", 401)


def test_a_token_ends_with_the_membership_and_does_not_return_with_it(study):
    member = study.join("Audrey", "auditor")
    api = Api(member)
    manager_actions.remove_member(member=member, by=study.operator)
    api.get("/me", 401)
    _, link = members.invite(email=member.email, roles=["auditor"], profile={}, by=study.operator)
    members.accept_invitation(token=link, user=member.user)
    api.get("/me", 401)
    assert logged()[-1] == ("token.revoked", None)


def test_a_token_ends_with_the_account(study, lead):
    api = Api(lead)
    User.objects.update(is_active=False)  # with no signal
    api.get("/me", 401)
    for lead.user.is_active in (False, True):
        lead.user.save()
    api.get("/me", 401)


def test_reloading_the_page_makes_no_second_token(study, lead):
    def filled_in():
        key = re.search(r'name="form_key" value="(\w+)"', study.page(lead, "tokens"))[1]
        return {"name": "CI", "days": 30, "form_key": key}

    form = filled_in()
    assert "Copy your token now" in study.post(lead, "tokens", **form).text
    again = study.post(lead, "tokens", **form).text
    assert "was made already" in again and "Copy your token now" not in again
    study.post(lead, "revoke_token", Token.objects.get())
    study.post(lead, "tokens", **form)
    assert Token.objects.count() == 1
    assert "Copy your token now" in study.post(lead, "tokens", **filled_in()).text


@pytest.mark.parametrize("how", ["reset", "change", "single sign-on"])
def test_a_new_password_ends_the_accounts_tokens_in_every_project_and_its_reset_link(study, lead, how):
    other, new = Study("other"), "another long passphrase"
    _, invitation = members.invite(email=lead.email, roles=["auditor"], profile={}, by=other.operator)
    own = [Api(lead), Api(members.accept_invitation(token=invitation, user=lead.user))]
    colleagues = Api(study.join("Olive", "observer"))
    link = reverse("set_password", args=[accounts.make_reset_link(user=lead.user, by=None)])
    own[0].get("/me")  # making a link is not yet a reset
    if how == "reset":
        Client().post(link, {"password": new})
    elif how == "change":
        browser = study.client(lead)
        fields = {"oldpassword": PASSWORD, "password1": new, "password2": new}
        browser.post(reverse("account_change_password"), fields)
        assert browser.get(study.url("home")).status_code == 200
    else:
        single_sign_on.admit(issuer="issuer", subject="subject", email=lead.email, name="")
    for api in own:
        api.get("/me", 401)
    colleagues.get("/me")
    assert Client().get(link).status_code == 404
    assert Event.objects.filter(action="token.revoked").count() == 2
    lead.user.refresh_from_db()
    assert "API tokens were revoked: 2" in study.page(lead, "home")


def test_a_token_expires_and_follows_roles(study):
    member = study.join("Audrey", "auditor")
    api = Api(member)
    api.get("/runs")
    members.change_member(member=member, roles=["expert"], profile={}, by=study.operator)
    api.get("/runs", 404)
    assert api.get("/me")["roles"] == ["expert"]
    Token.objects.update(expires_at=timezone.now())
    api.get("/me", 401)


def test_there_are_limits_on_a_tokens_life_and_their_number(lead):
    with pytest.raises(Refused, match="1 to 365 days"):
        tokens.issue(name="Long", days=366, read_only=False, by=lead)
    for _ in range(20):
        Api(lead)
    with pytest.raises(Refused, match="Revoke one first"):
        Api(lead)


def test_every_route_needs_a_token_and_every_write_the_right_to_write(study, lead):
    reader, observer, browser = (
        Api(lead, read_only=True),
        Api(study.join("Olive", "observer")),
        study.client(lead),
    )
    for method, path, _ in calling.operations():
        path = re.sub(r"\{\w+\}", "1", path)
        response = browser.generic(method, calling.ROOT + path)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
        if method == "POST":
            assert reader.post(path, {}, 403)["error"] == "read_only"
            observer.post(path, {}, 404)
    reader.get("/cases")


def test_the_rate_limit_says_how_long_to_wait_and_then_lifts(lead, settings):
    settings.API_CALLS_A_MINUTE = 2
    api = Api(lead)
    assert [api.send("GET", "/me").status_code for _ in range(3)] == [200, 200, 429]
    Token.objects.update(counted_from=timezone.now() - timedelta(seconds=20))
    refused = api.send("POST", "/cases", {"cases": [case("a")]})
    assert refused.json()["error"] == "rate_limited" and 1 <= int(refused["Retry-After"]) <= 40
    assert not Case.objects.exists()
    Token.objects.update(counted_from=timezone.now() - timedelta(seconds=60))
    assert [api.send("GET", "/me").status_code for _ in range(3)] == [200, 200, 429]


def test_the_rate_limit_is_exact_over_separate_connections(committed_study, settings):
    settings.API_CALLS_A_MINUTE = 5
    id = Api(committed_study.join("Audrey", "auditor")).token.id
    waits = at_once(*[lambda: tokens.count_call(Token.objects.get(id=id))] * 12)
    assert waits.count(0) == 5


ONE, DIRE = {"cases": [case("a")]}, case("b", acuity="dire")


def worth(points):
    return {"cases": [case("a", ("Asks", points))]}


@pytest.mark.parametrize(
    ("method", "path", "body", "query", "status", "code", "place"),
    [
        ("GET", "/nothing", None, {}, 404, "not_found", "path"),
        ("GET", "/runs/", None, {}, 404, "not_found", "path"),
        ("GET", f"/editions/{10**30}/cases", None, {}, 404, "not_found", "request"),
        ("DELETE", "/runs", None, {}, 405, "wrong_method", "method"),
        ("GET", "/runs/1", None, {}, 422, "invalid", "path.run"),
        ("GET", "/runs", None, {"limit": 501}, 422, "invalid", "query.limit"),
        ("GET", "/runs", None, {"name": "a\0"}, 422, "invalid", "query.name"),
        ("POST", "/cases", ONE, {"dryrun": 1}, 422, "invalid", "query.dryrun"),
        ("POST", "/cases", ONE, {"dry_run": [1, 0]}, 422, "invalid", "query.dry_run"),
        ("POST", "/cases", ONE, {"key": "k" * 201}, 422, "invalid", "header.Idempotency-Key"),
        ("POST", "/cases", None, {}, 422, "invalid", "body"),
        ("POST", "/cases", b'{\n"cases": ]', {}, 400, "unreadable", "body, line 2, column 10"),
        ("POST", "/cases", b'{"cases": [], "cases": []}', {}, 400, "unreadable", "body"),
        ("POST", "/cases", b'"\xe9"', {}, 400, "unreadable", "body"),
        pytest.param("POST", "/cases", b"[" * 100_000, {}, 400, "unreadable", "body", id="deep"),
        ("POST", "/cases", {"cases": [case("a", rubric=[])]}, {}, 422, "invalid", "body.cases[0].rubric"),
        ("POST", "/cases", {"cases": [case("a", theme="\ud800")]}, {}, 422, "invalid", "body.cases[0].theme"),
        ("POST", "/cases", worth(True), {}, 422, "invalid", "body.cases[0].criteria[0].points"),
        ("POST", "/cases", worth(0), {}, 422, "invalid", "body.cases[0].criteria[0].points"),
        ("POST", "/cases", {"cases": [case("a"), case("a")]}, {}, 422, "invalid", "body.cases[1].id"),
        ("POST", "/cases", {"cases": [case("a"), DIRE]}, {}, 409, "refused", "body.cases[1]"),
        ("POST", "/files", b"{}", {"column": "grade"}, 422, "invalid", "query.column"),
    ],
)  # fmt: skip
def test_an_error_names_its_place_and_cause(lead, method, path, body, query, status, code, place):
    response = Api(lead).send(method, path, body, **query)
    (problem,) = response.json()["problems"]
    assert (response.status_code, response.json()["error"], problem["place"]) == (status, code, place)
    assert problem["cause"].endswith(".") and not Case.objects.exists()


def test_a_body_may_pass_djangos_limit_and_not_the_apis(lead):
    api = Api(lead)
    api.post("/cases", b'{"cases": [%s]}' % (b" " * 3 * 2**20), 422)
    response = api.client.generic("POST", "/api/v1/cases", b"{}", CONTENT_LENGTH=str(auth.MAX_JSON + 1))
    assert (response.status_code, response.json()["error"]) == (413, "too_large")


def test_a_fault_has_the_same_shape_and_tells_nothing(lead, monkeypatch):
    monkeypatch.setattr(identity, "sees_results", lambda member: {}["SECRET"])
    api = Api(lead)
    api.client.raise_request_exception = False
    failure = api.get("/me", 500)
    assert failure["error"] == "server_error" and "SECRET" not in str(failure)


def test_an_outage_asks_the_caller_to_come_back(lead, monkeypatch):
    monkeypatch.setattr(identity, "sees_results", Mock(side_effect=OperationalError("SECRET")))
    failure = Api(lead).get("/me", 503)
    assert failure["error"] == "unavailable" and "SECRET" not in str(failure)


def test_the_documentation_lists_every_route_and_links_only_to_itself(db):
    page = Client().get("/api/v1/").text
    for _, path, _ in calling.operations():
        assert f"<code>/api/v1{path}</code>" in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert not re.search(r'(src|href)="(?![/#])', page)
    assert Client().get("/api/v1/openapi.json").json()["openapi"].startswith("3.1")
