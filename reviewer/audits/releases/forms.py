from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.providers.calls import Settings
from reviewer.audits.models import Gate
from reviewer.audits.releases.clinician_work import USUAL_MINUTES
from reviewer.audits.sampling.workload import MOST_MINUTES
from reviewer.projects.models import Project
from reviewer.runs import definitions
from reviewer.runs.forms import EndpointSelect, offer_rows, one_of
from reviewer.runs.models import MAX_NAME, Endpoint


class MinutesForm(forms.Form):
    """All that taking a release up again asks."""

    minutes = forms.IntegerField(
        label=_("Minutes that your clinicians have for it, in all"),
        help_text=_("If empty, it asks for up to %(n)d, or for the blind check that the gate wants.")
        % {"n": USUAL_MINUTES},
        min_value=0,
        max_value=MOST_MINUTES,
        required=False,
    )
    judge_endpoint = one_of(
        _("Where the judge is called"),
        help_text=_("Its model and prompt stay the same."),
        required=False,
        empty_label=_("Where it was last called"),
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.endpoints = Endpoint.objects.exclude(name="").order_by("name")
        offer_rows(
            self, "judge_endpoint", self.endpoints.exclude(provider=Endpoint.CHATBOT), lambda one: one.name
        )

    def arguments(self) -> dict[str, Any]:
        """For `start_release`."""
        endpoint = self.cleaned_data["judge_endpoint"]
        return {"minutes": self.cleaned_data["minutes"], "judge_endpoint": endpoint.name if endpoint else ""}


class ReleaseForm(MinutesForm):
    run_name = forms.CharField(
        label=_("Name of the release"),
        help_text=_("Give each version of your chatbot a name of its own."),
        max_length=MAX_NAME,
        widget=forms.TextInput({"list": "run-names"}),
    )
    gate = one_of(
        _("Gate"), empty_label=None, help_text=_("It names the judge, the baseline and the limits.")
    )
    endpoint = one_of(
        _("Who answers"),
        help_text=_("Your chatbot, or a model's endpoint."),
        required=False,
        empty_label=_("Use the answers of the run with this name"),
        widget=EndpointSelect,
    )
    model = forms.CharField(
        label=_("Model"),
        max_length=200,
        required=False,
        help_text=_("As its provider spells it. A chatbot needs none."),
    )

    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data)
        gates = Gate.objects.filter(project=project, retirement=None).order_by("-locked_at")
        offer_rows(self, "gate", gates, lambda gate: gate.name)
        offer_rows(self, "endpoint", self.endpoints, lambda one: one.name)
        self.initial["endpoint"] = self.endpoints.filter(provider=Endpoint.CHATBOT).first()

    def arguments(self) -> dict[str, Any]:
        data, endpoint = self.cleaned_data, self.cleaned_data["endpoint"]
        model = "" if endpoint and endpoint.is_chatbot else data["model"]
        candidate = endpoint and (Settings(model, definitions.ANSWER_TOKENS), definitions.Terms(endpoint))
        return {
            **super().arguments(),
            "gate": data["gate"],
            "run_name": data["run_name"],
            "candidate": candidate,
        }
