from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.digests import digest
from benchmark.formats.fields import MAX_ID_LENGTH, Field
from benchmark.formats.records import CaseRecord, Json, Labels
from benchmark.formats.transcripts import read_conversation
from benchmark.rubrics.consensus import SEATS
from reviewer.projects import taxonomy
from reviewer.projects.forms import day, language_choices, long_text, offer, radios
from reviewer.projects.models import Project
from reviewer.rubrics.models import DraftReturn

MAX_MESSAGE = 500_000
PRIORITIES = [(1, _("High")), (0, _("Normal")), (-1, _("Low"))]


class LabelsForm(forms.Form):
    blank = _("Unknown")

    acuity = forms.ChoiceField(label=_("Urgency"), required=False)
    persona = forms.ChoiceField(label=_("Who is asking"), required=False)
    language = forms.ChoiceField(label=_("Language"), required=False)
    theme = forms.ChoiceField(label=_("Theme"), required=False)

    def __init__(self, data: Any, *, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        blank = self.blank
        for kind in ("acuity", "persona", "theme"):
            offer(self, kind, [("", blank), *taxonomy.choices(project, kind)])
        languages = [*taxonomy.known_languages(), *filter(None, [self.initial.get("language")])]
        offer(self, "language", [("", blank), *language_choices(languages)])

    def labels(self) -> Labels:
        return Labels(**{name: self.cleaned_data[name] for name in LabelsForm.base_fields})


class PasteForm(LabelsForm):
    field_order = ["conversation"]
    conversation = long_text(
        _("Conversation"),
        rows=10,
        max_length=MAX_MESSAGE,
        help_text=_(
            "One message from the user, or turns that start with “User:” and “Assistant:”. It must end with"
            " the user. Leave out anything that could identify a person."
        ),
    )
    key = forms.CharField(
        label=_("Case id"),
        max_length=MAX_ID_LENGTH,
        required=False,
        help_text=_("Leave empty to have one made."),
    )

    def record(self) -> CaseRecord:
        """Raises `FormatError`."""
        messages = read_conversation(self.cleaned_data["conversation"], "The conversation")
        key = Field(self.cleaned_data["key"] or f"case-{digest(messages)[:10]}", "The case id").identifier()
        return CaseRecord(key, messages, labels=self.labels(), place="The form")


class CaseForm(LabelsForm):
    prior_context = forms.NullBooleanField(
        label=_("Has prior context"),
        help_text=_("Whether the assistant was given background from earlier conversations."),
    )
    priority = forms.TypedChoiceField(label=_("Priority"), choices=PRIORITIES, coerce=int)
    due = day(_("Due"))
    is_holdout = forms.BooleanField(
        label=_("Private holdout: leave it, and any variants, out of public exports"), required=False
    )
    original = forms.CharField(
        label=_("Translated from the case with this id"), max_length=MAX_ID_LENGTH, required=False
    )


class BulkLabelsForm(LabelsForm):
    blank = _("Leave as it is")

    priority = forms.TypedChoiceField(
        label=_("Priority"), choices=[("", blank), *PRIORITIES], coerce=int, required=False
    )
    due = day(_("Due"))
    is_holdout = forms.TypedChoiceField(
        label=_("Private holdout"),
        choices=[("", blank), ("yes", _("Yes")), ("no", _("No"))],
        coerce="yes".__eq__,
        required=False,
    )
    add_tag = forms.CharField(label=_("Add a tag"), max_length=100, required=False)
    remove_tag = forms.CharField(label=_("Remove a tag"), max_length=100, required=False)

    def clean(self) -> None:
        if not self.has_changed():
            raise forms.ValidationError(_("Choose something to change."))

    def arguments(self) -> dict[str, Any]:
        """For `cases.actions.label_cases`."""
        changes = {name: self.cleaned_data[name] for name in self.changed_data}
        return {
            "add_tag": changes.pop("add_tag", ""),
            "remove_tag": changes.pop("remove_tag", ""),
            "changes": changes,
        }


class ConversationForm(forms.Form):
    """One field a message, so that a speaker's label inside a message can never split it."""

    def __init__(self, data: Any, *, messages: list[Json], **options: Any) -> None:
        super().__init__(data, **options)
        self.before = messages
        speakers = {"user": _("User"), "assistant": _("Assistant")}
        for number, message in enumerate(messages):
            label = speakers.get(message["role"], _("Background"))
            self.fields[f"message-{number}"] = long_text(
                label, max_length=MAX_MESSAGE, initial=message["content"], required=False
            )

    def messages(self) -> list[Json]:
        """An emptied message is removed. A browser's changes to white space are no change."""
        found = []
        for number, message in enumerate(self.before):
            text = self.cleaned_data[f"message-{number}"].replace("\r\n", "\n")
            if text == message["content"].replace("\r\n", "\n").strip():
                found.append(message)
            elif text:
                found.append({**message, "content": text})
        return found


class ReasonForm(forms.Form):
    reason = long_text(_("Reason"), rows=2)


class LabelWaiverForm(forms.Form):
    waiver_reason = long_text(
        _("Reason for the waivers"),
        rows=2,
        help_text=_("It is shown in the record of how each rubric was agreed."),
        error_messages={"required": _("Give a reason, or apply the labels without waivers.")},
    )


class BriefForm(forms.Form):
    brief = long_text(
        _("What should the experts look for?"),
        rows=2,
        required=False,
        help_text=_("For example, “Adapt this to services in Kenya”. Everyone in the round reads it."),
    )


class ReturnForm(forms.Form):
    seat = radios(_("Which draft?"), [(seat, seat) for seat in SEATS])
    reason = radios(_("What is wrong with it?"), DraftReturn.Reason.choices)
    note = long_text(
        _("Note to its author"), rows=2, required=False, help_text=_("Say nothing about the other draft.")
    )


class EditionForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=120,
        required=False,
        help_text=_("Optional. Every edition gets a number anyway."),
    )
