"""What a manager is told about work that nobody can take."""

import html
import re

import pytest

from reviewer.projects import members
from reviewer.work.routing.shortages import shortages

ASKS = ("Asks", 5)


@pytest.fixture
def manager(study):
    return study.join("Manager", "manager")


def cures(page):
    return re.findall(r'<li class="row apart cure">\s*<p>(.*?)</p>', html.unescape(page))


def test_a_missing_role_is_named_and_given_in_one_press(study, manager):
    ann, ben, dana = (study.join(name, languages=["ar"]) for name in ("Ann", "Ben", "Dana"))
    study.join("Eve", "adjudicator")
    case = study.add_case(language="ar")
    for drafter in (ann, ben):
        study.draft(drafter, case, ASKS)
    (shortage,) = shortages(study.project)
    assert shortage.sentence == (
        "1 Arabic case needs an adjudicator."
        " 3 clinicians qualify, but nobody who is free for it has that role."
    )
    for page in (
        study.page(manager, "home"),
        study.page(manager, "progress"),
        study.page(manager, "case", case),
    ):
        assert cures(page) == ["Dana is not an adjudicator."]
        assert "Make Dana an adjudicator" in page
        assert "Why others cannot" not in page
    study.post(manager, "add_role", dana, role="adjudicator")
    study.route()
    assert [(held.member, held.kind) for held in study.held()] == [(dana, "adjudicate")]
    assert not shortages(study.project)


def test_only_a_clinical_role_is_given_in_one_press(study, manager):
    dana = study.join("Dana")
    study.post(manager, "add_role", dana, role="auditor")
    dana.refresh_from_db()
    assert dana.roles == ["expert"]


def test_a_role_is_not_offered_where_a_person_is_missing(study, manager):
    study.join("Ann")
    study.join("Ben", "adjudicator")
    study.add_case()
    page = study.page(manager, "home")
    assert ("needs a third qualified clinician; 2 qualify." in page, cures(page)) == (True, [])


@pytest.mark.parametrize(
    "why", ["is paused", "did not finish earlier work in time, and has not been back since"]
)
def test_someone_who_is_away_is_resumed_in_one_press(study, manager, why):
    (first, _, _), case = study.trio(), study.add_case()
    if why == "is paused":
        members.set_paused(member=first, paused=True, by=first)
    else:
        study.expire(study.work(first, case))
    assert cures(study.page(manager, "home")) == [f"First {why}."]
    study.post(manager, "pause", first, resume="")
    assert not shortages(study.project)


@pytest.mark.parametrize("keys", ["a", "ab"])
def test_the_waiver_is_filled_in(study, manager, keys):
    for name in ("Ann", "Ben"):
        study.join(name, "expert", "adjudicator", treats_minors=True)
    dana = study.join("Dana")
    for key in keys:
        study.add_case(key, persona="teen")
    study.add_case("adult")
    page = study.page(manager, "home")
    assert cures(page) == ["Dana does not treat minors."]
    address = html.unescape(re.search(r'href="([^"]*requirement=[^"]*)"', page)[1])
    opened = study.client(manager).get(address)
    assert f'value="{dana.id}" selected' in opened.text
    assert re.search(r'value="minors"[^>]* checked', opened.text)
    fields = {"member": dana.id, "requirement": "minors", "reason": "Supervised", "action": "waive"}
    study.client(manager).post(address, {**fields, "count": len(keys)})
    assert not shortages(study.project)


def test_someone_with_a_limit_of_their_own_is_not_named(study, manager):
    study.join("Ann")
    study.join("Ben")
    dana = study.join("Dana", "adjudicator", languages=["fr"])
    members.set_own_limits(avoided_acuities=["emergent"], avoided_themes=[], emergent_per_day=None, by=dana)
    study.add_case(acuity="emergent")
    assert "Dana" not in study.page(manager, "home")


def test_a_manager_with_a_blind_part_cannot_tell_who_the_other_drafter_is(study):
    lead, ben, _ = study.join("Lead", "manager", "expert"), study.join("Ben"), study.join("Dana")
    case = study.add_case()
    for drafter in (lead, ben):
        study.draft(drafter, case, ASKS)
    for page in (study.page(lead, "home"), study.page(lead, "case", case)):
        assert cures(page) == ["Ben is not an adjudicator.", "Dana is not an adjudicator."]


def test_one_press_is_enough_even_if_the_new_adjudicator_holds_unopened_drafts(study, manager):
    ann, _, _ = (study.join(name) for name in ("Ann", "Ben", "Dana"))
    for n in range(6):
        study.add_case(f"k{n}")
    study.route()
    assert study.held(ann)
    study.post(manager, "add_role", ann, role="adjudicator")
    study.sweep()
    assert (study.held(ann), shortages(study.project)) == ([], [])
