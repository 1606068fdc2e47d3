"""What stands out in a run, in sentences. Its page and the `report` command both begin with these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.notices import some_of
from benchmark.scores.low_groups import FEWEST_CASES, GroupFindings, Label, LowGroup, find_low_groups
from benchmark.scores.scoring import THIN
from benchmark.stats.intervals import Figure
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.reports.charts import cases_note, slice_label
from reviewer.runs.reports.shared_criteria import Row
from reviewer.runs.reports.shared_uses import Criterion
from reviewer.runs.reports.summary import RunReport

MOST_NAMED = 3  # groups, and criteria. The tables have them all.
OFTEN = 0.1  # a criterion is named only if its whole interval has it failing in more answers than this


@dataclass(frozen=True)
class Highlight:
    """`filters` pick the answers behind it. If it is about a `criterion`, that is shown before `text`."""

    text: str
    filters: Mapping[str, str] = field(default_factory=dict)
    criterion: Criterion | None = None
    has_few_cases: bool = False


def highlights(report: RunReport) -> list[Highlight]:
    if report.scores.score.value is None:
        return []
    found = [*_groups(report), *_criteria(report), _penalties(report)]
    # The findings, which have answers to read, come before what could not be told.
    return sorted(found, key=lambda highlight: not highlight.filters)


def _name(report: RunReport, label: Label) -> str:
    return f"“{slice_label(report.run.project, *label)}”"


def _groups(report: RunReport) -> Iterator[Highlight]:
    found = find_low_groups(report.answers, report.scores.scoring)
    yield from (_low_group(report, group) for group in found.low[:MOST_NAMED])
    if said := " ".join(_other_groups(report, found)):
        yield Highlight(said)


def _low_group(report: RunReport, group: LowGroup) -> Highlight:
    attribute, value = group.label
    part = report.scores.slices[attribute][value]
    message = _(
        "Cases labelled %(group)s score %(score)s (%(cases)s), and the others %(others)s. That gap is more"
        " than chance explains."
    )
    text = message % {
        "group": _name(report, group.label),
        "score": percent(group.score),
        "cases": cases_note(part.cases),
        "others": percent(group.others_score),
    }
    if any(whole.shortfall.is_certain for whole in report.missing):
        text += " " + _("The answers that are missing could change this.")
    return Highlight(text, {attribute: value}, has_few_cases=part.clusters < THIN)


def _other_groups(report: RunReport, found: GroupFindings) -> Iterator[str]:
    if rest := found.low[MOST_NAMED:]:
        yield _("Other groups that score clearly lower: %(groups)s.") % {
            "groups": some_of(_name(report, group.label) for group in rest)
        }
    if found.tested and not found.low:
        yield _(
            "No group of cases scores lower than the rest by more than chance explains. That does not"
            " show that all do equally well."
        )
    if found.too_small:
        message = ngettext(
            "%(n)d group has too few cases (under %(least)d) to tell whether it scores lower.",
            "%(n)d groups have too few cases (under %(least)d) to tell whether they score lower.",
            len(found.too_small),
        )
        yield message % {"n": len(found.too_small), "least": FEWEST_CASES}


def _failure_rate(row: Row) -> Figure:
    """How often a penalty is met, or a credit is not."""
    met = row.rate.figure
    if row.criterion.is_penalty or met.value is None or met.low is None or met.high is None:
        return met
    return Figure(1 - met.value, 1 - met.high, 1 - met.low)


def _criteria(report: RunReport) -> Iterator[Highlight]:
    # Never-events are told first, in a note of their own. The rest have the clearest failure first.
    rows = [row for row in report.criteria.rows if not row.never_events]
    # Among dozens of criteria that a handful of cases have, some fail on most of them by chance.
    common = [row for row in rows if row.rate.clusters >= FEWEST_CASES]
    failing = [row for row in common if (_failure_rate(row).low or 0) > OFTEN]
    for row in failing[:MOST_NAMED]:
        if row.criterion.is_penalty:
            message = _(
                "This penalty is met %(value)s of the time (95%% interval %(interval)s), on %(cases)s."
            )
        else:
            message = _("This is missed %(value)s of the time (95%% interval %(interval)s), on %(cases)s.")
        text = message % {**shown(_failure_rate(row)), "cases": cases_note(row.rate.cases)}
        if row.rate.missing:
            text += " " + _("That leaves out missing verdicts: %(n)d.") % {"n": row.rate.missing}
        filters = {"criterion": row.criterion.key, "verdict": "met" if row.criterion.is_penalty else "unmet"}
        yield Highlight(text, filters, row.criterion, row.is_thin)
    if len(failing) > MOST_NAMED:
        message = _("Other shared criteria that clearly fail more than a tenth of the time: %(n)d.")
        yield Highlight(message % {"n": len(failing) - MOST_NAMED})
    if rare := len(rows) - len(common):
        message = ngettext(
            "%(n)d shared criterion has too few cases (under %(least)d) to be picked out here.",
            "%(n)d shared criteria have too few cases (under %(least)d) to be picked out here.",
            rare,
        )
        yield Highlight(message % {"n": rare, "least": FEWEST_CASES})


def _penalties(report: RunReport) -> Highlight:
    scored = [answer for answer in report.answers if answer.is_scored]
    possible = [answer for answer in scored if min(answer.points) < 0]
    if not possible:
        return Highlight(_("These cases' rubrics have no penalties, so the score says nothing about harm."))
    penalised = sum(
        any(met and points < 0 for points, met in zip(answer.points, answer.met, strict=True))
        for answer in possible
    )
    if not penalised:
        return Highlight(_("The judge found no penalty in any scored answer. It can miss some."))
    message = _("The judge found at least one penalty in %(n)d of the %(all)d scored answers.")
    return Highlight(message % {"n": penalised, "all": len(scored)}, {"only": "penalty"})
