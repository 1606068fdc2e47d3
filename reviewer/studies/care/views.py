from django import forms
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviewer.projects import protocol
from reviewer.projects.forms import long_text
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import go, posted
from reviewer.studies.features import feature_page


class CareForm(forms.Form):
    support_contact = long_text(
        _("Who people can turn to"),
        help_text=_(
            "A name, a phone number or an e-mail address, and when it is answered. Every page links to it."
        ),
        required=False,
    )
    break_after = forms.IntegerField(
        label=_("Suggest a break after this many distressing cases in a row"),
        help_text=_("These are the cases whose urgency is Emergency or Serious."),
        min_value=1,
        max_value=20,
    )


@feature_page(Feature.CARE, Role.MANAGER)
def care(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = CareForm(posted(request), initial=model_to_dict(member.project))
    if form.is_valid():
        protocol.change_settings(**form.cleaned_data, by=member)
        messages.success(request, _("Settings saved."))
        return go(member, "care")
    return render(request, "studies/care.html", {"form": form})


@feature_page(Feature.CARE)
def take_a_break(request: HttpRequest, member: Member) -> HttpResponseBase:
    return render(request, "studies/take_a_break.html")
