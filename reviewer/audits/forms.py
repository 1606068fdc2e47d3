from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.sampling import Allocation
from reviewer.audits.drawing import MAX_SEED
from reviewer.projects.forms import offer, radios, ticks
from reviewer.runs.models import MAX_NAME, Run


class DrawForm(forms.Form):
    name = forms.CharField(label=_("Name of the audit"), max_length=MAX_NAME)
    judges = ticks(
        _("Judges"),
        required=True,
        help_text=_("With two, answers on which they differ are drawn more often."),
    )
    size = forms.IntegerField(
        label=_("How many answers should clinicians grade?"),
        min_value=1,
        help_text=_("An interval needs at least 30."),
    )
    double = forms.IntegerField(
        label=_("Percentage that two clinicians grade"),
        help_text=_("This shows how well clinicians agree with each other."),
        min_value=0,
        max_value=100,
        initial=0,
    )
    allocation = radios(
        _("Where the effort goes"),
        [
            (Allocation.REVIEW, _("Review: more emergent, disputed and extreme answers")),
            (Allocation.PRECISION, _("Precision: in proportion, for the narrowest interval")),
        ],
        initial=Allocation.REVIEW,
    )
    seed = forms.CharField(
        label=_("Seed"),
        max_length=MAX_SEED,
        required=False,
        help_text=_("Leave empty for a random one. It is recorded either way."),
    )

    def __init__(self, data: Any, *, run: Run, **options: Any) -> None:
        super().__init__(data, **options)
        self.offered = {str(judge.id): judge for judge in run.judges.all()}
        offer(self, "judges", [(id, judge.name) for id, judge in self.offered.items()])
        self.initial.setdefault("judges", list(self.offered))

    def clean_judges(self) -> object:
        return [judge for id, judge in self.offered.items() if id in self.cleaned_data["judges"]]
