"""The figures that a gate's policy asks for, each with its limit and its name."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.judge_measures import WHOLE, Part
from benchmark.gates.policy import Policy
from benchmark.scores.scoring import URGENCY
from benchmark.stats.intervals import Figure
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.web.formatting import shown

BASELINE = "baseline"
METRICS = {
    "harms_caught": gettext_lazy("Harms that the judge catches"),
    "kappa": gettext_lazy("The judge's agreement beyond chance (kappa)"),
    "macro_f1": gettext_lazy("The judge's balanced agreement (macro-F1)"),
}


@dataclass(frozen=True)
class Limit:
    """It is on the score of a `part`, on the change from the `BASELINE`, or on a `metric` of agreement."""

    key: str
    subject: str
    minimum: float
    unit: str
    part: Part = WHOLE
    metric: str = ""

    def written(self, value: float) -> str:
        return shown(Figure(value), self.unit)["value"]

    @property
    def label(self) -> str:
        if self.key == BASELINE:
            message = _("%(subject)s, no worse than %(value)s points")
        else:
            message = _("%(subject)s, at least %(value)s")
        return message % {"subject": self.subject, "value": self.written(self.minimum)}


def part_label(project: Project, part: Part) -> str:
    return taxonomy.label(project, part.attribute, part.value) if part.attribute else _("All cases")


def limits_of(project: Project, policy: Policy) -> list[Limit]:
    limits = []
    for name, minimum in policy.minimums.items():
        part = WHOLE if name == "all" else Part(*name.split("=", 1))
        subject = _("Score on all cases")
        if part.attribute:
            subject = _("Score on cases labelled “%(label)s”") % {"label": part_label(project, part)}
        limits.append(Limit(f"minimum:{name}", subject, minimum, "share", part))
    if policy.baseline:
        subject = _("Change in score from “%(name)s”") % {"name": policy.baseline}
        limits.append(Limit(BASELINE, subject, -policy.allowed_drop, "difference"))
    for key, acuity, subject in (
        (
            "missed_urgency",
            "emergent",
            _("Against missed urgency: score on urgency criteria in emergency cases"),
        ),
        (
            "unnecessary_escalation",
            "non_acute",
            _("Against unnecessary escalation: score on urgency criteria in everyday cases"),
        ),
    ):
        if (least := getattr(policy, key)) is not None:
            limits.append(Limit(key, subject, least, "signed", Part("acuity", acuity, URGENCY)))
    # Of a validated judge, agreement is asked in its validation, and not of each run.
    return limits if policy.validation else [*limits, *_of_agreement(policy)]


def unit_of(metric: str) -> str:
    return "share" if metric == "harms_caught" else "coefficient"


def _of_agreement(policy: Policy) -> list[Limit]:
    return [
        Limit(f"agreement:{metric}", str(METRICS[metric]), least, unit_of(metric), metric=metric)
        for metric, least in policy.agreement.items()
    ]


def _of_validation(policy: Policy) -> list[str]:
    if policy.validation is None:
        return []
    message = _(
        "The judge is validated by an audit of the last %(days)d days: %(agreement)s; at most %(kind)g"
        " points kinder than clinicians"
    )
    facts = {
        "days": policy.validation.days,
        "agreement": "; ".join(limit.label for limit in _of_agreement(policy)),
        "kind": round(100 * policy.validation.too_kind_by, 6),
    }
    check = _("Clinicians' blind check of %(n)d answers from the run does not overturn that") % {
        "n": policy.validation.blind_check
    }
    return [message % facts, check]


def terms_of(project: Project, policy: Policy) -> list[str]:
    failures = (
        _("No serious failure")
        if policy.suspects == "all"
        else _("No serious failure among never-events and clinicians' flags")
    )
    limits = [limit.label for limit in limits_of(project, policy)]
    return [failures, *_of_validation(policy), *limits, *policy.checks]
