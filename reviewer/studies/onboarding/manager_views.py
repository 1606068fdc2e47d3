from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviewer.projects import taxonomy
from reviewer.projects.forms import long_text, offer, ticks
from reviewer.projects.models import Case, Feature, Member, Role
from reviewer.projects.web.pages import as_id, go, posted, problems_shown_on
from reviewer.studies.exercises.models import Reference
from reviewer.studies.features import feature_page
from reviewer.studies.onboarding import manager_actions
from reviewer.studies.onboarding.models import Acceptance, Terms
from reviewer.studies.onboarding.progress import Course
from reviewer.studies.references import visibility
from reviewer.work.routing.eligibility import active_clinicians


class TermsForm(forms.Form):
    text = long_text(_("Terms"), rows=20, max_length=50_000, help_text=_("Markdown is understood."))
    reviewed = forms.BooleanField(label=_("I have checked that these terms are right for this project"))


class ProgrammeForm(forms.Form):
    practice = ticks(
        _("Practice case"),
        compact=False,
        help_text=_("Each person gets the first of these that suits them, and then sees its grades."),
    )
    items = ticks(
        _("Entry assessment"),
        compact=False,
        help_text=_(
            "Each person grades all that suit their languages and their own limits. Any others, and any that"
            " they decline, are left out of their score."
        ),
    )
    pass_mark = forms.IntegerField(
        label=_("Pass mark, in per cent"),
        help_text=_(
            "The share of a person's grades that must match the known ones. “Cannot tell” earns no mark."
        ),
        min_value=1,
        max_value=100,
    )
    attempts = forms.IntegerField(label=_("Attempts allowed"), min_value=1, max_value=10)
    fewest_items = forms.IntegerField(
        label=_("How many of the answers a person must grade"),
        help_text=_(
            "Leave it empty for more than half. Someone who grades fewer neither passes nor fails, and is"
            " shown to you."
        ),
        required=False,
        min_value=1,
        max_value=1000,
    )
    rubric_cases = long_text(
        _("Cases for a practice rubric (optional)"),
        rows=2,
        help_text=_(
            "Ids of cases with a final rubric, one a line. An expert writes for the first that suits them,"
            " and passes only once an adjudicator finds them ready."
        ),
        required=False,
    )


class EntryWaiverForm(forms.Form):
    people = ticks(_("Let these people in without passing"), required=True)
    reason = long_text(
        _("Reason"), rows=2, help_text=_("Reports will say that the assessment was waived for their work.")
    )


@feature_page(Feature.ONBOARDING, Role.MANAGER)
def onboarding(request: HttpRequest, member: Member) -> HttpResponseBase:
    project = member.project
    people = sorted(active_clinicians(project), key=lambda person: person.name)
    outside = {str(person.id): person for person in people if person.is_clinician and not person.entry}
    form = EntryWaiverForm(request.POST if "waive" in request.POST else None)
    offer(form, "people", [(id, person.name) for id, person in outside.items()])
    if "required" in request.POST:
        manager_actions.require_entry(required=request.POST["required"] == "yes", by=member)
    elif "grant" in request.POST:
        for person in (person for person in people if person.id == as_id(request.POST["grant"])):
            manager_actions.grant_attempt(member=person, by=member)
    elif form.is_valid():
        for id in form.cleaned_data["people"]:
            manager_actions.waive_entry(member=outside[id], reason=form.cleaned_data["reason"], by=member)
    if request.method == "POST" and not form.errors:
        return go(member, "onboarding")
    course = Course(project, people)
    accepted = Acceptance.objects.filter(project=project, terms__number=project.terms_number)
    dates = dict(accepted.values_list("member", "at"))
    context = {
        "form": form,
        "course": course,
        "lost": len(course.programme.items) - len(course.items),
        "outside": len(outside),
        "rows": [
            (standing, dates.get(standing.member.id))
            for standing in sorted(course.standings, key=lambda standing: not standing.is_managers_move)
        ],
    }
    return render(request, "studies/onboarding/standings.html", context)


@feature_page(Feature.ONBOARDING, Role.MANAGER)
def edit_terms(request: HttpRequest, member: Member) -> HttpResponseBase:
    project = member.project
    terms = manager_actions.terms_of(project)
    form = TermsForm(
        posted(request), initial={"text": terms.text if terms else manager_actions.default_terms()}
    )
    if form.is_valid():
        manager_actions.publish_terms(text=form.cleaned_data["text"], by=member)
        messages.success(request, _("These terms are in force."))
        return go(member, "onboarding")
    counts = dict(Acceptance.objects.filter(project=project).values_list("terms").annotate(Count("id")))
    context = {
        "form": form,
        "affected": len(active_clinicians(project)),
        "versions": [
            (t, counts.get(t.id, 0)) for t in Terms.objects.filter(project=project).order_by("-number")
        ],
    }
    return render(request, "studies/onboarding/terms.html", context)


def _described(reference: Reference, member: Member) -> str:
    """By its case and source alone, since it may be a model's answer."""
    case = reference.case
    acuity = dict(taxonomy.choices(member.project, "acuity")).get(case.acuity, "")
    language = case.language and taxonomy.language_name(case.language)
    parts = [case.key, language, acuity, reference.get_source_display(), str(reference.id)[:4]]
    return " · ".join(str(part) for part in parts if part)


@feature_page(Feature.ONBOARDING, Role.MANAGER)
def edit_programme(request: HttpRequest, member: Member) -> HttpResponseBase:
    visibility.require_references(member)
    course = Course(member.project, [])
    project, programme = member.project, course.programme
    references = {str(one.id): one for one in visibility.usable(project)}
    keys = (
        Case.objects.filter(id__in=programme.rubric_cases).order_by("position").values_list("key", flat=True)
    )
    chosen = {
        "practice": [str(one.id) for one in course.practice],
        "items": [str(one.id) for one in course.items],
        "rubric_cases": "\n".join(keys),
    }
    form = ProgrammeForm(posted(request), initial=model_to_dict(programme) | chosen)
    for name in ("practice", "items"):
        offer(form, name, [(id, _described(one, member)) for id, one in references.items()])
    if form.is_valid():
        with problems_shown_on(form):
            data: dict[str, Any] = form.cleaned_data.copy()
            data |= {name: [references[id] for id in data[name]] for name in ("practice", "items")}
            named = filter(str.strip, data["rubric_cases"].splitlines())
            data["rubric_cases"] = [visibility.finished_case(project, key) for key in named]
            manager_actions.compose(**data, by=member)
            messages.success(request, _("Settings saved."))
            return go(member, "onboarding")
    return render(
        request, "studies/onboarding/programme.html", {"form": form, "has_references": bool(references)}
    )
