"""The short cuts of a work page give what Django's own ways give."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from django.db.models import F
from django.template import Context, Engine, engines
from django.utils import timezone, translation

from reviewer.projects import members as members_of
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import Case, Member, User


def test_a_prepared_query_reads_afresh_with_each_calls_arguments(study):
    first, second = study.add_case("a"), study.add_case("b")
    find = Prepared(
        lambda key, project: Case.objects.filter(project=project, key=key).select_related("project")
    )

    assert [find.get(key, study.project.id) for key in "aba"] == [first, second, first]
    assert find.get("a", study.project.id).project.taxonomy == study.project.taxonomy
    Case.objects.filter(id=first.id).update(priority=1)
    assert find.get("a", study.project.id).priority == 1
    assert find.first("a", uuid4()) is None
    with pytest.raises(Case.DoesNotExist):
        find.get("a' OR '%s' = '%s", study.project.id)


def test_a_query_that_would_keep_its_first_argument_is_refused(db):
    with pytest.raises(TypeError, match="did not reach"):
        Prepared(lambda key: Case.objects.filter(key__startswith=key)).all("a")
    with pytest.raises(TypeError, match="ids and strings"):
        Prepared(lambda number: Case.objects.filter(position=number)).all(1)


@pytest.mark.parametrize("ending", ["expired", "deleted", "deactivated"])
def test_a_session_that_has_ended_signs_nobody_in(study, ending):
    client = study.client(study.join("Expert"))
    assert client.get(study.url("history")).status_code == 200

    if ending == "expired":
        Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    elif ending == "deleted":
        Session.objects.all().delete()
    else:
        User.objects.update(is_active=False)

    assert "login" in client.get(study.url("history")).url


def test_only_the_thanks_for_a_submission_travel_in_a_cookie_and_are_shown_once(study):
    expert = study.join("Expert")
    study.draw(study.add_run())
    client, (work, other, *_) = study.client(expert), study.held(expert)

    client.post(study.url("regrade", other), {"comment": "Unfinished"})
    assert "messages" not in client.cookies
    client.post(study.url("regrade", work), study.grade_fields(work, {}))
    assert client.cookies["messages"].value

    pages = [client.get(study.url("history")).text for _ in range(2)]
    for message in ("Your grades are in.", "Answer every criterion."):
        assert [message in page for page in pages] == [True, False]


def test_prepared_rows_are_the_same_as_djangos(study):
    expert = study.join("Expert")

    def members(project):
        found = Member.objects.filter(project=project).select_related("user", "project").order_by("id")
        return found.defer("email").annotate(copy=F("roles"))

    def columns(row):
        return row and (
            {k: v for k, v in vars(row).items() if k != "_state"},
            row._state.adding,
            row._state.db,
        )

    members_of.operator(study.project)  # who has no account, so the outer join finds nothing
    ours, theirs = Prepared(members).all(study.project.id), list(members(study.project.id))
    assert {row.user for row in ours} >= {None, expert.user}
    for part in (lambda row: row, lambda row: row.user, lambda row: row.project):
        assert [columns(part(row)) for row in ours] == [columns(part(row)) for row in theirs]
    assert [row.email for row in ours] == [row.email for row in theirs]
    pairs = Prepared(lambda id: Member.objects.filter(id=id).values_list("id", "roles"))
    assert pairs.all(expert.id) == [(expert.id, expert.roles)]
    with pytest.raises(TypeError, match="models or a values_list"):
        Prepared(lambda id: Member.objects.filter(id=id).values("id")).all(expert.id)


@pytest.mark.parametrize("page", ["history", "regrade"])
@pytest.mark.parametrize("change", [{"password": "changed elsewhere"}, {"is_active": False}])
def test_an_account_that_is_read_with_its_work_is_still_checked(study, page, change):
    expert = study.join("Expert")
    study.draw(study.add_run())
    client = study.client(expert)
    address = study.url(page, *study.held(expert)[: page == "regrade"])
    assert client.get(address).status_code == 200

    User.objects.filter(id=expert.user_id).update(**change)

    assert client.get(address).url == f"/accounts/login/?next={address}"


@pytest.mark.parametrize(
    "tag",
    [
        '"It\'s <b>"',
        "'Say \"so\"'",
        '"5% of"',
        '"a"|upper',
        "word",
        '"a" as b',
        '"May" context "month"',
        '"Yes"',
    ],
)
@pytest.mark.parametrize("language", ["en-gb", "de"])
def test_wording_comes_out_as_from_djangos_tag(tag, language):
    source, values = f"{{% trans {tag} %}}{{{{ b }}}}", {"word": "<i>"}
    djangos = Engine(builtins=["django.templatetags.i18n"]).from_string(source)
    with translation.override(language):
        assert engines["django"].from_string(source).render(values) == djangos.render(Context(values))
