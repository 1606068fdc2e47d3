from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from reviewer.projects import taxonomy
from reviewer.projects.forms import language_choices, long_text, offer
from reviewer.projects.models import Project
from reviewer.runs.definitions import VERDICT_TOKENS
from reviewer.runs.forms import ModelCallForm
from reviewer.studies.synthesis.manager_actions import MAX_SIZE
from reviewer.studies.synthesis.mixes import LENGTH_LABELS, Group

MAX_GROUPS = 40
MIXED = ("", _("An even mix"))


class BriefsField(forms.CharField):
    """One on each line."""

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _briefs(label: Any, rows: int) -> BriefsField:
    return BriefsField(
        label=label, widget=long_text("", rows=rows).widget, max_length=100_000, required=False
    )


class GroupForm(forms.Form):
    size = forms.IntegerField(label=_("How many"), min_value=0, max_value=MAX_SIZE, required=False)
    acuity = forms.ChoiceField(label=_("Urgency"), required=False)
    persona = forms.ChoiceField(label=_("Who is asking"), required=False)
    language = forms.ChoiceField(label=_("Language"))
    theme = forms.ChoiceField(label=_("Theme"), required=False)
    length = forms.ChoiceField(label=_("Length"), choices=[MIXED, *LENGTH_LABELS.items()], required=False)
    prior_context = forms.ChoiceField(
        label=_("Notes from earlier chats"),
        choices=[MIXED, ("false", _("Without notes")), ("true", _("With notes"))],
        required=False,
    )
    briefs = _briefs(_("Briefs for this group alone, one on each line (optional)"), 2)

    def __init__(self, data: Any, *, project: Project, languages: Sequence[str], **options: Any) -> None:
        super().__init__(data, **options)
        for kind in ("acuity", "persona"):
            offer(self, kind, [MIXED, *taxonomy.choices(project, kind)])
        offer(self, "theme", [("", _("As the brief has it")), *taxonomy.choices(project, "theme")])
        offer(self, "language", language_choices([*taxonomy.known_languages(), *languages]))

    def clean(self) -> None:
        if self.cleaned_data.get("briefs") and self.cleaned_data.get("size", 0) is None:
            self.add_error("size", _("This group has briefs. Say how many to write, or 0 to leave it out."))

    def group(self) -> Group:
        return Group(**{**self.cleaned_data, "size": self.cleaned_data["size"] or 0})


def typed_groups(data: QueryDict) -> list[dict[str, Any]]:
    """What was sent for each group, unchecked."""
    return [
        {name: data.get(f"g{number}-{name}", "") for name in GroupForm.base_fields}
        for number in range(MAX_GROUPS)
        if f"g{number}-language" in data
    ]


class OrderForm(ModelCallForm):
    briefs = _briefs(_("Briefs for every group that has none of its own, one on each line"), 5)

    def __init__(self, data: Any, *, initial: dict[str, Any]) -> None:
        super().__init__(data, initial={"max_tokens": VERDICT_TOKENS, **initial})
        self.fields["name"].label = _("Name of this batch")
        self.fields["in_batches"].help_text = _(
            "Each message of a conversation waits for the provider's next batch, so long ones are slow."
        )
