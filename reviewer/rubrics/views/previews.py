"""Pages that say what a change to cases would do, before it is made.

Each posts the same request again with `confirmed`. Until then a `before_` function returns its page, and
afterwards, or if there is nothing to say, `None`.
"""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.projects.models import TEEN, Case, Member
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import requirements
from reviewer.rubrics.forms import LabelWaiverForm
from reviewer.rubrics.models import Draft, Round
from reviewer.work import blinding
from reviewer.work.corrections import uncorrected

NOT_REPEATED = ("csrfmiddlewaretoken", "confirmed", "waiver_reason")


def page(request: HttpRequest, template: str, back: str, **context: Any) -> HttpResponseBase:
    posted = request.POST.lists()
    fields = [(name, value) for name, values in posted for value in values if name not in NOT_REPEATED]
    return render(request, f"rubrics/{template}.html", {"fields": fields, "back": back, **context})


def before_redrafting(request: HttpRequest, cases: QuerySet[Case], back: str) -> HttpResponseBase | None:
    ready = cases.filter(stage__in=case_actions.REDRAFTABLE)
    count = ready.count()
    if "confirmed" in request.POST or not count:
        return None
    return page(
        request,
        "before_redrafting",
        back,
        count=count,
        drafts=2 * count,
        with_rubric=ready.filter(rubric_number__gt=0).count(),
        left_alone=cases.count() - count,
    )


def before_cancelling(
    request: HttpRequest, member: Member, cases: QuerySet[Case], back: str
) -> HttpResponseBase | None:
    if "confirmed" in request.POST:
        return None
    rounds = Round.objects.filter(case__in=cases.values("id"), ended_at=None)
    # Where they have a blind part, even a count would tell how far their colleague has got.
    in_view = rounds.exclude(case__in=blinding.hidden_cases(member))
    return page(
        request,
        "before_cancelling",
        back,
        count=rounds.count(),
        drafts=Draft.objects.filter(uncorrected(Draft), round__in=in_view).count(),
        blind=rounds.count() - in_view.count(),
        with_rubric=rounds.filter(case__rubric_number__gt=0).count(),
        without_rubric=rounds.filter(case__rubric_number=0).count(),
    )


def before_labelling(
    request: HttpRequest, member: Member, cases: QuerySet[Case], changes: Mapping[str, Any], back: str
) -> HttpResponseBase | None:
    form = _waiver_form(request)
    if form.is_valid() or ("confirmed" in request.POST and not form.is_bound):
        return None
    gaps = requirements.gaps(member, cases, changes)
    return page(request, "before_labelling", back, gaps=gaps, form=form) if gaps else None


def settle_requirements(
    request: HttpRequest, member: Member, cases: QuerySet[Case], changes: Mapping[str, Any]
) -> None:
    """Record the waivers that `before_labelling` offered, if they were asked for.

    Call it in the action that applies the labels, so that no confirmation is taken back between the two, and
    before they are applied, since `cases` may be a filter on them.
    """
    form = _waiver_form(request)
    if form.is_valid():
        found = requirements.gaps(member, cases, changes)
        requirements.waive_gaps(found=found, reason=form.cleaned_data["waiver_reason"], by=member)
    restricts = changes.get("persona") == TEEN or changes.get("language")
    if restricts and (blind := cases.filter(id__in=blinding.hidden_cases(member)).count()):
        notice = _(
            "You are working on %(n)d of these cases yourself, so you cannot be told whether your"
            " colleagues on them still qualify. Another manager can see that now, and you can once your part"
            " is over."
        )
        messages.warning(request, notice % {"n": blind})


def _waiver_form(request: HttpRequest) -> LabelWaiverForm:
    return LabelWaiverForm(request.POST if request.POST.get("confirmed") == "waive" else None)
