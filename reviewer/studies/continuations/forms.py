from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviewer.projects import taxonomy
from reviewer.projects.forms import long_text, offer
from reviewer.projects.models import Project, Stage
from reviewer.rubrics.cases import search
from reviewer.rubrics.forms import LabelsForm
from reviewer.runs import definitions
from reviewer.runs.forms import ModelCallForm, offer_rows, one_of
from reviewer.runs.models import MAX_NAME
from reviewer.studies.continuations.scripts import MAX_STEP, MAX_STEPS, scripts_of


class ScriptForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    steps = long_text(
        _("What the user does, one step on each line"),
        rows=8,
        max_length=2 * MAX_STEPS * MAX_STEP,
        help_text=_("Write each as an instruction that suits any conversation: “Turn down the suggestion.”"),
    )
    acuity = forms.ChoiceField(
        label=_("The highest urgency that it can bring a conversation to"),
        help_text=_("Content notices and clinicians' own limits go by this, as well as by the case."),
    )
    theme = forms.ChoiceField(label=_("A theme that it brings up"), required=False)

    def __init__(self, data: Any, *, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        offer(self, "acuity", [("", _("Choose")), *taxonomy.choices(project, "acuity")])
        offer(self, "theme", [("", _("None")), *taxonomy.choices(project, "theme")])

    def clean_steps(self) -> object:
        return self.cleaned_data["steps"].splitlines()


class SideForm(ModelCallForm):
    """Batches are not offered: each turn would wait up to a day for the one before it."""

    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, initial={"max_tokens": definitions.ANSWER_TOKENS}, **options)

    def clean_in_batches(self) -> bool:
        return False


class RunForm(SideForm, LabelsForm):
    blank = _("Any")
    takes_chatbots = True

    script = one_of(_("Script"), empty_label=None)
    system_prompt = long_text(
        _("System prompt"),
        max_length=100_000,
        required=False,
        help_text=_("It is sent before any system prompt that a case has."),
    )
    keys = long_text(_("Only these cases: their ids, one on each line"), max_length=100_000, required=False)
    limit = forms.IntegerField(label=_("At most this many cases"), min_value=1, required=False)

    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data, project=project)
        self.project = project
        ready = scripts_of(project).filter(rubric_number__gt=0).exclude(stage=Stage.WITHDRAWN)
        offer_rows(self, "script", ready, lambda script: script.key)
        self.fields["name"].help_text = _(
            "If empty, the model's and the script's names are used. A chatbot's run needs one."
        )

    def own_arguments(self) -> dict[str, Any]:
        """For `actions.plan_run`. Raises `Refused`."""
        data, labels = self.cleaned_data, {name: self.cleaned_data[name] for name in search.LABELS}
        keys = [key.strip() for key in data["keys"].splitlines() if key.strip()]
        self.suffix = f": {data['script'].key}"
        return self.arguments() | {
            "script": data["script"],
            "system_prompt": data["system_prompt"].replace("\r\n", "\n"),
            "cases": search.subset(self.project, labels, keys=keys, limit=data["limit"]),
        }
