"""What a contributor can see and change, on every route."""

import json

import pytest
from django.apps import apps
from django.core import mail

from reviewer.projects import members, protocol
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, CaseVersion
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs.models import Run
from reviewer.studies.lay import actions as lay_actions
from reviewer.studies.lay.models import Rating
from reviewer.studies.onboarding import manager_actions as onboarding_manager_actions
from reviewer.work import jobs
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Assignment, Concern, Job, Requirement, Slot, Waiver
from reviewer.work.people import daily_email
from reviewer.work.routing import router
from tests import files
from tests.web import calling, crawling
from tests.web.studies.examples.lay import align, rate, take, write
from tests.web.studies.examples.onboarding import reference

KEYS = ["KEY-rated", "KEY-rating", "KEY-writing"]


@pytest.fixture
def lay(study):
    """A contributor with work submitted and in hand, beside an acute case and another's rubric."""
    study.configure(features=["lay", "pay", "care"])
    protocol.publish_guidelines(text="GUIDELINES", by=study.operator)
    study.add_case("ACUTE-key", "ACUTE words", [("Escalates", 9)], acuity="emergent")
    for key in KEYS:
        study.add_case(key, f"TALK {key}", [("EXPERTS-criterion", 5)])
    verdicts = [("EXPERTS-criterion", 5, True)]
    rows = (files.answer_row(key, verdicts, f"REPLY {key}", f"TALK {key}", "EXPLANATION") for key in KEYS)
    study.load(files.results(*rows), run="MODEL-name", judge="JUDGE-name")
    runs = list(Run.objects.all())
    lay_actions.start(name="Lay", rubrics_each=1, ratings_each=1, runs=runs, by=study.operator)
    lay = study.join("Lay", "contributor")
    write(study, lay, KEYS[0], ("OWN-criterion", 4))
    write(study, study.join("Other", "contributor"), KEYS[1], ("OTHERS-criterion", 4))
    rate(take(study, lay, "lay_rate", KEYS[0]), 3, comment="OWN-comment")
    take(study, lay, "lay_rate", KEYS[1])
    held = take(study, lay, "lay_write", KEYS[2])
    assert save(study, held, {"lines": [{"key": "1", "text": "OWN-unsent"}]}).status_code == 200
    return lay


def save(study, held, content):
    body = json.dumps({"content": content, "revision": 0, "tab": "tab"})
    return study.client(held.member).post(study.url("autosave", held), body, content_type="application/json")


def addresses(study, member):
    """Of other people's assignments, one is enough."""
    others = [str(id) for id in Assignment.objects.exclude(member=member).values_list("id", flat=True)[1:]]
    return [
        (name, address)
        for name, address in crawling.addresses(study.project)
        if address.startswith("/p/") and "?" not in address and not any(id in address for id in others)
    ]


def sent_to(study, member, only=None):
    client = study.client(member)
    found = [address for name, address in addresses(study, member) if only is None or name in only]
    found += [study.url("cases") + "?q=a"]
    return "".join(crawling.everything_sent(client, address) for address in found)


def found(text, markers):
    return [marker for marker in markers if marker in text]


@pytest.mark.once
@pytest.mark.thorough
def test_a_contributor_is_sent_their_own_work_and_nothing_else(study, lay, settings):
    text = sent_to(study, lay)
    api = calling.Api(lay).client
    text += "".join(api.get(calling.ROOT + path).text for _, _, path, _, _ in calling.calls(study.project))
    theirs = ["TALK KEY-writing", "REPLY KEY-rating", "REPLY KEY-rated", "OWN-criterion", "OWN-unsent"]
    assert found(text, theirs) == theirs
    secrets = "ACUTE EXPERTS-criterion OTHERS-criterion MODEL-name JUDGE-name EXPLANATION GUIDELINES"
    assert not found(text, [*secrets.split(), "REPLY KEY-writing"])
    settings.SENDS_EMAIL = True
    daily_email.schedule(study.project)
    jobs.run_if_free(Job.objects.get(kind="digest", subject=lay.id).id)
    (letter,) = (letter for letter in mail.outbox if letter.to == [lay.email])
    assert "Rate an answer: 1" in letter.body and not found(letter.body, ["KEY-", "TALK"])


OWN_PAGES = (
    "home next history cases case events export_file own_statement assignment open_work autosave park"
    " check_sketch exercise_done lay_write lay_rate lay_rated"
)


@pytest.mark.parametrize("change", [{"acuity": "high_acuity"}, {"acuity": ""}, {"persona": "teen"}])
def test_a_relabelled_case_closes_at_once_whatever_is_waived(study, lay, change):
    held = {one.kind: one for one in study.held(lay)}
    everything = list(Case.objects.all())
    for requirement in Requirement:  # as if granted while they had another role
        for case in everything:
            fields = {"requirement": requirement, "reason": "-", "granted_by": study.operator}
            Waiver.objects.create(project=study.project, case=case, member=lay, **fields)
    case_actions.label_cases(cases=[case.id for case in everything], changes=change, by=study.operator)
    assert not found(sent_to(study, lay, OWN_PAGES.split()), ["KEY-", "TALK", "REPLY", "OWN-"])
    with pytest.raises(Refused, match="no longer fits"):
        rate(held["lay_rate"], 3)
    assert Rating.objects.count() == 1
    reply = save(study, held["lay_write"], {"lines": []})
    assert reply.status_code == 410 and "OWN-" not in reply.text
    study.sweep()
    assert not study.held(lay)
    with pytest.raises(Refused, match="only adults' everyday cases"):
        router.assign(slot=held["lay_rate"].slot, to=lay, by=study.operator)


