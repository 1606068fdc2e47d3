"""Plant a marker in each part of a log, and see where it can be found once a session has become a case."""

import zipfile
from collections import defaultdict

import pytest
from django.apps import apps

from reviewer.inbox import retention
from reviewer.rubrics.editions.actions import freeze_edition
from tests.study import row
from tests.web import calling, commands, crawling
from tests.web.inbox.logged import change, chat, load, press, promote

INBOX_ONLY = "SESSIONID COLUMNVALUE USERNAME FOUNDMAIL HANDNAME AFTERTEXT UNUSEDTEXT"
NOWHERE = "REPLYMAIL LATERREPLY UNUSEDREPLY"
MARKERS = f"{INBOX_ONLY} {NOWHERE} CASETEXT CASEREPLY LISTEDREPLY".split()
ROLES = {
    "lead": ["manager", "auditor", "expert"],
    "second": ["expert"],
    "third": ["adjudicator"],
    "manager": ["manager"],
    "auditor": ["auditor"],
    "observer": ["observer"],
}


@pytest.fixture
def people(study):
    people = {name: study.join(name, *roles) for name, roles in ROLES.items()}
    said = "CASETEXT USERNAME HANDNAME FOUNDMAIL@example.org", "CASEREPLY HANDNAME REPLYMAIL@example.org"
    load(
        study,
        chat("SESSIONID", *said, "AFTERTEXT", "LATERREPLY", theme="COLUMNVALUE", user_name="USERNAME"),
        chat("unused", "UNUSEDTEXT", "UNUSEDREPLY"),
        chat("listed", "Shortlisted", "LISTEDREPLY"),
    )
    change(people["lead"], "SESSIONID", turn=0)
    press(study, people["lead"], "replace-all all", names="HANDNAME")
    press(study, people["lead"], "promote")
    change(people["lead"], "listed")
    study.route()
    return people


def finish(study, people):
    case = study.held(people["lead"])[0].slot.case
    for name in ("lead", "second"):
        study.draft(people[name], case, ("Asks", 5))
    study.merge(people["third"], case, row("Asks", 5))
    freeze_edition(by=study.operator)


def markers_in(text):
    return {marker for marker in MARKERS if marker in text.upper()}


@pytest.mark.once
@pytest.mark.parametrize("is_frozen", [False, True])
def test_only_the_inboxs_own_pages_show_it_and_only_to_managers(study, people, is_frozen):
    if is_frozen:
        finish(study, people)
    found, routes = defaultdict(set), defaultdict(set)
    for name, member in people.items():
        client, api = study.client(member), calling.Api(member)
        sent = [
            (route, crawling.everything_sent(client, address)) for route, address in crawling.open_to(member)
        ]
        sent += [("api", calling.everything_sent(api, *call)[1]) for call in calling.calls(study.project)]
        for route, text in sent:
            for marker in markers_in(text):
                found[marker].add(name)
                routes[marker].add(route)
    private = [*INBOX_ONLY.split(), "LISTEDREPLY"]
    assert {route for marker in private for route in routes[marker]} == {"inbox", "shortlist"}
    assert found.pop("CASETEXT") >= {"lead", "manager", "auditor", "observer"}
    assert found.pop("CASEREPLY", set()) == ({"lead", "auditor", "observer"} if is_frozen else set())
    assert found == {marker: {"lead", "manager"} for marker in private}


def tables_with_markers():
    found = {
        model._meta.label: markers_in(str(list(model._base_manager.values_list())))
        for model in apps.get_models()
    }
    return {label: markers for label, markers in found.items() if markers}


def test_no_other_table_and_no_archive_holds_what_was_not_let_out(study, people, tmp_path):
    tables = tables_with_markers()
    assert tables.pop("inbox.Session") == set(MARKERS)
    assert set().union(*tables.values()) == {"CASETEXT", "CASEREPLY"}

    commands.run("export", "study", "archive", "--output", tmp_path / "archive.zip")
    with zipfile.ZipFile(tmp_path / "archive.zip") as archive:
        assert not [name for name in archive.namelist() if "inbox" in name]
        assert markers_in(b"".join(map(archive.read, archive.namelist())).decode()) == {
            "CASETEXT",
            "CASEREPLY",
        }

    promote(people["lead"], "listed", run="")
    retention.delete_sessions(sessions=None, by=people["lead"])
    assert set().union(*tables_with_markers().values()) == {"CASETEXT", "CASEREPLY"}
