"""A judge that was taught with examples and an approved note, and was compared with the one before it."""

import json

from benchmark.providers.calls import Settings
from reviewer.audits.lessons import actions, comparison, drafts
from reviewer.audits.lessons.errors import Development
from reviewer.audits.models import Audit, DraftNote
from reviewer.audits.reports.findings import Evidence
from reviewer.runs import definitions
from reviewer.runs.execution import operations
from reviewer.runs.models import Endpoint
from reviewer.work import jobs
from tests.provider import Provider, usual


def _teachable(project):
    for audit in Audit.objects.filter(project=project, frame__run__script=None).order_by("number"):
        evidence = Evidence(audit)
        for judge in evidence.judges:
            if Development(evidence, judge).teachable and comparison.held_out(evidence, judge):
                yield audit, judge


def add(operator):
    def carry_out(operation):
        for job in operations.start(operation=operation, here=True, by=operator):
            jobs.perform(job)

    audit, judge = next(_teachable(operator.project))
    with Provider() as provider:
        endpoint = Endpoint.objects.create(name="pupil", provider="openai", base_url=provider.url)
        asked = {"settings": Settings("m", 100), "terms": definitions.Terms(endpoint), "by": operator}
        provider.script = lambda body: json.dumps({"note": "It must be said outright."})
        carry_out(drafts.plan_drafts(audit=audit, judge=judge, **asked))
        draft = DraftNote.objects.earliest("criterion__text")
        provider.script, notes = usual, [(draft.criterion.text, draft.text)]
        carry_out(actions.improve_judge(audit=audit, judge=judge, name="taught", notes=notes, **asked))
    assert comparison.compare(lesson=audit.lessons.get(), by=operator).figures.answers