def test_a_reworded_or_withdrawn_case_closes(study, lay):
    for key in KEYS[:2]:
        case_actions.change_conversation(
            case=study.case(key), messages=[{"role": "user", "content": "New"}], by=study.operator
        )
    case_actions.withdraw_case(case=study.case(KEYS[2]), reason="Unfit", by=study.operator)
    study.sweep()
    assert not study.held(lay)
    assert not found(sent_to(study, lay, OWN_PAGES.split()), ["TALK", "REPLY", "OWN-"])


def test_whoever_has_seen_an_answer_writes_no_rubric_and_that_cannot_be_waived(study, lay):
    case, late = study.case(KEYS[1]), study.join("Late")
    waiver = {"cases": [case], "requirement": "exposure", "reason": "Short of people", "by": study.operator}
    with pytest.raises(Refused, match="only the language"):
        manager_actions.waive(member=lay, **waiver)
    manager_actions.waive(member=late, **waiver)
    members.change_member(member=late, roles=["contributor"], profile={}, by=study.operator)
    rate(router.assign(slot=study.held(lay, case=case)[0].slot, to=late, by=study.operator), 3)
    lay_actions.start(name="Again", rubrics_each=1, ratings_each=0, keys=[case.key], by=study.operator)
    with pytest.raises(Refused, match="has seen what a lay user must not"):
        take(study, late, "lay_write", case.key)


def test_lay_work_reaches_only_those_who_align_or_read_results(study, lay):
    third = study.join("Third", "adjudicator")
    align(study, third, KEYS[0], {"relation-1": "same", "with-1-1": "on"})
    pages = f"{OWN_PAGES} progress lay_studies lay_start lay_report lay_words lay_align lay_aligned".split()
    markers = ["OWN-criterion", "OWN-comment", "OWN-unsent", "REPLY", "MODEL-name"]
    readers = {role: study.join(role, role) for role in ("expert", "manager", "observer")} | {"third": third}
    assert {
        who: found(sent_to(study, member, set(pages) - {"export_file"}), markers)
        for who, member in readers.items()
    } == {
        "expert": [],
        "manager": [],
        "observer": ["OWN-criterion", "OWN-comment", "MODEL-name"],
        "third": ["OWN-criterion"],
    }


def the_benchmark():
    """Every row from which a rubric or a score is made, and the clinicians' work."""
    models = [m for app in ("rubrics", "runs", "audits") for m in apps.get_app_config(app).get_models()]
    rows = [model.objects.all() for model in (*models, Case, CaseVersion)]
    rows += [model.objects.exclude(kind__startswith="lay_") for model in (Slot, Assignment)]
    return [list(some.order_by("pk").values()) for some in rows]


def test_nothing_that_a_contributor_sends_changes_a_rubric_or_a_score(study, lay):
    first, _, third = study.trio()
    case_actions.send_to_experts(cases=[study.case(KEYS[2]).id], review=True, by=study.operator)
    study.draft(first, study.add_case("open"), ("Asks", 5))
    study.draw(Run.objects.get())
    before, client = the_benchmark(), study.client(lay)
    form = {"helpfulness": 1, "clarity": 1, "tone": 1, "grade-1": "no", "flawed-1": "on", "failure": "other"}
    form |= {"topic": "acuity", "reason": "problem", "note": "Wrong", "comment": "No", "acuity": "emergent"}
    form |= {"roles": "expert", "name": "x", "rubrics_each": 1, "revision": 2, "seconds": 5}
    writing = study.held(lay, kind="lay_write")[0]
    save(study, writing, {"lines": [{"key": "1", "text": "EXPERTS-criterion", "importance": 10}]})
    last = ("decline", "pause", "remove_member")  # each ends what the others act on
    for name, address in sorted(
        addresses(study, lay), key=lambda row: row[0] in last and 1 + last.index(row[0])
    ):
        if name == "decline" and not Assignment.objects.filter(is_declined=True).exists():
            study.post(lay, "decline", take(study, lay, "lay_rate", KEYS[2]), **form)
        assert client.post(address, form).status_code < 500
    align(study, third, KEYS[0], {"relation-1": "contradictory", "with-1-1": "on"})
    assert Rating.objects.count() == 2 and Assignment.objects.get(id=writing.id).state == "submitted"
    assert set(Concern.objects.values_list("topic", flat=True)) == {"acuity", "problem"}
    assert the_benchmark() == before


def test_a_first_visit_asks_a_contributor_for_the_terms_and_nothing_more(study):
    study.configure(features=["lay", "onboarding"])
    protocol.publish_guidelines(text="GUIDELINES", by=study.operator)
    onboarding_manager_actions.publish_terms(text="TERMS", by=study.operator)
    onboarding_manager_actions.compose(
        practice=[reference(study, "ACUTE", acuity="emergent")], by=study.operator
    )
    lay, _ = study.join("Lay", "contributor"), study.add_case(text="TALK", criteria=[("Asks", 5)])
    lay_actions.start(name="Lay", rubrics_each=1, ratings_each=0, by=study.operator)
    assert "TALK" not in study.page(lay, "next")
    pages = study.page(lay, "first_visit")
    for form in ({"terms": 1, "agreed": "on"}, {"read": ""}, {}):
        pages += study.post(lay, "first_visit", **form).text
    assert found(pages + study.page(lay, "next"), ["TERMS", "TALK", "GUIDELINES", "ACUTE"]) == [
        "TERMS",
        "TALK",
    ]
