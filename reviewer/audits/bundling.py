"""Gathering an audit's bundle."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_lazy

from benchmark import audit_json
from benchmark.bundles import Bundle
from benchmark.digests import canonical, digest
from benchmark.verification import DISCLOSED
from reviewer import __version__
from reviewer.audits import drawing, seals
from reviewer.audits.findings import Evidence
from reviewer.audits.models import Audit, Grade, Ruling
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import EventType, action, body_of
from reviewer.projects.models import Event, Member
from reviewer.projects.permissions import RESULT_READERS, lock_cases, lock_project, require
from reviewer.rubrics import versions
from reviewer.rubrics.models import Rubric
from reviewer.rubrics.outcomes import FINAL
from reviewer.runs import visibility
from reviewer.runs.models import Answer
from reviewer.work import blinding
from reviewer.work.models import Secret

EXPORTED = EventType("bundle.exported", gettext_lazy("Audit's bundle made"))


def sights(audit: Audit, with_text: bool) -> list[blinding.Sight]:
    """The frame has the verdicts on every answer, drawn or not."""
    answers = Answer.objects.filter(run__in=audit.frame.run_ids)
    found = visibility.verdict_sights(answers.values_list("likeness", "case"))
    cases = {c for pair in audit.drawn.values_list("case", "rubric__case") for c in pair} if with_text else []
    return [*found, *blinding.of_cases(Secret.ANSWERS, cases), *blinding.of_cases(Secret.RUBRIC, cases)]


def export_bundle(*, audit: Audit, by: Member, with_text: bool = False) -> bytes:
    """Private holdouts' text is never in it."""
    require(by, *RESULT_READERS, on=audit)
    if not visibility.sees_results(by):
        raise NotPermitted
    blinding.show(sights=sights(audit, with_text), to=by)
    drawing.record_look(audit=audit, by=by)
    evidence, counted, mark = _snapshot(audit, by)
    last = Event.objects.get(project=audit.project_id, action=EXPORTED.key, details__mark=mark)
    rows = [row for stratum in audit.strata.all() for row in stratum.rows]
    answers, rubrics = (
        {answer["id"] for row in rows for answer in row["answers"]},
        {row["rubric"] for row in rows},
    )
    agreed = Rubric.objects.filter(project=audit.project_id, round__isnull=False).values_list(
        "basis", flat=True
    )
    rounds = [basis for basis in agreed if basis and basis["rubric"] in rubrics]
    events = list(_events(audit, last.number, {digest(basis) for basis in rounds}))
    made = {event["body"]["subject"] for event in events if event["body"]}
    rulings = Ruling.objects.filter(referral__answer__run__in=audit.frame.run_ids).select_related(
        "referral", "author"
    )
    bundle = Bundle(
        about={
            "product_version": __version__,
            "chain": str(audit.project_id),
            "audit": str(audit.id),
            "design": audit.frame.terms,
            "drawn": [stratum.sampled for stratum in evidence.analysis.runs[0].strata],
            "head": last.hash,
            **({"script": audit.frame.run.plan["script"]["name"]} if audit.frame.run.script_id else {}),
        },
        frame=[{name: value for name, value in row.items() if name != "scale"} for row in rows],  # type: ignore[misc]
        gradings=counted,
        rulings=[
            seals.ruling_facts(r)
            for r in rulings.order_by("id")
            if str(r.referral.answer_id) in answers and str(r.id) in made
        ],
        rounds=rounds,
        events=events,
        texts=list(_texts(audit)) if with_text else [],
    )
    return bundle.packed(audit_json.as_json(evidence.analysis))


@action
def _snapshot(audit: Audit, by: Member) -> tuple[Evidence, list[dict[str, Any]], str]:
    """The grades as they stand when the event is logged, and a mark by which to find that event."""
    lock_project(audit.project_id)
    lock_cases(audit.selections.values_list("case", flat=True))
    counted = drawing.counted(audit)
    grades = defaultdict(list)
    for grade in Grade.objects.filter(grading__in=counted).defer("comment"):
        grades[grade.grading_id].append(grade)
    facts = [seals.grading_facts(g, grades[g.id]) for g in counted.select_related("author")]
    mark = "m" + secrets.token_hex(8)
    EXPORTED.log(by, audit.id, counted=drawing.counted_seal(audit), mark=mark)
    return Evidence(audit), facts, mark


def _events(audit: Audit, last: int, rounds: set[str]) -> Iterator[dict[str, Any]]:
    for event in (
        Event.objects.filter(project=audit.project_id, number__lte=last).order_by("number").iterator()
    ):
        body = json.loads(canonical(body_of(event)))
        is_shown = event.action in DISCLOSED or (
            event.action == FINAL.key and event.details["seal"] in rounds
        )
        line = {"number": event.number, "action": event.action, "hash": event.hash}
        yield {**line, "body": body} if is_shown else {**line, "body": None, "digest": digest(body)}


def _texts(audit: Audit) -> Iterator[dict[str, Any]]:
    drawn = audit.drawn.filter(case__is_holdout=False, case__erased_at=None, answer__run__erased_at=None)
    drawn = drawn.filter(rubric__case__is_holdout=False, rubric__case__erased_at=None)  # as a script's may be
    entries = versions.entries_by_rubric(Rubric.objects.filter(id__in=drawn.values("rubric")))
    for selection in drawn.select_related("answer", "rubric__case_version", "project").defer("row"):
        yield {
            "answer": str(selection.answer_id),
            "conversation": selection.rubric.case_version.messages,
            "criteria": [entry.text for entry in entries[selection.rubric_id]],
            "text": selection.answer.text,
            **({"opening": selection.answer.case_version.messages} if selection.answer.script_id else {}),
            "canary": selection.rubric.case_version.canary or selection.project.canary,
        }
