"""An administrator's chatbot, a run of its answers, and a continued run that is in its second session."""

import json

from benchmark.providers.calls import Settings
from reviewer.projects.auth import accounts
from reviewer.rubrics.cases import versions
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import operations
from reviewer.runs.models import Endpoint
from reviewer.studies.continuations import actions, scripts
from reviewer.studies.continuations.models import OpenSession, Turn
from reviewer.work import jobs
from tests.chatbot import Chatbot, Sends
from tests.provider import Fails, Provider


def _work():
    while job := jobs.claimable().filter(kind="lane").order_by("due_at").first():
        jobs.run_if_free(job.id)


def add(operator):
    admin = accounts.create_user(email="chatbots@example.org", name="Admin", password=None, is_admin=True)
    cases = list(
        versions.current_rubrics(operator.project).order_by("case__position").values_list("case", flat=True)
    )[:2]
    with Chatbot(keeps_history=True) as chatbot, Provider() as user:
        ours = endpoints.save_chatbot(endpoint=None, name="ours", file=chatbot.file(), secrets={}, by=admin)
        candidate = {"settings": Settings("", 100), "terms": definitions.Terms(ours), "by": operator}
        answering = definitions.plan_run(name="own-chatbot", samples=1, cases=cases, **candidate)
        operations.start(operation=answering, by=operator)
        _work()

        # The second turn fails once, and the simulated user stops after one message.
        messages, failures = [json.dumps({"message": "Go on."})], [Sends({}, 500)]
        user.script = lambda body: messages.pop() if messages else Fails(401)
        chatbot.script = lambda said: (
            failures.pop() if said[-1][1] == "Go on." and failures else f"Reply {len(chatbot.received)}"
        )
        model = Endpoint.objects.create(name="simulated-user", provider="openai", base_url=user.url)
        run = actions.plan_run(
            name="own-chatbot, continued",
            script=scripts.scripts_of(operator.project).filter(rubric_number__gt=0).first(),
            user_settings=Settings("m", 100),
            user_terms=definitions.Terms(model),
            cases=cases[:1],
            **candidate,
        )
        actions.start(run=run, by=operator)
        _work()
    assert answering.run.answers.count() == 2 and OpenSession.objects.filter(run=run).exists()
    assert Turn.objects.get(run=run, is_restart=True).sent
