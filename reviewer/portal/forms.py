from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviewer.portal.uploads.forms import AnyFile
from reviewer.projects import taxonomy
from reviewer.projects.forms import language_choices, offer, ticks


class ProjectForm(forms.Form):
    name = forms.CharField(label=_("Project name"), max_length=120)
    file = AnyFile(label=_("A file to start from (optional)"), required=False)
    is_clinician = forms.BooleanField(
        label=_("I am a clinician, and will write rubrics or grade answers too"), required=False
    )
    languages = ticks(_("I read"), initial=["en"])
    treats_minors = forms.BooleanField(label=_("I treat minors, or did recently"), required=False)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        offer(self, "languages", language_choices(taxonomy.COMMON_LANGUAGES))
