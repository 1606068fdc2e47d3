from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark import formats
from benchmark.formats.unpacking import MAX_BYTES
from reviewer.projects import taxonomy
from reviewer.projects.forms import language_choices, offer, ticks
from reviewer.rubrics.forms import LabelsForm
from reviewer.runs.models import MAX_NAME

FILE_HELP = _(
    "Cases as MentalHealthBench or HealthBench JSONL, or a simple-evals results file (…_allresults.json). It"
    " may be zipped."
)


class BenchmarkFile(forms.FileField):
    """Cleans to what the file holds."""

    def clean(self, data: Any, initial: Any = None) -> Any:
        upload = super().clean(data, initial)
        if not upload:
            return None
        if upload.size > MAX_BYTES:
            raise forms.ValidationError(_("The file is larger than 1 GB. Split it into smaller ones."))
        try:
            return formats.read(upload.read())
        except formats.FormatError as error:
            raise forms.ValidationError([*error.problems, _("Nothing was imported.")]) from None


class UploadForm(LabelsForm):
    file = BenchmarkFile(label=_("File"), help_text=FILE_HELP)
    run = forms.CharField(
        label=_("Name of the run"),
        help_text=_("Usually the model's. If empty, the file's name is used."),
        max_length=MAX_NAME,
        required=False,
    )
    judge = forms.CharField(
        label=_("Name of the judge"),
        help_text=_("To add a second judge, load its file under the same run name."),
        max_length=MAX_NAME,
        required=False,
    )
    audit = forms.CharField(
        label=_("Name of the audit, for a file of grades"), max_length=MAX_NAME, required=False
    )


class ProjectForm(forms.Form):
    name = forms.CharField(label=_("Project name"), max_length=120)
    file = BenchmarkFile(label=_("A file to start from (optional)"), help_text=FILE_HELP, required=False)
    is_clinician = forms.BooleanField(
        label=_("I am a clinician, and will write rubrics or grade answers too"), required=False
    )
    languages = ticks(_("I read"), initial=["en"])
    treats_minors = forms.BooleanField(label=_("I treat minors, or did recently"), required=False)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        offer(self, "languages", language_choices(taxonomy.COMMON_LANGUAGES))
