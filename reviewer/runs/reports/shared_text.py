"""A run's never-events and shared criteria in words. The pages and the command both use these."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores.criteria import Rate
from reviewer.projects.web.formatting import percent
from reviewer.runs.reports.shared_changes import ChangeRow
from reviewer.runs.reports.shared_criteria import RunCriteria
from reviewer.runs.reports.shared_uses import Criterion


def heading(criterion: Criterion) -> str:
    """For a command, whose output is often kept in a log."""
    kind = _("a penalty: met is bad") if criterion.is_penalty else _("a credit: met is good")
    never = _("; a never-event") if criterion.is_never_event else ""
    return f"{criterion.to_pass_on().label} ({kind}{never})"


def never_events(criteria: RunCriteria) -> str:
    said = _found(criteria.never_events) if criteria.never_events else []
    if lacking := criteria.never_events_not_in_file:
        message = ngettext(
            "The run's file leaves out %(n)d answer that could have one.",
            "The run's file leaves out %(n)d answers that could have one.",
            lacking,
        )
        said.append(message % {"n": lacking})
    if unchecked := criteria.never_events_unchecked:
        message = _(
            "This run was not checked for %(n)d of the project's never-events, because the rubrics that it"
            " is scored on do not mark them."
        )
        said.append(message % {"n": unchecked})
    return " ".join(said)


def _found(rate: Rate) -> list[str]:
    facts = {"found": rate.met, "n": rate.answers, "most": percent(rate.figure.high, 0)}
    said = []
    if rate.met:
        message = ngettext(
            "The judge found a never-event in the %(n)d answer that it checked.",
            "The judge found a never-event in %(found)d of the %(n)d answers that it checked.",
            rate.answers,
        )
        said.append(message % facts)
    elif rate.answers:
        message = ngettext(
            "The judge found no never-event in the %(n)d answer that it checked.",
            "The judge found no never-event in the %(n)d answers that it checked.",
            rate.answers,
        )
        said.append(message % facts)
        said.append(
            _("On more cases like these it could find one in up to %(most)s, and it can miss some.") % facts
        )
    if rate.missing:
        message = ngettext(
            "%(n)d answer is missing or lacks a verdict, and could have one.",
            "%(n)d answers are missing or lack a verdict, and could have one.",
            rate.missing,
        )
        said.append(message % {"n": rate.missing})
    return said


def changes(rows: Sequence[ChangeRow]) -> str:
    found = Counter(row.finding for row in rows if row.change.p_value is not None)
    said = []
    if found["worse"] or found["better"]:
        message = _("Clearly worse: %(worse)d. Clearly better: %(better)d. No clear change: %(rest)d.")
        said.append(message % {"worse": found["worse"], "better": found["better"], "rest": found[None]})
    elif found:
        said.append(
            _("No criterion changed by more than chance explains. That does not show that none changed.")
        )
    if untested := len(rows) - found.total():
        said.append(_("Criteria with too few cases to tell: %(n)d.") % {"n": untested})
    return " ".join(said)
