from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.audits.models import Grade
from reviewer.audits.visibility import visible_audits
from reviewer.projects.forms import long_text, radios
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, go, member_page, page_of, posted, problems_shown_on
from reviewer.rubrics.cases import versions
from reviewer.studies.references import actions, visibility
from reviewer.work import blinding
from reviewer.work.content import MAX_TEXT
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret


@member_page(Role.MANAGER, Role.AUDITOR)
def references(request: HttpRequest, member: Member) -> HttpResponseBase:
    visibility.require_references(member)
    usable = visibility.usable(member.project)
    if "audit" in request.POST and "adopt" in request.POST:
        audit = get_object_or_404(visible_audits(member), id=as_id(request.POST["audit"]))
        n = actions.adopt_agreed(audit=audit, by=member)
        added = ngettext("%(n)d reference answer added.", "%(n)d reference answers added.", n) % {"n": n}
        messages.success(request, added if n else _("That audit has no further answer with agreed grades."))
    elif "remove" in request.POST:
        found = get_object_or_404(usable, id=as_id(request.POST["remove"]))
        actions.remove_reference(reference=found, by=member)
        messages.success(request, _("Reference answer removed."))
    elif "case" in request.POST and member.is_manager:
        return go(member, "new_reference", visibility.finished_case(member.project, request.POST["case"]).id)
    if request.method == "POST":
        return go(member, "references")
    reads = visibility.reads_models_answers(member)
    context = {
        "page": page_of(request, usable.defer("text")),
        "reads_models_answers": reads,
        "hidden": set(blinding.hidden_cases(member)),
        "audits": visible_audits(member).exclude(closed_at=None).filter(frame__run__script=None)
        if reads
        else [],
        "suggested": visibility.finished_cases(member.project).order_by("position").only("key")[:500],
    }
    return render(request, "studies/references/list.html", context)


@member_page(Role.MANAGER)
def new_reference(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    visibility.require_references(member)
    case = get_object_or_404(visibility.finished_cases(member.project), id=id)
    if blinding.is_hidden(member, case.id):
        raise Http404
    exposures = blinding.of_cases(Secret.RUBRIC, [case.id])
    if "text" in request.POST:
        blinding.show(exposures=exposures, to=member)
    elif warning := warning_before(request, member, exposures):
        return warning
    rubric = case.rubrics.get(number=case.rubric_number)
    criteria = {str(entry.criterion_id): entry.text for entry in versions.entries_of(rubric.id)}
    form = forms.Form(posted(request))
    form.fields["text"] = long_text(_("An answer to the last message"), rows=8, max_length=MAX_TEXT)
    for key, text in criteria.items():
        form.fields[f"grade-{key}"] = radios(text, [(value, value.label) for value in actions.KNOWN])
        form.fields[f"note-{key}"] = long_text(_("Why (optional)"), rows=1, required=False)
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            made = actions.type_reference(
                rubric=rubric,
                text=data["text"],
                values={key: data[f"grade-{key}"] for key in criteria},
                notes={key: data[f"note-{key}"] for key in criteria},
                by=member,
            )
            messages.success(request, _("Reference answer added."))
            return go(member, "reference", made.id)
    context = {
        "form": form,
        "case": case,
        "conversation": rubric.case_version.messages,
        "questions": [(form[f"grade-{key}"], form[f"note-{key}"]) for key in criteria],
    }
    return render(request, "studies/references/new.html", context)


@member_page(Role.MANAGER, Role.AUDITOR)
def reference(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    visibility.require_references(member)
    found = get_object_or_404(visibility.usable(member.project), id=id)
    if found.answer_id and not visibility.reads_models_answers(member):
        raise Http404
    if warning := warning_before(request, member, visibility.exposures_of(found)):
        return warning
    rows = [
        (entry.text, Grade.Value(found.values[key]).label, found.notes.get(key, ""))
        for entry in versions.entries_of(found.rubric_id)
        if (key := str(entry.criterion_id)) in found.values
    ]
    context = {"reference": found, "conversation": found.rubric.case_version.messages, "rows": rows}
    return render(request, "studies/references/reference.html", context)
