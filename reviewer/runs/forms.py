from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.providers import EFFORTS, efforts_of
from benchmark.providers.calls import Settings
from reviewer.projects.forms import long_text, offer, ticks
from reviewer.projects.models import Project
from reviewer.rubrics.forms import LabelsForm
from reviewer.rubrics.models import Edition
from reviewer.runs import definitions
from reviewer.runs.models import MAX_NAME, Endpoint, Judge, JudgePrompt, Operation, Run

_IN, _OUT = _("Dollars a million input tokens"), _("Dollars a million output tokens")


def dollars(label: Any, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=10**7, required=False, **options)


def one_of(label: Any, **options: Any) -> "forms.ModelChoiceField[Any]":
    return forms.ModelChoiceField(None, label=label, **options)


def offer_rows(form: forms.BaseForm, name: str, rows: Any, describe: Any) -> None:
    field: Any = form.fields[name]
    field.queryset, field.label_from_instance = rows, describe


class EndpointSelect(forms.Select):
    """It marks chatbots and levels of effort, so that the page can offer only what the chosen one takes."""

    def create_option(self, name: str, value: Any, *arguments: Any, **options: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *arguments, **options)
        option["attrs"]["data-chatbot"] = bool(value and value.instance.is_chatbot)
        option["attrs"]["data-efforts"] = " ".join(efforts_of(value.instance.provider)) if value else False
        return option


class ModelCallForm(forms.Form):
    """What generation and judging both ask."""

    suffix: Any = ""  # of a name that is taken from the model's
    takes_chatbots = False  # a chatbot answers cases, and does nothing else

    name = forms.CharField(
        label=_("Name"),
        max_length=MAX_NAME,
        required=False,
        help_text=_("If empty, the model's name is used."),
    )
    endpoint = one_of(_("Endpoint"), empty_label=None, widget=EndpointSelect)
    model = forms.CharField(label=_("Model"), max_length=200, help_text=_("As its provider spells it."))
    input_price = dollars(_IN, help_text=_("If empty, it is looked up."))
    output_price = dollars(_OUT, help_text=_("If empty, it is looked up."))
    in_batches = forms.BooleanField(
        label=_("Use the provider's batches: half the price, and up to 24 hours"), required=False
    )
    max_tokens = forms.IntegerField(
        label=_("Most tokens in a reply, reasoning included"), min_value=1, max_value=10**6
    )
    temperature = forms.FloatField(label=_("Temperature"), min_value=0, max_value=2, required=False)
    reasoning_effort = forms.ChoiceField(
        label=_("Reasoning effort"),
        choices=[("", _("The model's default")), *((e, e) for e in EFFORTS)],
        required=False,
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        named = Endpoint.objects.exclude(name="").order_by("name")
        offer_rows(
            self,
            "endpoint",
            named if self.takes_chatbots else named.exclude(provider=Endpoint.CHATBOT),
            lambda one: _("%(name)s (chatbot)") % {"name": one.name} if one.is_chatbot else one.name,
        )
        self.fields["model"].required = not self.takes_chatbots

    def clean(self) -> None:
        data = self.cleaned_data
        if "endpoint" in data and data["endpoint"].is_chatbot:
            # The page hides these, but may have had them filled in for another endpoint.
            data.update(model="", temperature=None, reasoning_effort="", in_batches=False)
            data.update(input_price=None, output_price=None)
            if data.get("name") == "":
                self.add_error("name", _("Name the run, for example after the chatbot's release."))
        elif data.get("model") == "":
            self.add_error("model", self.fields["model"].error_messages["required"])
        elif "endpoint" in data:
            # A judge that was defined with another level has to be repeated as it is.
            levels = efforts_of(data["endpoint"].provider)
            if data.get("reasoning_effort", "") not in ("", *levels, self.initial.get("reasoning_effort")):
                message = _("This provider's levels are: %(levels)s.") % {"levels": ", ".join(levels)}
                self.add_error("reasoning_effort", message)

    def arguments(self) -> dict[str, Any]:
        """For `planning`."""
        data = self.cleaned_data
        return {
            "name": data["name"] or f"{data['model']}{self.suffix}"[:MAX_NAME],
            "settings": Settings(
                *(data[name] for name in ("model", "max_tokens", "temperature", "reasoning_effort"))
            ),
            "terms": definitions.Terms(
                **{name: data[name] for name in ("endpoint", "in_batches", "input_price", "output_price")}
            ),
        }


class GenerationForm(ModelCallForm, LabelsForm):
    blank = _("Any")
    takes_chatbots = True

    samples = forms.IntegerField(
        label=_("Answers for each case"), min_value=1, max_value=definitions.MAX_SAMPLES, initial=4
    )
    system_prompt = long_text(
        _("System prompt"),
        max_length=100_000,
        required=False,
        help_text=_("It goes before any that a case has."),
    )
    rubric_aware = forms.BooleanField(
        label=_(
            "Show the model the rubric, to see the best that it could do. Such a run is only a"
            " reference, and is never ranked"
        ),
        required=False,
    )
    edition = one_of(_("Edition"), required=False, empty_label=_("The cases as they stand"))
    limit = forms.IntegerField(label=_("At most this many cases"), min_value=1, required=False)

    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data, project=project, initial={"max_tokens": definitions.ANSWER_TOKENS})
        self.fields["name"].help_text = _("If empty, the model's name is used. A chatbot's run needs one.")
        offer_rows(
            self,
            "edition",
            Edition.objects.filter(project=project).order_by("-number"),
            lambda e: f"{e.number} {e.name}",
        )


