"""Gathering an audit's bundle."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from benchmark.audits import serialization
from benchmark.audits.analysis import Analysis
from benchmark.audits.design import Row
from benchmark.bundles import format as bundle_format
from benchmark.bundles.format import Bundle
from benchmark.bundles.verification import DISCLOSED
from benchmark.digests import canonical, digest
from benchmark.formats.records import Json, turns
from reviewer import __version__
from reviewer.audits.exports.provenance import manifest_to_pass_on
from reviewer.audits.grades import seals
from reviewer.audits.models import Audit, Grade, Ruling, Selection
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling import population as populations
from reviewer.projects.errors import NotPermitted
from reviewer.projects.events import EventType, body_of
from reviewer.projects.long_actions import Changes, Outdated, plan_then_store
from reviewer.projects.models import Event, Member
from reviewer.projects.permissions import RESULT_READERS, hold_cases, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric
from reviewer.rubrics.rounds.outcomes import FINAL
from reviewer.runs import visibility
from reviewer.runs.models import Answer
from reviewer.runs.repeats import repeats_of, with_repeats
from reviewer.work import blinding
from reviewer.work.models import Secret

EXPORTED = EventType("bundle.exported", gettext_lazy("Audit's bundle made"))


def exposures(audit: Audit, with_text: bool) -> list[blinding.ExposureKey]:
    """The frame has the verdicts on every answer, drawn or not."""
    answers = Answer.objects.filter(run__in=audit.frame.run_ids)
    found = visibility.verdict_exposures(answers.values_list("likeness", "case"))
    cases = {c for pair in audit.drawn.values_list("case", "rubric__case") for c in pair} if with_text else []
    return [*found, *blinding.of_cases(Secret.ANSWERS, cases), *blinding.of_cases(Secret.RUBRIC, cases)]


def export_bundle(*, audit: Audit, by: Member, with_text: bool = False) -> bytes:
    """Private holdouts' text is never in it."""
    require(by, *RESULT_READERS, on=audit)
    if not visibility.sees_results(by):
        raise NotPermitted
    blinding.show(exposures=exposures(audit, with_text), to=by)
    sampling_actions.record_look(audit=audit, by=by)
    # What was frozen cannot change, so it is read before any lock is taken.
    frame = [bundle_format.as_listed(row) for stratum in audit.strata.all() for row in stratum.rows]
    rounds, mark = _rounds(audit, frame), "m" + secrets.token_hex(8)
    bundle, analysis, figures = plan_then_store(by, partial(_snapshot, audit, frame, rounds, with_text, mark))
    last = Event.objects.get(project=audit.project_id, action=EXPORTED.key, details__mark=mark)
    events = list(_events(audit, last.number, {digest(basis) for basis in rounds}))
    return replace(bundle, events=events).packed(figures, analysis)


def _snapshot(
    audit: Audit,
    frame: Sequence[Row],
    rounds: Sequence[Json],
    with_text: bool,
    mark: str,
    changes: Changes,
    by: Member,
) -> tuple[Bundle, Analysis, Json]:
    """The bundle without its events, and the event that commits to it, which `mark` finds again."""
    # A grading or ruling that joined the chain before this event, but after the reading below, would be
    # missing from the bundle. An answer that was not drawn can be ruled on, so its case is locked too.
    cases = {*audit.selections.values_list("case", flat=True), *map(UUID, {row["case"] for row in frame})}
    if changes.is_locked:
        hold_cases(cases)
    work = _work_on(audit)
    if not changes.is_locked:
        changes.then(_require_unchanged, audit, cases, work)
    analysis = Evidence(audit).analysis
    rulings, kept_rulings = _rulings(audit, frame)
    kept = {"gradings": sampling_actions.kept_gradings(audit), "rulings": kept_rulings}
    bundle = Bundle(
        about=_about(audit, analysis) | ({"kept": kept} if any(kept.values()) else {}),
        frame=frame,
        gradings=_gradings(audit),
        rulings=rulings,
        rounds=rounds,
        events=[],
        texts=sorted(_texts(audit), key=lambda text: text["answer"]) if with_text else [],
        manifest=_manifest(audit),
    )
    figures = serialization.as_json(analysis)
    hashes = bundle_format.file_hashes(bundle.files(figures, analysis), bundle.about["salt"])
    changes.log(EXPORTED, by, audit.id, counted=work[0], files=hashes, mark=mark)
    return bundle, analysis, figures


