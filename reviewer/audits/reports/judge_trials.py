"""Scoring any judge against an audit's grades, with no more work from clinicians."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Min, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import TypeAdapter

from benchmark.audits import judge_trials
from benchmark.audits.judge_trials import Trial
from reviewer.audits.lessons.taught import taught_words
from reviewer.audits.models import Audit, Counted, HeldOutUse
from reviewer.audits.reports.findings import Evidence, Item
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Owned, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.models import Judge, Verdict
from reviewer.work.models import Exposure, Secret

USED = EventType("held_out.used", gettext_lazy("Judge scored on held-out grades"))
TRIAL = TypeAdapter(Trial)


def seed_of(row: Owned) -> str:
    """The project's, so that no case is held out of one audit and open in another."""
    return str(row.project_id)


def is_held_out(item: Item) -> bool:
    """A drawn answer goes by its family as that was frozen, as the trial's figures do."""
    case, row = item.selection.case, item.selection.row
    key = row.get("family", case.key) if row else (case.family or case).key
    return judge_trials.is_held_out(seed_of(item.selection), key)


def graded_answers(audit: Audit) -> list[UUID]:
    return list(audit.drawn.filter(side=0, counted__isnull=False).values_list("answer", flat=True).distinct())


def verdicts_of(evidence: Evidence, judge: Judge) -> dict[str, list[bool]]:
    """By answer, in the order of the audit's rubrics, where the judge has every one."""
    return verdicts_of_each(evidence, [judge])[judge]


def verdicts_of_each(evidence: Evidence, judges: Sequence[Judge]) -> dict[Judge, dict[str, list[bool]]]:
    rows = Verdict.objects.filter(judge__in=judges, answer__in=evidence.audit.drawn.values("answer"))
    met: dict[UUID, dict[UUID, dict[tuple[str, int], bool]]] = {j.id: defaultdict(dict) for j in judges}
    for judge, answer, criterion, shown, verdict in rows.values_list(
        "judge", "answer", "criterion", "points_shown", "met"
    ):
        met[judge][answer][str(criterion), shown] = verdict
    return {judge: _in_order(evidence, judge, met[judge.id]) for judge in judges}


def _in_order(
    evidence: Evidence, judge: Judge, met: dict[UUID, dict[tuple[str, int], bool]]
) -> dict[str, list[bool]]:
    found = {}
    for selection in (item.selection for item in evidence.items if item.selection.row):
        keys = list(zip(selection.row["criteria"], map(judge.shown, selection.row["points"]), strict=True))
        if met[selection.answer_id].keys() >= set(keys):
            found[str(selection.answer_id)] = [met[selection.answer_id][key] for key in keys]
    return found


def taught_answers(evidence: Evidence, judges: Sequence[Judge]) -> set[str]:
    """The ids of those with a grade that taught any of these judges, and so cannot test them."""
    taught = taught_words(judge.id for judge in judges)
    return {
        str(item.selection.answer_id)
        for item in evidence.items
        if any((item.selection.answer.likeness, one.author_id) in taught for one in item.gradings)
    }


def scored(
    evidence: Evidence, judge: Judge, *, held_out: bool, verdicts: dict[str, list[bool]] | None = None
) -> Trial:
    """Show a held-out one only through `count_use`."""
    return judge_trials.trial(
        evidence.analysis.runs[0],
        verdicts_of(evidence, judge) if verdicts is None else verdicts,
        seed=seed_of(evidence.audit),
        held_out=held_out,
        taught=taught_answers(evidence, [judge]) if judge.is_taught or judge.panel else (),
    )


def uses(audit: Audit) -> QuerySet[HeldOutUse]:
    """Of these held-out grades, through any audit: a grade can count in several, and in several runs."""
    own = Counted.objects.filter(selection__audit=audit).values("grading")
    sharing = Counted.objects.filter(grading__in=own).values("selection__audit")
    found = HeldOutUse.objects.filter(Q(audit__frame__run=audit.frame.run_id) | Q(audit__in=sharing))
    return found.select_related("judge", "by__user").order_by("at")


@action
def use_held_out(*, audit: Audit, judge: Judge, by: Member) -> HeldOutUse:
    """Asking again, with nothing changed, is the same use."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    require(by, Role.AUDITOR, on=judge)
    found = scored(Evidence(audit), judge, held_out=True)
    if not found.answers:
        raise Refused(
            _("The judge “%(name)s” has judged none of the graded answers that are held out.")
            % {"name": judge.name}
        )
    for use in audit.held_out_uses.filter(judge=judge):
        if TRIAL.validate_python(use.figures) == found:
            return use
    return count_use(audit, judge, TRIAL.dump_python(found, mode="json"), by)


def count_use(audit: Audit, judge: Judge, figures: dict[str, Any], by: Member) -> HeldOutUse:
    """Inside an action. `figures` are a `Trial`'s, and may have more keys."""
    use = HeldOutUse.objects.create(
        project_id=audit.project_id, audit=audit, judge=judge, figures=figures, by=by
    )
    USED.log(by, use.id, content=figures, audit=audit.id, judge=judge.id)
    return use


def first_seen(items: Sequence[Item], project: UUID) -> list[datetime]:
    """When each held-out answer was first shown to someone. It may have shaped any judge made since."""
    held = {item.selection.answer.likeness for item in items if item.marks and is_held_out(item)}
    seen = Exposure.objects.filter(project=project, secret=Secret.VERDICTS)
    return [at for subject, at in seen.values_list("subject").annotate(Min("at")) if subject in held]
