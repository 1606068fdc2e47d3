from fractions import Fraction
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark.audits.sampling import Allocation
from benchmark.scores.scoring import UNKNOWN
from reviewer.audits.sampling.choices import DEFAULTS, MAX_DECISION_POINTS, MAX_MARGIN, MAX_SEED, Choices
from reviewer.audits.sampling.workload import MOST_MINUTES
from reviewer.projects import taxonomy
from reviewer.projects.forms import long_text, offer, radios, ticks
from reviewer.projects.models import Case, Project
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.reports.charts import slice_titles

USUAL_GOAL = 5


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


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class DrawForm(forms.Form):
    goal = forms.IntegerField(
        label=_("How precise the score must be: ± percentage points"),
        min_value=1,
        max_value=50,
        required=False,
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
            "With two, the answers on which they differ form a sampling group of their own. With none,"
            " clinicians alone score the run."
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
        label=_("Percentage of the sample that more than one clinician grades"),
        help_text=_(
            "This shows how well clinicians agree with each other. To tell whether the judge agrees with"
            " them as well as that, plan on 150 such answers."
        ),
        min_value=0,
        max_value=100,
        initial=int(100 * DEFAULTS.double),
    )
    graders = radios(
        _("How many clinicians grade each of those"),
        [(2, _("Two")), (3, _("Three"))],
        initial=DEFAULTS.graders,
        required=False,
    )
    allocation = radios(
        _("What the sample is for"),
        [
            (Allocation.PRECISION, _("The most precise score")),
            (
                Allocation.REVIEW,
                _("Finding problems: more emergencies and extreme scores"),
            ),
        ],
        initial=Allocation.PRECISION,  # the page turns to the default once the judges are known to be strong
    )
    split = ticks(
        _("Split the answers by"),
        help_text=_(
            "Some answers are drawn from every sampling group. With nothing here, the groups are"
            " emergencies, answers on which judges differ, low scores, high scores and the rest. If you make"
            " your own, a sample for finding problems takes more from the small ones."
        ),
    )
    rules = long_text(
        _("Sampling groups of your own, one a line"),
        help_text=_(
            "For example, “Teens at risk: persona = teen, urgency = emergency | serious, score <= 0.2”. An"
            " answer goes to the first that it fits."
        ),
        max_length=10_000,
        required=False,
    )
    confirmatory = ticks(
        _("Groups of cases to test"),
        help_text=_(
            "Tick the groups on which you want a firm answer: is the judge biased, or do two runs differ?"
            " Findings on any other will only be hints."
        ),
    )
    margin = forms.FloatField(
        label=_("How far the judge's agreement with clinicians may fall short of theirs with each other"),
        help_text=_(
            "This is in balanced agreement (macro-F1), which runs from 0 to 1. If in doubt, leave this"
            " as it is."
        ),
        min_value=0.001,
        max_value=MAX_MARGIN,
        initial=DEFAULTS.margin,
        required=False,
    )
    decision_points = forms.IntegerField(
        label=_("How many times you will decide on the result"),
        help_text=_(
            "Leave it at 1, unless you plan to decide, draw more answers and decide again. Each extra"
            " time makes tests and gates stricter."
        ),
        min_value=1,
        max_value=MAX_DECISION_POINTS,
        initial=DEFAULTS.decision_points,
        required=False,
    )
    seed = forms.CharField(
        label=_("Seed of the random draw"),
        max_length=MAX_SEED,
        required=False,
        help_text=_("Leave it empty to have one made. It is recorded, so that anyone can repeat the draw."),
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
            [
                *titles.items(),
                ("score", _("The judge's score: low, middle or high")),
                ("disagreement", _("Disagreement between judges")),
            ],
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
            rules=lines_of(data["rules"]),
            split=data["split"],
            margin=data["margin"] or DEFAULTS.margin,
            confirmatory=data["confirmatory"],
            decision_points=data["decision_points"] or DEFAULTS.decision_points,
        )


class WorksheetForm(forms.Form):
    file = forms.FileField(label=_("Your filled-in worksheet"))


class VerifyForm(forms.Form):
    file = forms.FileField(label=_("The bundle"), help_text=_("A zip file, from any project."))
    receipt = forms.CharField(label=_("A receipt that you kept (optional)"), max_length=100, required=False)
