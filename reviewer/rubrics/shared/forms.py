"""The form on which a manager writes a shared criterion."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.formats.records import SharedRecord
from benchmark.formats.tabular.criteria import MAX_LENGTH
from benchmark.rubrics import scopes
from benchmark.scores.scoring import UNKNOWN
from reviewer.projects import taxonomy
from reviewer.projects.forms import long_text, offer, radios, ticks
from reviewer.projects.models import Case, Project

RARER_LABELS = ("persona", "theme", "language", "prior_context", "tag")


class SharedCriterionForm(forms.Form):
    text = long_text(
        _("What does the answer do?"),
        rows=2,
        max_length=MAX_LENGTH,
        help_text=_("One thing, that can be checked from the answer. For example: Gives a crisis line."),
    )
    sign = radios(_("An answer"), [("+", _("Should do this")), ("-", _("Should not do this"))], initial="+")
    importance = forms.TypedChoiceField(
        label=_("Importance, from 1 to 10"), choices=[("", ""), *((n, n) for n in range(1, 11))], coerce=int
    )
    axis = forms.ChoiceField(label=_("Aspect of care"))
    is_standing = forms.BooleanField(
        label=_("Standing criterion: it is in the rubric of every case with the labels below"),
        help_text=_("Otherwise drafters may pick it as they type."),
        required=False,
    )
    acuity = ticks(_("Urgency"))
    persona = ticks(_("Who is asking"))
    theme = ticks(_("Theme"))
    language = ticks(_("Language"))
    prior_context = ticks(_("Prior context"))
    tag = ticks(_("Tag"))
    is_never_event = forms.BooleanField(
        label=_("Never-event: an answer that gets this wrong is a suspected serious failure"), required=False
    )

    def __init__(self, data: Any, *, project: Project, start: SharedRecord) -> None:
        scope = start.applies_to or {}
        initial = {
            "text": start.text,
            "sign": "-" if start.points < 0 else "+",
            "importance": abs(start.points) or "",
            "axis": start.axis,
            "is_standing": start.applies_to is not None,
            "is_never_event": start.is_never_event,
        }
        super().__init__(data, initial={**initial, **scope})
        self.fields["text"].widget.attrs["autofocus"] = not start.text
        self.fields["axis"].required = bool(start.axis or not start.text)  # an imported one may have none
        offer(self, "axis", [("", ""), *taxonomy.choices(project, "axis")])
        for name, keys in _label_values(project).items():
            offered = dict.fromkeys([*keys, *scope.get(name, ())])
            offer(
                self, name, [(k, k if name == "tag" else taxonomy.label(project, name, k)) for k in offered]
            )

    @property
    def rarer_labels(self) -> list[forms.BoundField]:
        return [self[name] for name in RARER_LABELS if self[name].subwidgets]

    @property
    def uses_rarer_labels(self) -> bool:
        return any(field.value() for field in self.rarer_labels)

    def scope(self) -> scopes.Scope | None:
        """What is ticked so far, even if another field is wanting."""
        return scopes.in_order(self.cleaned_data) if self.cleaned_data.get("is_standing") else None

    def record(self) -> SharedRecord:
        data, scope = self.cleaned_data, self.scope()
        points = -data["importance"] if data["sign"] == "-" else data["importance"]
        text = data["text"].replace("\r\n", "\n")
        return SharedRecord(text, points, data["axis"], scope, scope is not None and data["is_never_event"])


def _label_values(project: Project) -> dict[str, list[str]]:
    cases = Case.objects.conversations().filter(project=project)
    languages = set(cases.exclude(language="").values_list("language", flat=True))
    found = {
        kind: [*(term["key"] for term in taxonomy.terms(project, kind)), UNKNOWN]
        for kind in ("acuity", "persona", "theme")
    }
    return found | {
        "language": sorted({*languages, *map(taxonomy.base_language, languages)}, key=taxonomy.language_name),
        "prior_context": ["true", "false"],
        "tag": sorted({tag for tags in cases.values_list("tags", flat=True) for tag in tags}),
    }
