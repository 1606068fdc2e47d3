"""A manager's pages that order conversations and follow them."""

from collections import Counter
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores.scoring import THIN
from reviewer.projects.models import Case, Feature, Member, Role, Stage
from reviewer.projects.web.pages import as_id, go, page_of, posted, problems_shown_on
from reviewer.rubrics.cases import screening, versions
from reviewer.rubrics.models import Edition
from reviewer.runs.models import Operation
from reviewer.studies.features import feature_page
from reviewer.studies.synthesis import manager_actions, mixes
from reviewer.studies.synthesis.calls import Writing
from reviewer.studies.synthesis.forms import MAX_GROUPS, GroupForm, OrderForm, typed_groups
from reviewer.studies.synthesis.models import Batch, Vetting

FIRST_GROUP = {"size": 10, "language": "en"}


def _outcome(batch: Batch, written: int, operation: Operation) -> dict[str, Any]:
    """An operation is done once it has no call left to make, even if every call failed."""
    if operation.state != Operation.State.DONE or written == batch.size:
        return {"words": Operation.State(operation.state).label}
    if not written:
        return {"words": _("Failed: nothing was written"), "has_failed": True}
    return {"words": _("Ended with %(n)d not written") % {"n": batch.size - written}, "has_failed": True}


@feature_page(Feature.SYNTHESIS, Role.MANAGER)
def batches(request: HttpRequest, member: Member) -> HttpResponseBase:
    found = Batch.objects.filter(project=member.project).annotate(written=Count("origins"))
    operations = Operation.objects.filter(project=member.project, purpose=Writing.purpose)
    by_batch = {operation.subject: operation for operation in operations}
    context = {
        "rows": [
            (batch, _outcome(batch, batch.written, by_batch[batch.id]))
            for batch in found.order_by("-created_at")
        ],
        "editions": Edition.objects.filter(project=member.project).order_by("-number"),
        "thin": THIN,
    }
    return render(request, "studies/synthesis/batches.html", context)


def _proposal(request: HttpRequest, member: Member) -> dict[str, Any]:
    if request.method == "POST" or "edition" not in request.GET:
        return {}
    edition = get_object_or_404(Edition, project=member.project, id=as_id(request.GET["edition"]))
    gaps = mixes.thin_slices(edition)
    return {"edition": edition, "gaps": gaps[: mixes.MAX_PROPOSED], "later": gaps[mixes.MAX_PROPOSED :]}


@feature_page(Feature.SYNTHESIS, Role.MANAGER)
def order(request: HttpRequest, member: Member) -> HttpResponseBase:
    project, proposal, is_adding = member.project, _proposal(request, member), "add" in request.POST
    gaps = proposal.get("gaps", [])
    shown = typed_groups(request.POST) or [{**asdict(gap.group), "briefs": ""} for gap in gaps]
    shown = [*shown, *([FIRST_GROUP] if is_adding or not shown else [])][:MAX_GROUPS]
    data = None if is_adding else posted(request)
    used = Case.objects.filter(project=project).exclude(language="").values_list("language", flat=True)
    languages = list(used.distinct())
    groups = [
        GroupForm(data, project=project, languages=languages, prefix=f"g{number}", initial=initial)
        for number, initial in enumerate(shown)
    ]
    form = OrderForm(data, initial=request.POST.dict())
    if form.is_valid() and all(group.is_valid() for group in groups):
        with problems_shown_on(form):
            operation = manager_actions.order(
                **form.arguments(),
                groups=[group.group() for group in groups],
                briefs=form.cleaned_data["briefs"],
                by=member,
            )
            _warn_of_team(request, Batch.objects.get(id=str(operation.subject)))
            return go(member, "operation", operation.id)
    if is_adding:
        groups[-1].fields["size"].widget.attrs["autofocus"] = True
    context = {
        **proposal,
        "form": form,
        "groups": [(group, gaps[n] if n < len(gaps) else None) for n, group in enumerate(groups)],
        "may_add": len(groups) < MAX_GROUPS,
        "thin": THIN,
    }
    return render(request, "studies/synthesis/order.html", context)


def _warn_of_team(request: HttpRequest, batch: Batch) -> None:
    if count := manager_actions.beyond_the_team(batch):
        warning = ngettext(
            "No expert in the project could check %(n)d of these conversations yet. It would wait for one.",
            "No expert in the project could check %(n)d of these conversations yet. They would wait for one.",
            count,
        )
        messages.warning(request, warning % {"n": count})


@feature_page(Feature.SYNTHESIS, Role.MANAGER)
def batch(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(Batch, project=member.project, id=id)
    if "discard" in request.POST:
        manager_actions.discard_unfinished(batch=found, by=member)
        return go(member, "synthetic_batch", id)
    checks = {v.case_id: v for v in Vetting.objects.filter(case__in=found.origins.values("case"))}
    asked = dict(found.origins.values_list("case", "labels__acuity"))
    page = page_of(request, found.origins.select_related("case").defer("prompts").order_by("case__position"))
    wordings = versions.current_versions(member.project).filter(case__in=[origin.case_id for origin in page])
    details = {case: screening.details_in(text) for case, text in wordings.values_list("case", "messages")}
    alike, decided = screening.lookalikes(member.project_id), Counter(v.decision for v in checks.values())
    accepted = [check for check in checks.values() if check.decision != Vetting.Decision.REJECTED]
    operation = manager_actions.operation_of(found)
    context = {
        "batch": found,
        "operation": operation,
        "outcome": _outcome(found, len(asked), operation),
        "unfinished": found.plots.count(),
        "tiles": [
            (_("Ordered"), found.size),
            (_("Written"), len(asked)),
            (Stage.CHECKING.label, found.origins.filter(case__stage=Stage.CHECKING).count()),
            *((decision.label, decided[decision]) for decision in Vetting.Decision),
        ],
        "accepted": len(accepted),
        "as_asked": sum(check.acuity == asked[check.case_id] for check in accepted),
        "page": page,
        "rows": [
            (
                origin,
                checks.get(origin.case_id),
                dict.fromkeys(screening.DETAILS[detail.kind] for detail in details[origin.case_id]),
                alike.get(origin.case.key),
            )
            for origin in page
        ],
    }
    return render(request, "studies/synthesis/batch.html", context)
