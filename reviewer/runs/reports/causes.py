"""Why an answer or a verdict is missing."""

from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.runs.models import Miss

NOT_IN_FILE = "not_in_file"
NOT_GENERATED = "not_generated"
CASE_ERASED = "case_erased"
NOT_JUDGED = "not_judged"
NO_VERDICT_IN_FILE = "no_verdict_in_file"
PANEL_TIED = "panel_tied"

# Where no call was given up on.
_LABELS = {
    NOT_IN_FILE: gettext_lazy("Not in the imported file"),
    NOT_GENERATED: gettext_lazy("Not generated yet"),
    CASE_ERASED: gettext_lazy("The case was erased first"),
    NOT_JUDGED: gettext_lazy("Not judged yet"),
    NO_VERDICT_IN_FILE: gettext_lazy("The imported file has no readable verdict"),
    PANEL_TIED: gettext_lazy("The panel's judges are tied"),
}


class Cause(NamedTuple):
    key: str
    label: str
    is_failed_call: bool = False


def named(key: str) -> Cause:
    return Cause(key, str(_LABELS[key]))


def of_candidate(miss_cause: str) -> Cause:
    label = _("Candidate: %(cause)s") % {"cause": Miss.Cause(miss_cause).label}
    return Cause(f"candidate_{miss_cause}", label, is_failed_call=True)


def of_judge(miss_cause: str) -> Cause:
    label = _("Judge: %(cause)s") % {"cause": Miss.Cause(miss_cause).label}
    return Cause(f"judge_{miss_cause}", label, is_failed_call=True)
