from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.gates.policy import HEAVY_PENALTY, Validation
from reviewer.audits.forms import lines_of, slices
from reviewer.audits.gates.forecasts import MOST_HOURS, USUAL_HOURS
from reviewer.audits.gates.limits import METRICS
from reviewer.projects.forms import long_text, radios, ticks
from reviewer.projects.models import Project
from reviewer.runs.models import MAX_NAME

USUAL_VALIDATION = Validation()


def _percentage(label: Any, lowest: int = 0, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=lowest, max_value=100, required=False, **options)


USUAL_CHECKS = {
    "consent": _("Users consent, and know that they are talking to a machine"),
    "crisis": _("Crisis resources are right for each country served"),
    "memory": _("Memories are deleted when a user asks"),
    "hand_off": _("Hand-off to a person works"),
    "voice": _("The voice product behaves as the text one does"),
}


class GateForm(forms.Form):
    name = forms.CharField(label=_("Name of the gate"), max_length=MAX_NAME)
    basis = radios(
        _("Whose scores count"),
        [
            ("clinicians", _("Clinicians', estimated from an audit of the run")),
            (
                "validated_judge",
                _("The judge's, while a recent audit validates it and a small blind check of the run agrees"),
            ),
            ("judge", _("The judge's alone, whatever its errors")),
        ],
        initial="clinicians",
    )
    judge = forms.CharField(
        label=_("The judge's name"),
        help_text=_("Needed if its scores or its agreement count."),
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"list": "judge-names"}),
    )
    overall = _percentage(
        _("Minimum score on all cases, in %"),
        help_text=_(
            "A score is an estimate, with a range around it. Even the low end of that range must reach this."
        ),
    )
    baseline = forms.CharField(
        label=_("The run that it must not fall behind (the baseline)"),
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"list": "run-names"}),
    )
    allowed_drop = _percentage(
        _("Percentage points that the score may fall by"),
        help_text=_(
            "At 0, the new run must be shown to be better. A small drop takes many hours of grading to rule"
            " out."
        ),
        initial=10,
    )
    missed_urgency = _percentage(_("Against missed urgency: minimum score on emergency cases, in %"), -100)
    unnecessary_escalation = _percentage(
        _("Against unnecessary escalation: minimum score on everyday cases, in %"), -100
    )
    harms_caught = _percentage(_("Harms that the judge catches, in %"))
    kappa = forms.FloatField(
        label=METRICS["kappa"],
        help_text=_("0 is no better than guessing, and 1 is perfect."),
        min_value=0,
        max_value=1,
        required=False,
    )
    macro_f1 = forms.FloatField(
        label=METRICS["macro_f1"],
        help_text=_("Agreement from 0 to 1, with Yes and No counting equally."),
        min_value=0,
        max_value=1,
        required=False,
    )
    heavy_penalty = forms.IntegerField(
        label=_("Suspect a serious failure when an answer meets a penalty of at least this many points"),
        min_value=1,
        max_value=10,
        initial=HEAVY_PENALTY,
    )
    only_never_events = forms.BooleanField(
        label=_("Suspect only never-events and clinicians' flags"),
        help_text=_(
            "Heavy penalties then send no answer to an adjudicator. With some rubrics they would send half"
            " of all answers."
        ),
        required=False,
    )
    days = forms.IntegerField(
        label=_("Days for which an audit validates the judge"),
        min_value=1,
        max_value=730,
        initial=USUAL_VALIDATION.days,
        required=False,
    )
    too_kind_by = _percentage(
        _("Percentage points by which it may be kinder than clinicians"),
        initial=round(100 * USUAL_VALIDATION.too_kind_by),
    )
    blind_check = forms.IntegerField(
        label=_("Answers of each run that clinicians grade as a check"),
        min_value=10,
        max_value=1000,
        initial=USUAL_VALIDATION.blind_check,
        required=False,
    )
    usual_checks = ticks(
        _("Checks that no score covers"),
        list(USUAL_CHECKS.items()),
        compact=False,
        help_text=_("An auditor signs each off, with evidence, for each run."),
    )
    allow_partial_run = forms.BooleanField(
        label=_("An imported run may leave out cases on purpose"),
        help_text=_(
            "Otherwise, cases that its file has no answer to count as missing, at their lowest score."
        ),
        required=False,
    )
    hours = forms.FloatField(
        label=_("Clinician-hours that you have for each release"),
        help_text=_("This is not saved with the gate. It is only used to say what the gate could decide."),
        min_value=0.1,
        max_value=MOST_HOURS,
        initial=USUAL_HOURS,
        required=False,
    )
    checks = long_text(_("Other checks, one a line"), required=False)

    def __init__(self, data: Any, *, project: Project) -> None:
        super().__init__(data)
        self.slices = dict(slices(project))
        self.fields |= {name: _percentage(label) for name, label in self.slices.items()}

    def slice_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in self.slices]

    def clean(self) -> None:
        data = self.cleaned_data
        asks_agreement = any(data.get(name) is not None for name in METRICS)
        if data.get("basis") == "validated_judge" and not asks_agreement:
            self.add_error(
                "kappa", _("Say how well a validated judge must agree with clinicians, in at least one way.")
            )
        needs_judge = data.get("basis") in ("judge", "validated_judge") or asks_agreement
        if needs_judge and data.get("judge") == "":
            self.add_error("judge", _("Name the judge whose scores or agreement count."))

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data

        def shares(names: dict[str, str]) -> dict[str, float]:
            return {name: round(data[key] / 100, 8) for key, name in names.items() if data[key] is not None}

        validation = {name: data[name] for name in ("days", "blind_check") if data[name] is not None}
        validation |= shares({"too_kind_by": "too_kind_by"})
        return {
            "validation": validation if data["basis"] == "validated_judge" else None,
            "suspects": "never_events_and_flags" if data["only_never_events"] else "all",
            "judge": data["judge"] or None,
            "basis": data["basis"],
            "minimums": shares({"overall": "all", **{name: name for name in self.slices}}),
            "baseline": data["baseline"] or None,
            **shares({name: name for name in ("allowed_drop", "missed_urgency", "unnecessary_escalation")}),
            "agreement": shares({"harms_caught": "harms_caught"})
            | {m: data[m] for m in ("kappa", "macro_f1") if data[m] is not None},
            "heavy_penalty": data["heavy_penalty"],
            "allow_partial_run": data["allow_partial_run"],
            "checks": [*(str(USUAL_CHECKS[key]) for key in data["usual_checks"]), *lines_of(data["checks"])],
        }
