from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.stats.concordance import FEWEST_ANSWERS
from reviewer.studies.calibration.models import Task
from reviewer.studies.calibration.rounds import MOST_CASES, MOST_DAYS
from reviewer.work.content import MAX_TEXT


class RoundForm(forms.Form):
    task = forms.ChoiceField(label=_("Everyone will"), choices=Task.choices)
    size = forms.IntegerField(label=_("Cases"), min_value=1, max_value=MOST_CASES, initial=FEWEST_ANSWERS)
    days = forms.IntegerField(label=_("Days to do them"), min_value=1, max_value=MOST_DAYS, initial=5)
    weekly = forms.BooleanField(label=_("Repeat each week"), required=False)
    at_a_cost = forms.BooleanField(
        label=_("If need be, use answers that an open audit could still draw"),
        help_text=_("Whoever grades one here cannot grade it in that audit."),
        required=False,
    )


class ResolutionForm(forms.Form):
    note = forms.CharField(max_length=MAX_TEXT, required=False)
    as_reference = forms.BooleanField(required=False)


class MinuteForm(forms.Form):
    use_required_attribute = False  # it shares a page's form with the cases, which are recorded without it

    note = forms.CharField(
        label=_("What was agreed"),
        help_text=_("Every expert can read this, so say nothing here about a case or its grades."),
        error_messages={"required": _("Say what the meeting agreed.")},
        max_length=MAX_TEXT,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    guidelines = forms.CharField(
        label=_("Guidelines"),
        help_text=_("Any change is published as a new version."),
        error_messages={"required": _("The guidelines cannot be empty.")},
        max_length=10 * MAX_TEXT,
        widget=forms.Textarea({"rows": 10, "dir": "auto"}),
    )
    based_on = forms.IntegerField(widget=forms.HiddenInput)
