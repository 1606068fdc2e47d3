"""Answers and verdicts, in the columns of a results table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from reviewer.portal.exports.plans import Row, TablePlan, Wanted, in_batches, without_private
from reviewer.projects.models import CaseVersion, Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.runs import visibility
from reviewer.runs.explanations import Explanations
from reviewer.runs.models import Answer, Judge, Run, Verdict
from reviewer.runs.reports.cautions import two_person_share
from reviewer.work import blinding
from reviewer.work.models import Secret

Listed = list[tuple[Run, list[UUID]]]


def _listed(wanted: Wanted, by: Member) -> tuple[Listed, list[blinding.ExposureKey], list[str]]:
    """Even a bare answer is named with its model, which a grader must not know."""
    runs = visibility.visible_runs(by)
    runs = runs.filter(id=wanted.run.id) if wanted.run else runs
    runs = runs.filter(judges=wanted.judge) if wanted.judge else runs
    ids: dict[UUID, tuple[Run, list[UUID]]] = {run.id: (run, []) for run in runs}
    answers, notices = without_private(Answer.objects.filter(run__in=ids), wanted, by)
    if erased := answers.filter(text="", length__gt=0).count():
        notices.append(_("Answers that were erased, and have no text: %(n)d.") % {"n": erased})
    for run, _answers in ids.values() if two_person.ids_in(by.project_id) else ():
        notices += [f"{run.name}. {caution}" for caution in two_person_share(run).cautions]
    seen = set()
    for id, run, likeness, case in answers.order_by("case__position", "number").values_list(
        "id", "run", "likeness", "case"
    ):
        ids[run][1].append(id)
        seen.add((likeness, case))
    exposures = [
        *visibility.verdict_exposures(seen),
        *blinding.of_cases(Secret.ANSWERS, {c for _l, c in seen}),
    ]
    return list(ids.values()), exposures, notices


def answers(wanted: Wanted, by: Member) -> TablePlan:
    listed, exposures, notices = _listed(wanted, by)
    if len(listed) > 1:
        notices.append(_("This file has several runs. To import it again, export one at a time."))
    rows = (row for run, ids in listed for some in in_batches(ids) for _a, _r, row in _answers(run, some))
    return TablePlan(rows, exposures=exposures, notices=notices)


def verdicts(wanted: Wanted, by: Member) -> TablePlan:
    listed, exposures, notices = _listed(wanted, by)
    pairs = [
        (run, judge, ids)
        for run, ids in listed
        for judge in run.judges.all()
        if wanted.judge in (None, judge)
    ]
    if len(pairs) > 1:
        notices.append(_("This file has several runs or judges. To import it again, export one of each."))
    exposures += blinding.of_cases(Secret.RUBRIC, {case for _s, case, _subject in exposures})
    readable = Explanations(by, holdouts=wanted.holdouts)
    exposures += [
        key for judge in {judge for _run, judge, _ids in pairs} for key in readable.exposures(judge)
    ]
    rows = (
        row
        for run, judge, ids in pairs
        for some in in_batches(ids)
        for row in _verdicts(run, judge, some, readable)
    )
    return TablePlan(rows, exposures=exposures, notices=notices)


def _answers(run: Run, ids: Sequence[UUID]) -> Iterator[tuple[UUID, UUID, Row]]:
    """Each with the rubric that it is scored on, and that rubric's conversation."""
    found = Answer.objects.select_related("case").defer("sent").in_bulk(ids)
    entries = run.edition.entries.filter(case__in={answer.case_id for answer in found.values()})
    pinned = {case: rest for case, *rest in entries.values_list("case", "rubric", "rubric__case_version")}
    wordings = CaseVersion.objects.only("messages", "canary").in_bulk([v for _r, v in pinned.values()])
    for answer in (found[id] for id in ids):
        rubric, version = pinned[answer.case_id]
        wording = wordings[version]
        row = {
            "run": run,
            "answer": answer,
            "version": wording,
            "canary": wording.canary or run.project.canary,
        }
        yield answer.id, rubric, row


def _verdicts(run: Run, judge: Judge, ids: Sequence[UUID], readable: Explanations) -> Iterator[Row]:
    """A criterion with no verdict has a row too, with `met` empty. It must never read as "not met"."""
    listed = list(_answers(run, ids))
    entries: dict[UUID, list[RubricEntry]] = versions.entries_by_rubric({rubric for _a, rubric, _r in listed})
    given: dict[UUID, dict[tuple[UUID, int], tuple[bool, str]]] = defaultdict(dict)
    stored = Verdict.objects.filter(answer__in=ids, judge=judge)
    for answer, criterion, shown, met, why in stored.values_list(
        "answer", "criterion", "points_shown", "met", "explanation"
    ):
        given[answer][criterion, shown] = met, why
    for answer, rubric, row in listed:
        for entry in entries[rubric]:
            verdict = given[answer].get((entry.criterion_id, judge.shown(entry.points)))
            said = (
                {"met": verdict[0], "explanation": readable.of(judge, entry.text, verdict[1])}
                if verdict
                else {}
            )
            yield {**row, "judge": judge, "entry": entry, **said}
