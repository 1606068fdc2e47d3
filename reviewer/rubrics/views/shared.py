"""The library of shared criteria, and a manager's changes to it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.formats.records import SharedRecord
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import READERS
from reviewer.projects.web.pages import as_id, go, member_page, posted, problems_shown_on, url
from reviewer.rubrics.models import RubricEntry, SharedCriterion
from reviewer.rubrics.shared import actions, catching_up, sets
from reviewer.rubrics.shared.forms import SharedCriterionForm
from reviewer.rubrics.shared.library import Library
from reviewer.rubrics.shared.overview import overview
from reviewer.rubrics.shared.reach import LiveCases
from reviewer.rubrics.shared.recurrences import Usage
from reviewer.rubrics.shared.visibility import sees_library, visible_criteria
from reviewer.rubrics.views import previews
from reviewer.rubrics.visibility import sees_rubric

PAGE = 50


@member_page(*READERS)
def shared_criteria(request: HttpRequest, member: Member) -> HttpResponseBase:
    if not sees_library(member):
        return render(request, "rubrics/shared/hidden.html")
    context = overview(member, request.GET.get("q", ""))
    context["page"] = Paginator(context["to_pick"], PAGE).get_page(request.GET.get("page"))
    if member.is_manager:
        context["undrafted"] = catching_up.undrafted(member.project_id).count()
        context["imported"] = catching_up.imported_rubrics(member.project_id).count()
    return render(request, "rubrics/shared/library.html", context)


def _the_criterion(member: Member, id: UUID) -> SharedCriterion:
    criteria = visible_criteria(member, Library(member.project_id)) if sees_library(member) else []
    if (shared := next((shared for shared in criteria if shared.id == id), None)) is None:
        raise NotPermitted
    return shared


@member_page(*READERS)
def shared_reach(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    shared = _the_criterion(member, id)
    rule = shared.proposed if "proposed" in request.GET else shared.standing
    if rule is None:
        return go(member, "shared_criteria")
    reach = LiveCases(member.project_id).reached_by(rule.applies_to)
    page = Paginator(reach.cases, PAGE).get_page(request.GET.get("page"))
    return render(request, "rubrics/shared/reach.html", {"rule": rule, "reach": reach, "page": page})


@member_page(Role.MANAGER)
def new_shared(request: HttpRequest, member: Member) -> HttpResponseBase:
    """With `from`, it starts as that criterion of a rubric in force."""
    if "from" not in request.GET:
        return _form_page(request, member, SharedRecord("", 0, applies_to={}))
    in_force = RubricEntry.objects.filter(
        project=member.project, rubric__number=F("rubric__case__rubric_number")
    )
    entry = get_object_or_404(in_force, criterion=as_id(request.GET["from"]))
    source = entry.rubric.case
    if not (sees_library(member) and sees_rubric(member, source.id) and entry.text):
        raise NotPermitted
    return _form_page(request, member, SharedRecord(entry.text, entry.points, entry.axis), source=source)


@member_page(Role.MANAGER)
def edit_shared(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    shared = _the_criterion(member, id)
    rule = shared.proposed or shared.standing
    start = actions.record_of(rule) if rule else SharedRecord(shared.text, shared.points, shared.axis)
    return _form_page(request, member, start, shared=shared)


def _form_page(
    request: HttpRequest,
    member: Member,
    start: SharedRecord,
    *,
    shared: SharedCriterion | None = None,
    source: Case | None = None,
) -> HttpResponseBase:
    form = SharedCriterionForm(posted(request), project=member.project, start=start)
    context: dict[str, object] = {"form": form, "shared": shared}
    is_valid = form.is_valid()
    if "preview" in request.POST:
        form.errors.clear()  # they have only asked which cases it would reach
        context["reach"] = LiveCases(member.project_id).reached_by(form.scope() or {})
    elif is_valid:
        record = form.record()
        if shared and (warning := _before_changing(request, member, shared, record)):
            return warning
        with problems_shown_on(form):
            saved = actions.save_criterion(record=record, shared=shared, source=source, by=member)
            _tell(
                request,
                _("Proposed. It is not in force until the experts agree it, or you use it without them.")
                if saved.shared.proposed
                else _("Saved."),
                saved.remade,
            )
            return go(member, "new_shared" if "another" in request.POST else "shared_criteria")
    return render(request, "rubrics/shared/form.html", context)


def _before_changing(
    request: HttpRequest, member: Member, shared: SharedCriterion, record: SharedRecord | None
) -> HttpResponseBase | None:
    """A warning, if this would change rubrics at once. With no `record`, it is being retired."""
    stays_standing = record is not None and record.applies_to is not None
    is_reworded = record is not None and record.text != shared.text
    if "confirmed" in request.POST or stays_standing or not (shared.standing or is_reworded):
        return None
    if not (cases := len(Usage(Library(member.project_id), member).cases[shared.id])):
        return None
    facts = {"shared": shared, "cases": cases, "new_text": record.text if record and is_reworded else ""}
    return previews.page(request, "shared/before_changing", url(member, "shared_criteria"), **facts)


def _tell(request: HttpRequest, done: str, remade: catching_up.Remade) -> None:
    also = (
        _("Cases with a new version of their rubric: %(n)d.") % {"n": remade.rubrics}
        if remade.rubrics
        else ""
    )
    messages.success(request, f"{done} {also}".strip())


@member_page(Role.MANAGER)
@require_POST
def retire_shared(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    shared = _the_criterion(member, id)
    if "discard" in request.POST:
        actions.discard_proposal(shared=shared, by=member)
        messages.success(request, _("The proposal is discarded."))
    elif "restore" in request.POST:
        actions.retire_criterion(shared=shared, retired=False, by=member)
        messages.success(request, _("Drafters can pick it again."))
    elif warning := _before_changing(request, member, shared, None):
        return warning
    else:
        _tell(request, _("It is retired."), actions.retire_criterion(shared=shared, by=member))
    return go(member, "shared_criteria")


@member_page(Role.MANAGER)
@require_POST
def use_standing(request: HttpRequest, member: Member) -> HttpResponseBase:
    match request.POST.get("how"):
        case "agreed":
            sets.send_for_agreement(by=member)
            messages.success(request, _("They are on their way to two experts."))
        case "unagreed":
            _tell(request, _("They are in force."), actions.use_without_agreement(by=member))
        case "alone":
            remade = actions.use_standing_alone(is_on=True, by=member)
            _tell(request, _("Cases now start on the standing criteria alone."), remade)
        case "with_rounds":
            actions.use_standing_alone(is_on=False, by=member)
            messages.success(request, _("New cases will go to the experts."))
        case "imported":
            _tell(request, _("Done."), actions.extend_to_imported(by=member))
        case _:
            raise Refused(_("Choose what to do with the standing criteria."))
    return go(member, "shared_criteria")