class JudgingForm(ModelCallForm):
    prompt = one_of(_("Prompt"), required=False, empty_label=_("Consilium's own"))

    def __init__(self, data: Any, *, run: Run, like: Judge | None) -> None:
        earlier = {"name": like.name, "prompt": like.prompt_id, **like.settings} if like else {}
        super().__init__(data, initial={"max_tokens": definitions.VERDICT_TOKENS, **earlier})
        prompts = JudgePrompt.objects.filter(project=run.project_id).order_by("name", "-version")
        offer_rows(self, "prompt", prompts, lambda prompt: f"{prompt.name}, {prompt.version}")
        self.suffix = str(run.kind.judge_suffix)


class StartForm(forms.Form):
    """Where nobody has given prices, it offers the price list's. Starting with them confirms them."""

    input_price = dollars(_IN)
    output_price = dollars(_OUT)
    max_cost = dollars(_("Cost cap, in dollars"), help_text=_("No call starts that could exceed it."))

    def __init__(self, data: Any, *, operation: Operation, cap: float | None, prefix: str | None = None):
        super().__init__(data, prefix=prefix, initial={"max_cost": cap})
        listed = operation.suggested_prices
        self.has_prices = operation.input_price is not None or listed is not None
        if listed is None:
            del self.fields["input_price"], self.fields["output_price"]
        else:
            self.initial.update(input_price=listed.input_price, output_price=listed.output_price)
            self.fields["output_price"].help_text = _(
                "Both are from the price list. Correct them, or empty them to count no costs. Going on"
                " confirms them."
            )

    @property
    def prices(self) -> tuple[float | None, float | None]:
        return self.cleaned_data.get("input_price"), self.cleaned_data.get("output_price")


class PromptForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=MAX_NAME,
        help_text=_("Saving other text under the same name makes a new version."),
    )
    text = long_text(_("Prompt"), rows=20, max_length=100_000, strip=False)


class PanelForm(forms.Form):
    name = forms.CharField(label=_("Name of the panel"), max_length=MAX_NAME)
    judges = ticks(_("Its judges"), required=True)

    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data)
        self.offered = {str(judge.id): judge for judge in Judge.objects.filter(project=project, panel=[])}
        offer(self, "judges", [(id, judge.name) for id, judge in self.offered.items()])

    def clean_judges(self) -> object:
        return [self.offered[id] for id in self.cleaned_data["judges"]]
