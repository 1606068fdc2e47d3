"""A manager's pages that add and change cases."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import go, member_page, posted, problems_shown_on, url
from reviewer.rubrics.access import the_case
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import importer
from reviewer.rubrics.forms import CaseForm, ConversationForm, PasteForm, ReasonForm
from reviewer.rubrics.views import previews
from reviewer.work.routing import shortages


@member_page(Role.MANAGER)
def paste(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = PasteForm(posted(request), project=member.project)
    if form.is_valid():
        with problems_shown_on(form):
            record = form.record()
            imported = importer.import_cases(records=[record], by=member)
            messages.success(request, imported.summary)
            for notice in imported.notices:
                messages.warning(request, notice)
            for notice in shortages.notices(member.project):
                messages.warning(request, notice)
            return go(member, "case", Case.objects.get(project=member.project, key=record.id).id)
    return render(request, "rubrics/paste.html", {"form": form})


@member_page(Role.MANAGER)
def edit_labels(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case = the_case(member, id)
    case.require_text()
    initial = {**model_to_dict(case), "original": case.translated_from.key if case.translated_from else ""}
    form = CaseForm(posted(request), project=member.project, initial=initial)

    chosen = Case.objects.filter(id=case.id)

    @action
    def save(changes: Mapping[str, Any]) -> None:
        case_actions.link_translation(case=case, original_key=form.cleaned_data["original"], by=member)
        if changes:
            previews.settle_requirements(request, member, chosen, changes)
            case_actions.label_cases(cases=[case.id], changes=changes, by=member)

    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data if name in case_actions.LABELS}
        if preview := previews.before_labelling(request, member, chosen, changes, url(member, "case", id)):
            return preview
        with problems_shown_on(form):
            save(changes)
            messages.success(request, _("Saved."))
            return go(member, "case", case.id)
    return render(request, "rubrics/edit_labels.html", {"form": form, "case": case})


@member_page(Role.MANAGER)
def edit_conversation(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case = the_case(member, id)
    case.require_text()
    if not case.is_conversation:
        kind = case.kind
        return go(member, kind.edit_route, id) if kind.edit_route else go(member, kind.list_route)
    form = ConversationForm(posted(request), messages=case.current_version().messages)
    if form.is_valid():
        with problems_shown_on(form):
            changed = case_actions.change_conversation(case=case, messages=form.messages(), by=member)
            messages.success(
                request,
                _("The new version will be drafted afresh.") if changed else _("Nothing was changed."),
            )
            return go(member, "case", case.id)
    return render(request, "rubrics/edit_conversation.html", {"form": form, "case": case})


@member_page(Role.MANAGER)
@require_POST
def withdraw(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    case, form = the_case(member, id), ReasonForm(request.POST)
    if "restore" in request.POST:
        case_actions.restore_case(case=case, by=member)
    else:
        case_actions.withdraw_case(
            case=case, reason=form.cleaned_data["reason"] if form.is_valid() else "", by=member
        )
    return go(member, "case", id)
