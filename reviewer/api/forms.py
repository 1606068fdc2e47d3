import secrets

from django import forms
from django.utils.translation import gettext_lazy as _

from reviewer.api.tokens import MAX_DAYS
from reviewer.runs.models import MAX_NAME


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("What it is for"),
        max_length=MAX_NAME,
        help_text=_("Managers see this, so leave out the names of models."),
    )
    days = forms.IntegerField(label=_("Days until it expires"), min_value=1, max_value=MAX_DAYS, initial=90)
    read_only = forms.BooleanField(label=_("It can only read"), required=False)
    # New each time that the form is shown, so that sending it twice can be told from filling it in twice.
    form_key = forms.CharField(
        widget=forms.HiddenInput, required=False, initial=lambda: secrets.token_hex(16)
    )
