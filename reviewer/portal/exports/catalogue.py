"""Every kind of export, declared once for the pages, the command and the API."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from benchmark.formats import CASE_FORMATS
from reviewer.portal.exports import activity, audits, documents, families, results, rubrics
from reviewer.portal.exports.plans import DocumentPlan, TablePlan, Wanted
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import READERS
from reviewer.runs.visibility import sees_results

TABLE_FORMATS = ("xlsx", "csv", "jsonl")
# Whatever the kind, only these roles may ask for private holdouts or real names.
FLAG_ROLES = {"holdouts": (Role.MANAGER, Role.AUDITOR), "names": (Role.MANAGER,)}


def _is_reader(member: Member) -> bool:
    return member.has(*READERS)


def _is_auditor_with_results(member: Member) -> bool:
    return member.is_auditor and sees_results(member)


def _is_manager_and_auditor(member: Member) -> bool:
    return member.is_manager and member.is_auditor


@dataclass(frozen=True)
class Card:
    """How the Export page offers a table. It is empty until the project has what it `needs`."""

    title: StrOrPromise
    about: StrOrPromise
    needs: str | None = None
    has_people: bool = True


@dataclass(frozen=True)
class Kind:
    """`plan` says what one file shows, what is logged, how it is written and what it is called.

    `choices` and `flags` are the fields of `Wanted` that it takes. A kind with no `card` is downloaded from
    the page of its subject.
    """

    plan: Callable[[Wanted, Member], TablePlan | DocumentPlan]
    who: Callable[[Member], bool]
    formats: tuple[str, ...] = TABLE_FORMATS
    default_format: str | None = None
    choices: tuple[str, ...] = ()
    flags: tuple[str, ...] = ("holdouts", "names")
    feature: Feature | None = None
    card: Card | None = None
    is_open_to_tokens: bool = True

    def is_open_to(self, member: Member) -> bool:
        is_switched_on = not self.feature or member.project.uses(self.feature)
        return is_switched_on and self.who(member)


KINDS = {
    "cases": Kind(
        rubrics.cases,
        who=_is_reader,
        formats=(*TABLE_FORMATS, *CASE_FORMATS),
        choices=("edition",),
        card=Card(_("Cases"), _("Conversations with their labels and rubrics."), has_people=False),
    ),
    "provenance": Kind(
        rubrics.provenance,
        who=_is_reader,
        default_format="jsonl",
        choices=("edition",),
        card=Card(
            _("Provenance"), _("Every proposed criterion, kept or dropped, with each expert's stance.")
        ),
    ),
    "answers": Kind(
        results.answers,
        who=sees_results,
        choices=("run",),
        card=Card(_("Answers"), _("What each model said to each case."), needs="run", has_people=False),
    ),
    "verdicts": Kind(
        results.verdicts,
        who=sees_results,
        choices=("run", "judge"),
        card=Card(
            _("Verdicts"),
            _("Whether a judge found each criterion met, and why."),
            needs="run",
            has_people=False,
        ),
    ),
    "grades": Kind(
        audits.grades,
        who=sees_results,
        choices=("audit", "run"),
        card=Card(
            _("Grades"), _("Clinicians' blind grades, each with its answer's sampling weight."), needs="audit"
        ),
    ),
    "rulings": Kind(
        audits.rulings,
        who=sees_results,
        choices=("audit", "run"),
        card=Card(
            _("Rulings"),
            _("Adjudicators' decisions on disputed grades and suspected serious failures."),
            needs="run",
        ),
    ),
    "comparisons": Kind(
        families.comparisons,
        who=sees_results,
        choices=("run",),
        feature=Feature.FAMILIES,
        card=Card(
            _("Comparisons"),
            _("Whether clinicians found that the answer to a variant changed for a defensible reason."),
            needs="run",
        ),
    ),
    "time": Kind(
        activity.time,
        who=_is_reader,
        card=Card(
            _("Time spent"),
            _("When each piece of work was opened and finished, and its active time if that was measured."),
        ),
    ),
    "events": Kind(
        activity.events, who=_is_reader, card=Card(_("Events"), _("The project's log, with its hashes."))
    ),
    "sample": Kind(documents.sample, who=sees_results, formats=("csv",), choices=("audit",), flags=()),
    "worksheet": Kind(
        documents.worksheet, who=_is_auditor_with_results, formats=("xlsx",), choices=("audit",), flags=()
    ),
    "report": Kind(
        documents.report,
        who=sees_results,
        formats=("html",),
        choices=("audit", "gate", "run"),
        flags=("text",),
    ),
    "bundle": Kind(documents.bundle, who=sees_results, formats=("zip",), choices=("audit",), flags=("text",)),
    "paper": Kind(documents.paper, who=sees_results, formats=("zip",), choices=("audit",), flags=("text",)),
    "archive": Kind(
        documents.archive,
        who=_is_manager_and_auditor,
        formats=("zip",),
        flags=(),
        is_open_to_tokens=False,  # it holds real names
    ),
}
# The tables on the Export page.
CARDS = {what: kind.card for what, kind in KINDS.items() if kind.card}
