"""The list of cases, and one case with its rubric and how that came to be."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from benchmark.formats.records import MODEL_WRITTEN
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import READERS, name_for
from reviewer.projects.web.pages import member_page, page_of
from reviewer.rubrics.cases import origins, requirements, search, versions
from reviewer.rubrics.editions import diff
from reviewer.rubrics.forms import BriefForm, ReasonForm
from reviewer.rubrics.models import Round, RubricEntry, StandingRule
from reviewer.rubrics.reports import provenance
from reviewer.rubrics.rounds import earlier_drafts, third_reviews
from reviewer.rubrics.shared.library import Library
from reviewer.rubrics.shared.visibility import sees_points
from reviewer.rubrics.visibility import sees_failed_rounds, sees_rubric, visible_cases, visible_rounds
from reviewer.work import blinding
from reviewer.work.assignments import oversight
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret
from reviewer.work.routing.eligibility import Bar
from reviewer.work.routing.shortages import shortages


@member_page()
def cases(request: HttpRequest, member: Member) -> HttpResponseBase:
    asked, visible = request.GET.dict(), visible_cases(member)
    titles = {
        "stage": _("Stage"),
        "acuity": _("Urgency"),
        "persona": _("Who is asking"),
        "language": _("Language"),
        "theme": _("Theme"),
        "only": _("Only"),
    }
    choices = search.filter_choices(member.project) if member.has(*READERS) else {}
    context = {
        "page": page_of(request, search.matching(visible, asked)),
        "filters": [(name, titles[name], options, asked.get(name, "")) for name, options in choices.items()],
        "is_filtered": any(value for name, value in asked.items() if name != "page"),
    }
    return render(request, "rubrics/cases.html", context)


def _namer(viewer: Member) -> Callable[[UUID | None], str]:
    """Names for managers and auditors, pseudonyms for observers, and for experts only their own."""
    members = {
        member.id: member for member in Member.objects.filter(project=viewer.project).select_related("user")
    }

    def name(id: UUID | None) -> str:
        if id == viewer.id:
            return _("you")
        return name_for(viewer, members[id]) if id and viewer.has(*READERS) else ""

    return name


def _told(history: provenance.History, name: Callable[[UUID | None], str]) -> dict[str, Any]:
    round = history.round
    return {
        "history": history,
        "round": round,
        "people": [
            (_("Expert A"), name(round.drafter_a_id)),
            (_("Expert B"), name(round.drafter_b_id)),
            *([] if round.is_two_person else [(_("Adjudicator"), name(round.adjudicator_id))]),
        ],
        "waivers": [(waiver, name(waiver.member_id)) for waiver in history.waivers],
        "unmet": [(unmet, name(unmet.member.id), history.seat_label(unmet)) for unmet in history.unmet],
        "unassessed": sorted({name(w.author_id) for w in history.submissions if Bar.ENTRY in w.waived}),
        "guidelines": sorted({work.guidelines_number for work in history.submissions}),
        "voided": sum(found.author_id != round.adjudicator_id for found in history.adjudications),
    }


def records_of(rounds: QuerySet[Round], viewer: Member) -> list[dict[str, Any]]:
    """What `rubrics/round.html` shows of each round, the latest first."""
    name = _namer(viewer)
    return [_told(history, name) for history in provenance.histories(rounds.order_by("-number"))]


def _with_library(member: Member, case: Case, entries: Sequence[RubricEntry]) -> dict[str, Any]:
    """A rubric's entries by where they come from, and those that a manager could share."""
    rules = StandingRule.objects.select_related("round").in_bulk({e.standing_id for e in entries} - {None})
    own = [entry for entry in entries if entry.is_own]
    found: dict[str, Any] = {
        "own_entries": own,
        "standing_entries": [(e, rules[e.standing_id]) for e in entries if e.standing_id and not e.is_own],
    }
    if member.is_manager and case.is_conversation and own:
        library = Library(member.project_id)
        found["to_share"] = [entry for entry in own if entry.text and not library.find(entry.text)]
    return found


@member_page()
def case(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case = get_object_or_404(visible_cases(member), id=id)
    context: dict[str, Any] = {"case": case, "conversation": case.current_version().messages}
    context["is_reader"] = member.has(*READERS)
    rubric = case.rubrics.filter(number=case.rubric_number).first()
    entries = versions.entries_of(rubric.id if rubric else None)
    has_standing = case.is_standing_set or any(entry.standing_id for entry in entries)
    if has_standing and not sees_points(member):
        context["are_standing_points_hidden"] = True
    elif sees_rubric(member, case.id):
        told = records_of(visible_rounds(member).filter(case=case), member)
        current = next((item for item in told if rubric and item["round"].id == rubric.round_id), None)
        took_part = any(rubric and item["round"] == rubric.own_round for item in told)
        entries = entries if took_part or member.has(*READERS) else []
        exposures = blinding.of_cases(Secret.RUBRIC, [case.id] if told or entries else [])
        # Anyone but a reader is one of the rubric's own authors, and has nothing to lose.
        if member.has(*READERS) and (warning := warning_before(request, member, exposures)):
            return warning
        blinding.show(exposures=exposures, to=member)
        previous = case.rubrics.filter(number__lt=rubric.number).order_by("number").last() if rubric else None
        if rubric and previous and (member.has(*READERS) or (current and current["round"].base_id)):
            context |= {
                "previous": previous,
                "changes": diff.rubric_changes([(previous.id, rubric.id)])[0],
            }
        context |= {
            "rubric": rubric,
            "entries": entries,
            **_with_library(member, case, entries),
            "current": current,
            "earlier": [item for item in told if item is not current],
        }
    else:
        context["is_hidden"] = True
    if member.has(*READERS) and MODEL_WRITTEN in case.tags:
        people = Member.objects.filter(project=member.project).select_related("user")
        context["origins"] = origins.of_cases([case.id], {p.id: name_for(member, p) for p in people})[case.id]
    if member.has(*READERS) and (since := earlier_drafts.since_last_rubric([case.id]).get(case.id)):
        has_failed = any(round.state == Round.State.FAILED for round in since)
        last = since[-1]
        context |= {
            "last_round": last,
            # A round that was called off for standing criteria is no news.
            "is_superseded": not has_failed
            and rubric
            and last.ended_at
            and rubric.created_at > last.ended_at,
            "may_read_failure": has_failed and sees_failed_rounds(member, case),
        }
    if member.has(Role.MANAGER):
        context |= {
            "work": oversight.work_on(case, member),
            "shortages": shortages(member.project, viewer=member, case=case),
            "gaps": requirements.gaps(member, Case.objects.filter(id=case.id)),
            "awaits_third": rubric
            and rubric.is_two_person
            and third_reviews.awaiting(member.project).filter(case=case).exists(),
            "reason_form": ReasonForm(),
            "brief_form": BriefForm(),
        }
    return render(request, "rubrics/case.html", context)
