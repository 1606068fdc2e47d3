"""Plant a marker in each secret, request every route as everyone, and see exactly who can find it."""

from collections import defaultdict
from fractions import Fraction
from itertools import islice

import pytest
from django.test import Client

from benchmark.providers.calls import Settings
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.releases.actions import record_release
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects import members
from reviewer.projects.auth import accounts
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs import definitions
from reviewer.runs.models import Endpoint, Run
from reviewer.work.assignments import clinician_actions, manager_actions
from tests import files
from tests.study import Study, row, sheet
from tests.web import calling, crawling

BOTH = ("Asks about sleep", 5)
DRAFT_1 = [BOTH, ("FIRSTTEXT", 4, {"rationale": "FIRSTWHY"})]
DRAFT_2 = [BOTH, ("LEADTEXT", 3)]
ROUND = "FIRSTTEXT FIRSTWHY LEADTEXT VETOREASON CONFIRMNOTE"
RESULTS = "VERDICTTEXT MODELNAME JUDGENAME AUDITNAME"
BETWEEN_TWO = "UNSENTWHY THIRDTEXT THIRDWHY LATERNOTE"  # planted by test_two_person_leaks.py
MARKERS = f"{ROUND} {BETWEEN_TWO} {RESULTS} ANSWERTEXT FIRSTGRADE LEADGRADE RULINGWHY SIGNEDWHY".split()
ROLES = {
    "first": ["expert"],
    "lead": ["expert", "manager", "auditor"],
    "third": ["adjudicator", "manager", "auditor"],
    "bystander": ["expert", "adjudicator"],
    "manager": ["manager"],
    "auditor": ["auditor"],
    "observer": ["observer"],
}
READERS = "third auditor observer"


def stages(study, people):
    """Move the study on, and after each step yield who may see each marker. Nobody else may."""
    first, lead, third = people["first"], people["lead"], people["third"]
    case = study.add_case()
    for member, draft in ((first, DRAFT_1), (lead, DRAFT_2)):
        clinician_actions.autosave(
            assignment=study.work(member, case), content=sheet(*draft), revision=0, tab="t", by=member
        )
    clinician_actions.raise_concern(assignment=study.work(first, case), topic="acuity", note="", by=first)
    own = {"FIRSTTEXT FIRSTWHY": "first", "LEADTEXT": "lead"}
    yield own

    study.draft(first, case, *DRAFT_1)
    yield own

    study.draft(lead, case, *DRAFT_2)
    study.work(third, case)
    yield {"FIRSTTEXT FIRSTWHY": "first third", "LEADTEXT": "lead third"}

    study.merge(
        third, case, row(*BOTH), row("FIRSTTEXT", 4), row("LEADTEXT", 3, "oppose", reason="VETOREASON")
    )
    yield {
        "FIRSTTEXT": "first lead third",
        "FIRSTWHY": "first",
        "LEADTEXT": "lead third",
        "VETOREASON": "third",
    }

    study.confirm(lead, case, comment="CONFIRMNOTE")
    yield {ROUND: f"first lead manager {READERS}"}

    answer = files.answer_row(
        "c", [(*BOTH, True), ("FIRSTTEXT", 4, True)], "ANSWERTEXT", explanation="VERDICTTEXT"
    )
    run = study.load(files.results(answer), run="MODELNAME", judge="JUDGENAME").run
    audit = study.draw(run, name="AUDITNAME", double=Fraction(1))
    study.grade(study.work(first, case), comment="FIRSTGRADE")
    gate = gate_actions.lock_gate(
        name="Release", terms={"judge": "JUDGENAME", "checks": ["Consent"]}, by=third
    )
    gate_actions.sign_off(gate=gate, run=run, position=1, holds=True, evidence="SIGNEDWHY", by=third)
    record_release(gate=gate, run=run, judge=run.judges.get(), minutes=None, by=third)
    yield {
        "FIRSTTEXT": f"first lead manager {READERS}",  # it is a criterion now, and graders read those
        "FIRSTWHY LEADTEXT VETOREASON CONFIRMNOTE": f"first manager {READERS}",
        "ANSWERTEXT": f"first lead {READERS}",
        f"{RESULTS} SIGNEDWHY": READERS,
        "FIRSTGRADE": f"first {READERS}",
    }

    study.grade(study.work(lead, case), comment="LEADGRADE", failure="other")
    referral = study.work(third, case)
    yield {
        ROUND: f"first lead manager {READERS}",
        "ANSWERTEXT": f"first lead {READERS}",
        f"{RESULTS} SIGNEDWHY": "lead auditor observer",
        "LEADGRADE": f"lead {READERS}",  # the adjudicator reads the comment that came with the flag
        "FIRSTGRADE": "first lead auditor observer",
    }

    ruling_actions.submit_ruling(
        assignment=referral, fields={"failure": "other", "comment": "RULINGWHY"}, by=third
    )
    sampling_actions.close_audit(audit=audit, by=lead)
    yield {
        ROUND: f"first lead manager {READERS}",
        "ANSWERTEXT FIRSTGRADE": f"first lead {READERS}",
        f"{RESULTS} LEADGRADE RULINGWHY SIGNEDWHY": f"lead {READERS}",
    }

    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    manager_actions.waive(
        cases=[case], member=lead, requirement="exposure", reason="A small team", by=study.operator
    )
    study.work(lead, case)
    yield {
        ROUND: f"first manager {READERS}",
        "ANSWERTEXT FIRSTGRADE": f"first {READERS}",
        "VERDICTTEXT LEADGRADE RULINGWHY": READERS,
        "MODELNAME JUDGENAME AUDITNAME SIGNEDWHY": f"lead {READERS}",
    }


