"""What an audit of a planned size can and cannot decide, in sentences."""

import math
from collections.abc import Iterator

from django.utils.translation import gettext as _

from benchmark.audits.findings import MINIMUM_GRADED
from reviewer.audits.sampling.planner import Plan
from reviewer.projects import taxonomy
from reviewer.projects.models import Project

GATED_LABELS = ("acuity", "persona", "language")  # a project can have too many themes to list
LISTED = 6


def size_sentence(plan: Plan) -> str:
    facts = {
        "n": plan.size,
        "minutes": math.ceil(60 * plan.hours - 1e-9),
        "kept": plan.kept,
        "same": plan.unchanged,
    }
    said = [
        _("Clinicians can grade %(n)d pairs of answers, in about %(minutes)d minutes.")
        if plan.is_paired
        else _("Clinicians can grade %(n)d answers, in about %(minutes)d minutes.")
    ]
    if plan.kept:
        said.append(
            _(
                "About %(kept)d gradings need not be asked for, since clinicians have already graded answers"
                " with the same words."
            )
        )
    if plan.unchanged:
        said.append(_("Pairs with the same words in both runs, which need no grading: %(same)d."))
    return " ".join(sentence % facts for sentence in said)


def can_decide(plan: Plan, project: Project) -> Iterator[str]:
    if plan.half_width and plan.detectable:
        message = (
            _(
                "The difference between the runs, within about ±%(width).0f points. A run that is truly no"
                " worse would be shown, four times in five, to have dropped by less than %(gap).0f."
            )
            if plan.is_paired
            else _(
                "The run's score, and how kind the judge is, within about ±%(width).0f points. A run"
                " %(gap).0f points above a minimum would be shown to meet it four times in five."
            )
        )
        yield message % {"width": math.ceil(100 * plan.half_width), "gap": math.ceil(100 * plan.detectable)}
        if enough := _slices(plan, project, are_enough=True):
            yield _("A figure with a wider interval for: %(slices)s.") % {"slices": enough}
    message = _(
        "Whether serious failures are common. If none is found, they could still be in %(rate).0f%% of the"
        " answers that could be drawn."
    )
    yield message % {"rate": math.ceil(100 * (1 - 0.05 ** (1 / plan.size)))}


def cannot_decide(plan: Plan, project: Project) -> Iterator[str]:
    if not plan.detectable:
        yield (
            _("Any limit on a score, or whether the judge can be trusted: there would be no interval.")
            + " "
            + (
                _("One needs about %(n)d minutes.") % {"n": math.ceil(plan.minutes_for_an_interval)}
                if plan.minutes_for_an_interval is not None
                else _("The run has too few answers for one.")
            )
        )
        return
    yield _("Anything that turns on less than about %(gap).0f points.") % {
        "gap": math.ceil(100 * plan.detectable)
    }
    if plan.unchanged:
        yield _("Either run's own score, since the unchanged pairs are not drawn.")
    if thin := _slices(plan, project, are_enough=False):
        message = _("A score for these, which would have fewer than %(n)d graded answers: %(slices)s.")
        yield message % {"n": MINIMUM_GRADED, "slices": thin}


def _slices(plan: Plan, project: Project, *, are_enough: bool) -> str:
    labels = [
        taxonomy.label(project, name, value)
        for name in GATED_LABELS
        for (attribute, value), count in sorted(plan.slices.items(), key=lambda pair: -pair[1])
        if attribute == name and round(count) < plan.size and (count >= MINIMUM_GRADED) == are_enough
    ]
    more = [_("and %(n)d more") % {"n": len(labels) - LISTED}] if len(labels) > LISTED else []
    return ", ".join([*labels[:LISTED], *more])


def outlook(plan: Plan, project: Project) -> dict[str, list[str]]:
    return {
        "can_decide": list(can_decide(plan, project)),
        "cannot_decide": list(cannot_decide(plan, project)),
    }


def as_sentences(plan: Plan, project: Project) -> list[str]:
    return [
        _("The audit can tell: %(what)s") % {"what": " ".join(can_decide(plan, project))},
        _("It cannot tell: %(what)s") % {"what": " ".join(cannot_decide(plan, project))},
    ]
