"""The Export page, and its downloads."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from reviewer.audits.visibility import visible_audits
from reviewer.portal.archive import exporter, privacy
from reviewer.portal.exports import catalogue, downloads
from reviewer.portal.exports.plans import Wanted
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Event, Member
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.web.pages import as_id, member_page
from reviewer.rubrics.models import Edition
from reviewer.runs.visibility import sees_results, visible_judges, visible_runs
from reviewer.work import blinding

FORMAT_NAMES = {
    "xlsx": "Excel",
    "csv": "CSV",
    "jsonl": "JSONL",
    "mentalhealthbench": "MentalHealthBench",
    "healthbench": "HealthBench",
}


def _choosable(member: Member) -> dict[str, Any]:
    return {
        "edition": Edition.objects.filter(project=member.project).order_by("-number"),
        "run": visible_runs(member),
        "judge": visible_judges(member),
        "audit": visible_audits(member),
    }


def _page(request: HttpRequest, member: Member, problems: list[str]) -> HttpResponseBase:
    labels = {
        "edition": (_("Edition"), _("As they stand now")),
        "run": (_("Run"), _("All runs")),
        "judge": (_("Judge"), _("All judges")),
        "audit": (_("Audit"), _("All audits")),
    }
    options = {name: list(rows) for name, rows in _choosable(member).items()}
    cards = []
    for what, card in catalogue.CARDS.items():
        kind = catalogue.KINDS[what]
        if kind.is_open_to(member):
            cards.append(
                {
                    "what": what,
                    "kind": card,
                    "choices": [
                        (name, *labels[name], options[name]) for name in kind.choices if options[name]
                    ],
                    # For cases, plain JSONL is one of the two that are named.
                    "formats": [
                        (f, FORMAT_NAMES[f]) for f in kind.formats if (what, f) != ("cases", "jsonl")
                    ],
                    "is_empty": card.needs and not options[card.needs],
                }
            )
    holdouts = Case.objects.filter(project=member.project, is_holdout=True)
    context = {
        "cards": cards,
        "problems": problems,
        "offers_holdouts": member.has(*catalogue.FLAG_ROLES["holdouts"])
        and (holdouts.exists() or (options["edition"] and _frozen_holdouts(member))),
        "offers_names": member.has(*catalogue.FLAG_ROLES["names"]),
        "is_blind": blinding.blinding(member).exists(),
        "results_withheld": member.has(*RESULT_READERS) and not sees_results(member),
    }
    if member.is_manager:
        made = Event.objects.filter(project=member.project, action=exporter.EXPORTED.key)
        context |= {
            "obstacles": privacy.obstacles(member) if member.is_auditor else [_("You are not an auditor.")],
            "archives": made.order_by("-number")[:3],
        }
    return render(request, "portal/export.html", context, status=400 if problems else 200)


def _frozen_holdouts(member: Member) -> bool:
    return Edition.objects.filter(project=member.project, entries__is_holdout=True).exists()


@member_page(*READERS)
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    return _page(request, member, [])


@member_page(*READERS)
def download(request: HttpRequest, member: Member, what: str) -> HttpResponseBase:
    if what not in catalogue.CARDS:
        raise Http404
    asked = request.GET
    chosen = {
        name: get_object_or_404(rows, id=as_id(asked[name]))
        for name, rows in _choosable(member).items()
        if asked.get(name)
    }
    wanted = Wanted(
        what, asked.get("format", ""), **chosen, holdouts="holdouts" in asked, names="names" in asked
    )
    try:
        return downloads.respond(request, member, wanted)
    except Refused as refusal:
        return _page(request, member, refusal.problems)
