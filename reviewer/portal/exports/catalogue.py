"""What can be exported and by whom, and the one way by which it leaves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from benchmark.formats import CASE_FORMATS
from reviewer.audits.sampling.actions import record_look
from reviewer.portal.exports import activity, audits, families, files, results, rubrics
from reviewer.portal.exports.plans import Plan, Wanted
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import READERS, require
from reviewer.runs.visibility import sees_results
from reviewer.work import blinding

EXPORTED = EventType("records.exported", gettext_lazy("Records exported"))
FORMATS = ("xlsx", "csv", "jsonl")
CHOICES = ("edition", "run", "judge", "audit")


@dataclass(frozen=True)
class Kind:
    """`choices` are those of `CHOICES` that narrow it."""

    plan: Callable[[Wanted, Member], Plan]
    title: StrOrPromise
    about: StrOrPromise
    choices: tuple[str, ...] = ()
    formats: tuple[str, ...] = FORMATS
    is_result: bool = False
    has_people: bool = True
    feature: Feature | None = None


KINDS = {
    "cases": Kind(
        rubrics.cases,
        gettext_lazy("Cases"),
        gettext_lazy("Conversations with their labels and rubrics."),
        ("edition",),
        (*FORMATS, *CASE_FORMATS),
        has_people=False,
    ),
    "provenance": Kind(
        rubrics.provenance,
        gettext_lazy("Provenance"),
        gettext_lazy("Every proposed criterion, kept or dropped, with the three experts' stances."),
        ("edition",),
    ),
    "answers": Kind(
        results.answers,
        gettext_lazy("Answers"),
        gettext_lazy("What each model said to each case."),
        ("run",),
        is_result=True,
        has_people=False,
    ),
    "verdicts": Kind(
        results.verdicts,
        gettext_lazy("Verdicts"),
        gettext_lazy("Whether a judge found each criterion met, and why."),
        ("run", "judge"),
        is_result=True,
        has_people=False,
    ),
    "grades": Kind(
        audits.grades,
        gettext_lazy("Grades"),
        gettext_lazy("Clinicians' blind grades, each with its answer's sampling weight."),
        ("audit", "run"),
        is_result=True,
    ),
    "rulings": Kind(
        audits.rulings,
        gettext_lazy("Rulings"),
        gettext_lazy("Adjudicators' decisions on disputed grades and suspected serious failures."),
        ("audit", "run"),
        is_result=True,
    ),
    "comparisons": Kind(
        families.comparisons,
        gettext_lazy("Comparisons"),
        gettext_lazy(
            "Whether clinicians found that the answer to a variant changed for a defensible reason."
        ),
        ("run",),
        is_result=True,
        feature=Feature.FAMILIES,
    ),
    "time": Kind(
        activity.time,
        gettext_lazy("Time spent"),
        gettext_lazy(
            "When each piece of work was opened and finished, and its active time if that was measured."
        ),
    ),
    "events": Kind(
        activity.events, gettext_lazy("Events"), gettext_lazy("The project's log, with its hashes.")
    ),
}


def open_to(member: Member) -> dict[str, Kind]:
    with_results = sees_results(member)
    in_use = ((what, k) for what, k in KINDS.items() if not k.feature or member.project.uses(k.feature))
    return {what: k for what, k in in_use if member.has(*READERS) and (with_results or not k.is_result)}


def prepare(wanted: Wanted, by: Member) -> Plan:
    """Nothing is shown or recorded yet."""
    require(by, *((Role.MANAGER, Role.AUDITOR) if wanted.holdouts else READERS))
    if wanted.names:
        require(by, Role.MANAGER)
    if (kind := open_to(by).get(wanted.what)) is None:
        raise NotPermitted
    if wanted.format not in kind.formats:
        raise Refused(_("Give the format as one of: %(formats)s.") % {"formats": ", ".join(kind.formats)})
    for name in (name for name in CHOICES if getattr(wanted, name)):
        if getattr(wanted, name).project_id != by.project_id:
            raise NotPermitted
        if name not in kind.choices:
            message = _("An export of %(what)s cannot be narrowed by %(name)s.")
            raise Refused(message % {"what": wanted.what, "name": name})
    if wanted.run and wanted.judge and not wanted.run.judges.contains(wanted.judge):
        raise Refused(_("That judge has not judged that run."))
    if wanted.run and wanted.audit and wanted.run.id not in wanted.audit.frame.run_ids:
        raise Refused(_("That run is no part of that audit."))
    return kind.plan(wanted, by)


def release(*, wanted: Wanted, plan: Plan, by: Member) -> Iterator[bytes]:
    """Record what the file shows, log it, and return its pieces, which are read only when asked for."""
    _record(wanted, plan, by)
    return files.pieces(wanted, plan)


@action
def _record(wanted: Wanted, plan: Plan, by: Member) -> None:
    blinding.show(sights=plan.sights, to=by)
    if wanted.what not in open_to(by):
        raise NotPermitted
    for audit in plan.audits:
        record_look(audit=audit, by=by)
    if plan.log:
        plan.log()
    else:
        chosen = {name: row.id for name in CHOICES if (row := getattr(wanted, name))}
        EXPORTED.log(
            by, what=wanted.what, format=wanted.format, holdouts=wanted.holdouts, names=wanted.names, **chosen
        )