STAGES = [
    "typing",
    "one draft in",
    "adjudicating",
    "confirming",
    "final",
    "regrading",
    "ruling",
    "audit closed",
    "redrafting",
]


def at_stage(study, stage):
    """The people, and who may see each marker that is planted once the study has come this far."""
    people = {name: study.join(name, *roles) for name, roles in ROLES.items()}
    members.set_paused(member=people["bystander"], paused=True, by=study.operator)
    allowed = {}
    for step in islice(stages(study, people), STAGES.index(stage) + 1):
        now = {marker: set(names.split()) for markers, names in step.items() for marker in markers.split()}
        assert set(allowed) <= set(now), "A stage must say who may see each marker of the one before."
        allowed = now
    return people, allowed


# One stage runs on PostgreSQL too. By then there is one of everything, and somebody is still blind.
@pytest.mark.parametrize(
    "stage", [pytest.param(stage, marks=[] if stage == "ruling" else pytest.mark.once) for stage in STAGES]
)
def test_each_secret_reaches_exactly_those_who_may_see_it(study, stage):
    people, allowed = at_stage(study, stage)
    other = Study("other")
    other.add_run(1)
    outsider = other.join("outsider", *{role for roles in ROLES.values() for role in roles})

    found = search_pages(study, people, outsider, stage, allowed)
    assert who_saw(found) == allowed, dict(found)

    with_an_operation(study)
    found = search_api(study, people, outsider, stage)
    assert who_saw(found) == through_the_api(allowed, stage), dict(found)


def who_saw(found):
    return {marker: set(seen) for marker, seen in found.items()}


def search_pages(study, people, outsider, stage, allowed):
    """For each marker, who was sent it, and at which address."""
    clients = {name: study.client(member) for name, member in people.items()}
    clients |= {"outsider": study.client(outsider), "anonymous": Client(), "administrator": Client()}
    clients["administrator"].force_login(
        accounts.create_user(email="a@site.test", name="A", password=None, is_admin=True)
    )
    found = defaultdict(dict)
    # At the stage that holds most, everyone also asks for every route that should be closed to them.
    every_route = dict(crawling.addresses(study.project)) if stage == "audit closed" else {}
    open_to = {name: crawling.open_to(member) for name, member in people.items()}
    # Nothing can leak to those who may see it all. One of them opens every page, and the others only show
    # that they can find each marker.
    sees_all = sorted(set.intersection(*allowed.values()), key=lambda name: -len(open_to[name]))
    for name in dict.fromkeys([*sees_all, *clients]):
        addresses = [address for _, address in dict.fromkeys([*open_to.get(name, []), *every_route.items()])]
        may_stop = name in sees_all[1:]
        if may_stop:
            likely = {seen.get(sees_all[0]) for seen in found.values()}
            addresses.sort(key=lambda address: address not in likely)
        for address in addresses:
            text = crawling.everything_sent(clients[name], address)
            for marker in (marker for marker in MARKERS if marker in text):
                found[marker][name] = address
            if may_stop and all(name in found[marker] for marker in allowed):
                break
    return found


