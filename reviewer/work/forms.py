from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviewer.projects.forms import long_text, offer, radios
from reviewer.projects.models import Project
from reviewer.work.models import DECLINE_REASONS, Concern, Requirement
from reviewer.work.routing.eligibility import active_clinicians


class DeclineForm(forms.Form):
    reason = radios(_("Why are you declining?"), [(reason.value, reason.label) for reason in DECLINE_REASONS])
    note = long_text(_("If there is a problem with the case, what is it?"), rows=2, required=False)


class ConcernForm(forms.Form):
    topic = radios(_("What is wrong?"), Concern.Topic.choices)
    note = long_text(
        _("What should it be?"),
        rows=2,
        help_text=_("The manager reads this. Leave your criteria and grades out of it."),
        required=False,
    )


class WaiverForm(forms.Form):
    FILLED_IN = ("member", "requirement")  # from the address, by a link that offers a waiver

    member = forms.ChoiceField(label=_("For"))
    requirement = radios(_("Requirement to waive"), Requirement.choices)
    reason = long_text(
        _("Reason"),
        rows=2,
        help_text=_(
            "It is shown in the record of how the rubric was agreed, and reports say that a waiver was used."
        ),
    )

    def __init__(self, data: Any, *, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        self.clinicians = {str(member.id): member for member in active_clinicians(project)}
        offer(self, "member", sorted(((id, m.name) for id, m in self.clinicians.items()), key=lambda c: c[1]))

    def clean_member(self) -> object:
        return self.clinicians[self.cleaned_data["member"]]
