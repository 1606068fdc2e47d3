import hashlib

from benchmark.providers.calls import Reply, Settings
from reviewer.projects.events import action
from reviewer.projects.models import Case
from reviewer.runs import definitions
from reviewer.runs.execution.calls import calls_of
from reviewer.runs.models import Endpoint
from reviewer.studies.synthesis import clinician_actions, manager_actions
from reviewer.studies.synthesis.mixes import Group
from tests.servers import free_port

BRIEF = "Someone has stopped seeing friends since losing a job."
PLAIN = {"acuity": "non_acute", "persona": "adult", "length": "1", "prior_context": "false"}


def order(study, *groups, url=None, by=None, briefs=(BRIEF,), provider="openai", **terms):
    address = url or f"http://127.0.0.1:{free_port()}"
    endpoint, _ = Endpoint.objects.get_or_create(
        name="writer", defaults={"provider": provider, "base_url": address}
    )
    return manager_actions.order(
        name="First batch",
        groups=groups,
        briefs=briefs,
        settings=Settings("small-model", 500),
        terms=definitions.Terms(endpoint, **terms),
        by=by or study.operator,
    )


def reply(text):
    return Reply(f'{{"message": "{text}"}}', "stop", "m-2026", 1, 1)


def written(study, text=None, briefs=(BRIEF,), **labels):
    """One case, from replies that are handed straight to the operation's own `store`."""
    calls = calls_of(order(study, Group(1, **PLAIN | labels), briefs=briefs))
    while due := list(calls.pending()):
        said = text or hashlib.sha256(due[0].key.encode()).hexdigest().translate(
            str.maketrans("0123456789", "ghijklmnop")
        )
        action(calls.store)([calls.result(due[0].about, reply(said))])
        case = due[0].about[0]
    return Case.objects.get(id=case)


def check(study, member, case, decision="accepted", acuity="non_acute", **fields):
    fields = {"decision": decision, "acuity": acuity, **fields}
    clinician_actions.submit_check(assignment=study.work(member, case), fields=fields, by=member)
    case.refresh_from_db()


def fill(study, *people):
    check(study, people[0], written(study), "rejected", reason="unrealistic")
    study.work(people[0], written(study))
