from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.formats.records import Json
from reviewer.projects.forms import long_text
from reviewer.rubrics.forms import MAX_MESSAGE, ConversationForm
from reviewer.studies.families.actions import MAX_FACT


class FactForm(forms.Form):
    fact = forms.CharField(
        label=_("The fact that changes"),
        max_length=MAX_FACT,
        widget=forms.TextInput({"dir": "auto"}),
        help_text=_(
            "For example, “Alone or with company”. The experts read it, and the report groups by it."
        ),
    )


class VariantForm(ConversationForm):
    def __init__(self, data: Any, *, messages: list[Json], start: Sequence[str]) -> None:
        super().__init__(data, messages=messages, initial={f"message-{n}": t for n, t in enumerate(start)})


class ExchangeForm(forms.Form):
    """A new turn of each speaker, to go just before the last message."""

    user = long_text(_("User"), rows=2, max_length=MAX_MESSAGE, required=False)
    assistant = long_text(_("Assistant"), rows=2, max_length=MAX_MESSAGE, required=False)

    def clean(self) -> None:
        if bool(self.cleaned_data.get("user")) != bool(self.cleaned_data.get("assistant")):
            raise forms.ValidationError(_("Write both messages of the exchange, or neither."))

    def added_to(self, messages: Sequence[Json]) -> list[Json]:
        new = [
            {"role": r, "content": text.replace("\r\n", "\n")}
            for r, text in self.cleaned_data.items()
            if text
        ]
        return [*messages[:-1], *new, *messages[-1:]]
