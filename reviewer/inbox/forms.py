from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviewer.inbox.models import MAX_DAYS
from reviewer.rubrics.forms import LabelsForm


class BulkLabelsForm(LabelsForm):
    blank = _("Leave as it is")

    def given(self) -> dict[str, str]:
        """Unchecked, since the action checks them."""
        return {field.name: value for field in self if (value := field.data)}


class PeriodForm(forms.Form):
    days = forms.IntegerField(
        label=_("Days for which a session is kept"),
        min_value=1,
        max_value=MAX_DAYS,
        help_text=_("Counted from when it was loaded. Any that are older than this are deleted at once."),
    )

    def __init__(self, data: Any, *, days: int) -> None:
        super().__init__(data, initial={"days": days})
