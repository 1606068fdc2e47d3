"""Steps that need the product's models. Each runs as a process of its own, in an installation's environment.

`python -m tests.perf.rig.studies STEP` prints its result as JSON. A step is
`generate CASES CLINICIANS DRAWN`, `sign_in` or `judge URL CONCURRENCY`.
"""

import json
import os
import sys


def generate(cases, clinicians, drawn):
    """A judged run, with `drawn` of its answers dealt out for regrading."""
    from reviewer.projects.db import bulk
    from tests import files
    from tests.cohort import LANGUAGES
    from tests.perf.rig import full_size
    from tests.study import Study

    study, rows = Study(), list(full_size.cases(int(cases)))
    study.load(files.jsonl(*rows))
    run = study.load(full_size.results(rows, 1), run="run").run
    for n in range(int(clinicians)):
        study.join(f"Clinician{n}", languages=LANGUAGES, treats_minors=True)
    study.draw(run, size=int(drawn), seed="benchmark", allocation="precision")
    bulk.refresh_statistics()


def sign_in():
    """Each clinician's cookies."""
    from django.test import Client

    from reviewer.projects.models import Member

    found = []
    for member in Member.objects.filter(is_operator=False).select_related("user").order_by("email"):
        (client := Client()).force_login(member.user)
        found.append({name: cookie.value for name, cookie in client.cookies.items()})
    return found


def judge(url, concurrency):
    """Pause any judge that is running, and leave a new one for the workers."""
    from benchmark.providers.calls import Settings
    from reviewer.portal.commands import operator_of
    from reviewer.runs import definitions, endpoints
    from reviewer.runs.execution import operations
    from reviewer.runs.models import Judge, Operation, Run

    by, concurrency = operator_of("study"), int(concurrency)
    for running in Operation.objects.filter(state=Operation.State.RUNNING):
        operations.pause(operation=running, by=by)
    endpoint = endpoints.for_command(
        provider="openai", base_url=url, concurrency=concurrency, per_minute=None
    )
    operation = definitions.plan_judging(
        run=Run.objects.get(),
        name=f"judge {Judge.objects.count()}",
        settings=Settings("m", definitions.VERDICT_TOKENS),
        terms=definitions.Terms(endpoint, concurrency),
        by=by,
    )
    operations.start(operation=operation, by=by)


if __name__ == "__main__":
    import django
    from django.conf import settings

    from reviewer import folders

    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewer.settings"
    folders.prepare_data_folder()
    django.setup()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

    from reviewer.portal.ops import database

    database.prepare()
    step = {"generate": generate, "sign_in": sign_in, "judge": judge}[sys.argv[1]]
    print(json.dumps(step(*sys.argv[2:])))