def _work_on(audit: Audit) -> tuple[str, int]:
    """The seal of its gradings, and the number of the project's rulings."""
    return sampling_actions.counted_seal(audit), Ruling.objects.filter(project=audit.project_id).count()


def _require_unchanged(audit: Audit, cases: set[UUID], work: tuple[str, int]) -> None:
    hold_cases(cases)
    if _work_on(audit) != work:
        raise Outdated


def _about(audit: Audit, analysis: Analysis) -> Json:
    frame = audit.frame
    return {
        "format": bundle_format.FORMAT,
        "version": bundle_format.VERSION,
        "product_version": __version__,
        "salt": secrets.token_hex(16),
        "chain": str(audit.project_id),
        "audit": str(audit.id),
        "design": frame.design.as_json(),
        "drawn": [stratum.sampled for stratum in analysis.runs[0].strata],
        "seed_was_chosen": frame.seed_was_chosen,
        "unscored": frame.unscored,
        "asked_for": populations.answers_asked_for(frame.run),
        **({"script": frame.run.kind.rubric_name(frame.run)} if frame.run.rubric_case_id else {}),
    }


def _manifest(audit: Audit) -> Json:
    baseline = audit.frame.baseline
    of_baseline = {"baseline": manifest_to_pass_on(baseline)} if baseline else {}
    return manifest_to_pass_on(audit.frame.run) | of_baseline


def _gradings(audit: Audit) -> list[Json]:
    counted, grades = sampling_actions.counted(audit), defaultdict(list)
    for grade in Grade.objects.filter(grading__in=counted).defer("comment"):
        grades[grade.grading_id].append(grade)
    return [seals.grading_facts(grading, grades[grading.id]) for grading in counted.select_related("author")]


def _rulings(audit: Audit, frame: Sequence[Row]) -> tuple[list[Json], dict[str, list[str]]]:
    """With those that were later corrected, and the answers of each that counts for more than its own."""
    in_frame = {answer["id"] for row in frame for answer in row["answers"]}
    answers = Answer.objects.filter(run__in=audit.frame.run_ids)
    rulings = Ruling.objects.filter(referral__answer__in=with_repeats(answers))
    repeats, listed, kept = repeats_of(rulings, "referral__answer", answers), [], {}
    for ruling in rulings.select_related("referral", "author").order_by("id"):
        if counts_for := sorted(in_frame.intersection(map(str, repeats.get(ruling.referral.answer_id, ())))):
            listed.append(seals.ruling_facts(ruling))
            if counts_for != [str(ruling.referral.answer_id)]:
                kept[str(ruling.id)] = counts_for
    return listed, kept


def _rounds(audit: Audit, frame: Sequence[Row]) -> list[Json]:
    rubrics = {row["rubric"] for row in frame}
    agreed = Rubric.objects.filter(project=audit.project_id, round__isnull=False)
    own = [basis for basis in agreed.values_list("basis", flat=True) if basis and basis["rubric"] in rubrics]
    return sorted(own, key=lambda basis: basis["rubric"])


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


def quotable(audit: Audit) -> QuerySet[Selection]:
    """The drawn answers whose case and rubric may be quoted in a file: no holdout's, and none erased."""
    drawn = audit.drawn.filter(case__is_holdout=False, case__erased_at=None)
    return drawn.filter(rubric__case__is_holdout=False, rubric__case__erased_at=None)  # if it is borrowed


def _texts(audit: Audit) -> Iterator[dict[str, Any]]:
    drawn = quotable(audit).filter(answer__run__erased_at=None)
    entries = versions.entries_by_rubric(Rubric.objects.filter(id__in=drawn.values("rubric")))
    for selection in drawn.select_related("answer", "rubric__case_version", "project").defer("row"):
        answer = selection.answer
        yield {
            "answer": str(answer.id),
            "conversation": _messages(selection.rubric.case_version.messages),
            "criteria": [entry.text for entry in entries[selection.rubric_id]],
            "text": answer.text,
            **({"opening": _messages(answer.case_version.messages)} if answer.borrows_rubric else {}),
            "canary": selection.rubric.case_version.canary or selection.project.canary,
        }


def _messages(messages: Sequence[Json]) -> list[Json]:
    """Without an imported file's other fields, which no grader saw and no rubric's digest covers."""
    return [{"role": role, "content": content} for role, content in turns(messages)]