def with_an_operation(study):
    endpoint = Endpoint.objects.create(
        name="local", provider="openai", base_url="http://127.0.0.1/never-called"
    )
    for run in Run.objects.filter(project=study.project):
        terms = definitions.Terms(endpoint)
        definitions.plan_judging(
            run=run, name="JUDGENAME 2", settings=Settings("m", 9), terms=terms, by=study.operator
        )


def search_api(study, people, outsider, stage):
    """For each marker, who was sent it, and by which call."""
    clients = {name: calling.Api(member) for name, member in (people | {"outsider": outsider}).items()}
    found, answered = defaultdict(dict), set()
    for call in calling.calls(study.project):
        id, _, path, _, query = call
        for name, api in clients.items():
            status, text = calling.everything_sent(api, *call)
            answered |= {id} if status == 200 else set()
            if name == "outsider" and crawling.UUID.search(f"{path} {query}"):
                assert status == 404, call
            for marker in (marker for marker in MARKERS if marker in text):
                found[marker][name] = call[:3]
    if stage == "ruling":  # a search of routes that all refuse would show nothing
        unanswered = {route["operationId"] for _, _, route in calling.operations()} - answered
        # The run has answers, and the judge to remove is unknown.
        # One case cannot both teach a judge and test it, so test_lesson_privacy.py searches those routes.
        teaching = {"draft_judge_notes", "improve_judge", "compare_taught_judge"}
        assert unanswered == {"remove_run", "remove_judge", *teaching}
    return found


def through_the_api(allowed, stage):
    """The pages' readers, less those who see a thing only on a work screen."""
    if STAGES.index(stage) < STAGES.index("final"):
        return {}
    readers = {marker: names - {"first"} for marker, names in allowed.items()}
    if stage == "regrading":
        readers["ANSWERTEXT"].remove("lead")
        readers["FIRSTTEXT"].remove("lead")  # here a criterion comes with its points
    if stage == "ruling":
        readers["ANSWERTEXT"].remove("third")
        readers["LEADGRADE"].remove("third")
    return readers


def test_every_route_is_searched():
    known = [
        name
        for table in (crawling.SITE, crawling.IN_PROJECT)
        for names in table.values()
        for name in names.split()
    ]
    assert sorted(crawling.route_names()) == sorted(known)


def test_another_projects_ids_open_nothing_under_ones_own_slug(study):
    at_stage(study, "audit closed")
    client = study.client(Study("other").join("outsider", "manager", "auditor", "expert"))
    tried = 0
    for _, address in crawling.addresses(study.project):
        if address.startswith("/p/study/") and crawling.UUID.search(address):
            theirs = address.replace("/p/study/", "/p/other/")
            assert {client.get(theirs).status_code, client.post(theirs).status_code} <= {404, 405}, theirs
            tried += 1
    assert tried > 100


def test_an_adjudicator_who_also_manages_cannot_learn_who_drafted(study):
    first, second = study.join("Firstname"), study.join("Secondname")
    third, case = study.join("Third", "adjudicator", "manager"), study.add_case()
    for drafter in (first, second):
        study.draft(drafter, case, BOTH)
    assignment = study.work(third, case)
    for page in (study.page(third, "adjudicate", assignment), study.page(third, "case", case)):
        assert not any(word in page for word in ("Firstname", "Secondname", str(first.id), first.pseudonym))
    assert "Draft submitted" not in study.page(third, "events")
    assert "Draft submitted" in study.page(study.join("Manager", "manager"), "events")


def test_the_first_to_submit_is_a_about_half_the_time(study):
    (first, second, _), seats = study.trio(), []
    study.load(files.jsonl(*(files.case_row(f"k{n}") for n in range(60))))
    for n in range(60):
        seats.append(study.draft(first, study.case(f"k{n}"), BOTH).seat)
    # A fair coin falls outside these limits once in a million runs.
    assert 12 <= seats.count("A") <= 48
    assert study.draft(second, study.case("k0"), BOTH).seat != seats[0]
