"""The short cuts of a work page give what Django's own ways give."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from reviewer.projects.db.prepared import Prepared
from reviewer.projects.models import Case, User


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
