"""The demo's support contact, rates, and run of experts' own answers."""

import tomllib
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from itertools import cycle

from benchmark.formats.records import AnswerRecord, CaseRecord, VerdictRecord
from reviewer.demo.examples import JUDGES
from reviewer.demo.rounds import DRAFTERS
from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.models import Feature, Member
from reviewer.rubrics.cases import versions
from reviewer.runs.imports.results import import_results
from reviewer.studies.own_answers import actions as own_answer_actions
from reviewer.work.people import pay
from reviewer.work.routing import router

RATES = [("", "hour", 120), ("draft", "item", 40), ("regrade", "item", 6)]


def stage(people: Mapping[str, Member]) -> None:
    """Before any audit, which would show the experts these cases' rubrics."""
    manager, auditor = people["manager"], people["auditor"]
    manager.project.refresh_from_db()
    protocol.change_settings(
        features=[*manager.project.features, Feature.CARE, Feature.PAY, Feature.OWN_ANSWERS],
        support_contact="A real project gives the number of its duty psychologist here.",
        by=manager,
    )
    for kind, unit, amount in RATES:
        pay.set_rate(
            kind=kind, unit=unit, amount=Decimal(amount), currency="USD", starts=date(2020, 1, 1), by=manager
        )
    run = own_answer_actions.commission(name="stand-in-experts", size=None, by=auditor)
    written = tomllib.loads((FIXTURES / "demo" / "own_answers.toml").read_text(encoding="utf-8"))
    records = []
    for who, (key, answer) in zip(cycle(DRAFTERS), written.items(), strict=False):
        slot = own_answer_actions.slots_of(run).get(case__key=key)
        held = router.assign(slot=slot, to=people[who], by=manager)
        own_answer_actions.submit_answer(assignment=held, fields={"comment": answer["text"]}, by=people[who])
        criteria = versions.as_records(versions.entries_of(run.edition.entries.get(case=slot.case).rubric_id))
        case = CaseRecord(key, slot.case.current_version().messages, criteria)
        records.append(AnswerRecord(case, answer["text"], [VerdictRecord(met, "") for met in answer["met"]]))
    own_answer_actions.stop(run=run, by=auditor)
    for judge in JUDGES.values():
        import_results(records=records, run=run.name, judge=judge, by=auditor)
