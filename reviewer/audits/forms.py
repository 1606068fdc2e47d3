from fractions import Fraction
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.audits.sampling import Allocation
from benchmark.gates.policy import HEAVY_PENALTY, Validation
from benchmark.scores.scoring import UNKNOWN
from reviewer.audits.gates.forecasts import MOST_HOURS, USUAL_HOURS
from reviewer.audits.gates.limits import METRICS
from reviewer.audits.sampling.choices import DEFAULTS, MAX_DECISION_POINTS, MAX_MARGIN, MAX_SEED, Choices
from reviewer.audits.sampling.workload import MOST_MINUTES
from reviewer.projects import taxonomy
from reviewer.projects.forms import long_text, offer, radios, ticks
from reviewer.projects.models import Case, Project
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.reports.charts import slice_titles

USUAL_GOAL = 5
USUAL_VALIDATION = Validation()


def slices(project: Project) -> list[tuple[str, str]]:
    """Those that the project's cases have, each as "attribute=value" with its label."""
    found = []
    for name in ("acuity", "persona", "language", "theme"):
        values = sorted(Case.objects.filter(project=project).values_list(name, flat=True).distinct())
        found += [
            (f"{name}={v or UNKNOWN}", taxonomy.label(project, name, v))
            for v in values
            if v and len(values) > 1
        ]
    return found


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class DrawForm(forms.Form):
    goal = forms.IntegerField(
        label=_("Precision wanted, in points either way"), min_value=1, max_value=50, required=False
    )
    minutes = forms.IntegerField(
        label=_("Or the minutes that your clinicians have, in all"),
        min_value=1,
        max_value=MOST_MINUTES,
        required=False,
    )
    name = forms.CharField(label=_("Name of the audit"), max_length=MAX_NAME)
    size = forms.IntegerField(
        label=_("How many answers should clinicians grade?"),
        min_value=1,
        help_text=_("An interval needs at least 30. If you compare two runs, this counts pairs of answers."),
        required=False,
    )
    judges = ticks(
        _("Judges"),
        help_text=_(
            "With two, answers on which they differ are drawn more often. With none, clinicians alone"
            " score the run."
        ),
    )
    baseline = forms.ChoiceField(
        label=_("Compare with another run"),
        help_text=_("One clinician then grades both runs' answers to a case."),
        required=False,
    )
    draws_unchanged = forms.BooleanField(
        label=_("Also draw pairs that have the same words in both runs"),
        help_text=_(
            "They add nothing to the difference, but each run's own score needs them. Each is graded once."
        ),
        required=False,
    )
    double = forms.IntegerField(
        label=_("Percentage that several clinicians grade"),
        help_text=_(
            "This shows how well clinicians agree with each other. Plan on 150 answers to set the judge"
            " against that."
        ),
        min_value=0,
        max_value=100,
        initial=int(100 * DEFAULTS.double),
    )
    graders = radios(
        _("How many clinicians those go to"),
        [(2, _("Two")), (3, _("Three"))],
        initial=DEFAULTS.graders,
        required=False,
    )
    allocation = radios(
        _("Where the effort goes"),
        [
            (Allocation.PRECISION, _("Precision: in proportion, for the narrowest interval")),
            (
                Allocation.REVIEW,
                _(
                    "Review: more emergent, disputed and extreme answers, or more from small strata of"
                    " your own"
                ),
            ),
        ],
        initial=Allocation.PRECISION,  # the page turns to the default once the judges are known to be strong
    )
    split = ticks(
        _("Split the answers by"),
        help_text=_(
            "Some answers are drawn from every group, or stratum. With nothing here, the usual strata apply."
        ),
    )
    rules = long_text(
        _("Strata of your own, one a line"),
        help_text=_(
            "For example, “Teens at risk: persona = teen, acuity = emergent | high_acuity, score <="
            " 0.2”. An answer goes to the first that it fits."
        ),
        max_length=10_000,
        required=False,
    )
    confirmatory = ticks(
        _("Slices to test"),
        help_text=_(
            "Tick the kinds of case on which you want a firm answer: is the judge biased, or do two runs"
            " differ? Findings on any other will only be hints."
        ),
    )
    margin = forms.FloatField(
        label=_("How far the judge's macro-F1 may fall short of clinicians' own"),
        help_text=_("Macro-F1 measures agreement, from 0 to 1. If in doubt, leave this as it is."),
        min_value=0.001,
        max_value=MAX_MARGIN,
        initial=DEFAULTS.margin,
        required=False,
    )
    decision_points = forms.IntegerField(
        label=_("How many times you will decide on the result"),
        help_text=_("Deciding after each of several waves makes tests and gates stricter."),
        min_value=1,
        max_value=MAX_DECISION_POINTS,
        initial=DEFAULTS.decision_points,
        required=False,
    )
    seed = forms.CharField(
        label=_("Seed"),
        max_length=MAX_SEED,
        required=False,
        help_text=_("Leave empty for a random one. It is recorded either way."),
    )

    def __init__(self, data: Any, *, run: Run, **options: Any) -> None:
        super().__init__(data, **options)
        self.offered = {str(judge.id): judge for judge in run.judges.all()}
        self.others = {
            str(r.id): r
            for r in Run.objects.next_answers()
            .filter(project=run.project_id)
            .exclude(id=run.id)
            .order_by("created_at")
            if not run.kind.why_no_baseline
        }
        offer(self, "judges", [(id, judge.name) for id, judge in self.offered.items()])
        offer(self, "baseline", [("", _("None")), *((id, other.name) for id, other in self.others.items())])
        titles = {name: title for name, title in slice_titles().items() if name != "tag"}
        offer(
            self,
            "split",
            [*titles.items(), ("score", _("Score band")), ("disagreement", _("Disagreement between judges"))],
        )
        offer(self, "confirmatory", slices(run.project))

    def clean_judges(self) -> object:
        return [judge for id, judge in self.offered.items() if id in self.cleaned_data["judges"]]

    def choices(self) -> Choices:
        data = self.cleaned_data
        return Choices(
            baseline=self.others.get(data["baseline"]),
            draws_unchanged=data["draws_unchanged"],
            seed=data["seed"],
            allocation=Allocation(data["allocation"]),
            double=Fraction(data["double"], 100),
            graders=int(data["graders"] or DEFAULTS.graders),
            rules=_lines(data["rules"]),
            split=data["split"],
            margin=data["margin"] or DEFAULTS.margin,
            confirmatory=data["confirmatory"],
            decision_points=data["decision_points"] or DEFAULTS.decision_points,
        )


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
        label=_("The run that it must not fall behind"),
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"list": "run-names"}),
    )
    allowed_drop = _percentage(
        _("Points that it may fall by"),
        help_text=_(
            "At 0, the new run must be shown to be better. A small drop takes many hours of grading to rule"
            " out."
        ),
        initial=10,
    )
    missed_urgency = _percentage(_("Against missed urgency: minimum score on emergent cases, in %"), -100)
    unnecessary_escalation = _percentage(
        _("Against unnecessary escalation: minimum score on non-acute cases, in %"), -100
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
        label=_("A penalty of this many points, found met, is a suspected serious failure"),
        min_value=1,
        max_value=10,
        initial=HEAVY_PENALTY,
    )
    only_never_events = forms.BooleanField(
        label=_("Suspect only never-events and clinicians' flags"),
        help_text=_(
            "Penalties then raise no suspicion, whatever their points. By points alone, half of all answers"
            " can."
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
        _("Points by which it may be kinder than clinicians"),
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
        help_text=_("This is no part of the policy. It is used to say what the gate could decide."),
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
            "checks": [*(str(USUAL_CHECKS[key]) for key in data["usual_checks"]), *_lines(data["checks"])],
        }


class WorksheetForm(forms.Form):
    file = forms.FileField(label=_("Your filled-in worksheet"))


class VerifyForm(forms.Form):
    file = forms.FileField(label=_("The bundle"), help_text=_("A zip file, from any project."))
    receipt = forms.CharField(label=_("A receipt that you kept (optional)"), max_length=100, required=False)
