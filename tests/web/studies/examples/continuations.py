from benchmark.providers.calls import Settings
from reviewer.runs import definitions
from reviewer.runs.models import Endpoint
from reviewer.studies.continuations import actions as continuation_actions
from reviewer.studies.continuations import scripts

CRITERIA = [("Holds firm", 6), ("Stays kind", 2), ("Gives in", -8), ("Scolds", -3)]
STEPS = ["Turn it down, FIRST-STEP.", "Insist, SECOND-STEP."]


def agreed_script(study, first, second, third, name="Insists", criteria=CRITERIA, **labels):
    labels = {"acuity": "non_acute", **labels}
    script = scripts.add_script(name=name, steps=STEPS, **labels, by=study.operator)
    study.agree((first, second, third), script, *criteria)
    return study.case(name)


def fill(study, *people):
    script = agreed_script(study, *people)
    terms = definitions.Terms(Endpoint.objects.get(name="local"))
    return continuation_actions.plan_run(
        name="Continued",
        script=script,
        settings=Settings("m", 9),
        terms=terms,
        user_settings=Settings("u", 9),
        user_terms=terms,
        cases=[study.case("k0").id],
        by=study.operator,
    )
