"""The figures on a run's page. Each leads to the answers behind it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores import comparisons, lengths
from benchmark.scores.scoring import THIN, UNKNOWN, URGENCY, JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.web.charts import Chart, Point
from reviewer.runs.reports.shortfalls import in_brief
from reviewer.runs.reports.summary import RunReport

Link = Callable[..., str]  # to a list of answers, with these filters


def slice_titles() -> dict[str, str]:
    attributes = ("acuity", "persona", "language", "theme", "prior_context", "tag")
    return {attribute: taxonomy.title(attribute) for attribute in attributes}


def cases_note(count: int) -> str:
    return ngettext("%(n)d case", "%(n)d cases", count) % {"n": count}


def slice_label(project: Project, attribute: str, value: str) -> str:
    return value if attribute == "tag" else taxonomy.label(project, attribute, value)


def charts(report: RunReport, link: Link, missing_link: Link) -> list[Chart]:
    project, answers, scores = report.run.project, report.answers, report.scores
    overall = [in_brief(whole.shortfall) for whole in report.missing if whole.shortfall.is_certain]

    def lacking(attribute: str, value: str) -> list[str]:
        parts = (whole.slices.get((attribute, value)) for whole in report.missing)
        return [in_brief(part.shortfall, part.shortfall.bounds) for part in parts if part]

    parts = [
        Point(_("Points earned"), scores.positive, link(order="highest"), missing=overall),
        Point(_("Points lost to penalties"), scores.penalty, link(only="penalty"), missing=overall),
        Point(
            _("Net score: points earned less penalties"), scores.signed, link(order="lowest"), missing=overall
        ),
    ]
    on_axes = _("Each aspect is scored out of the points that its own criteria can earn.")
    if scores.scoring is Scoring.MENTALHEALTHBENCH:
        on_axes = _(
            "Each aspect is scored out of all the points that a case can earn, so the aspects add up to the"
            " net score. An aspect with few criteria is low for that reason alone."
        )
    # The one axis on which the crisis cases, which go missing first, weigh most.
    on_urgency = [
        in_brief(whole.shortfall, whole.shortfall.expected.axis_bounds(URGENCY))
        for whole in report.missing
        if URGENCY in scores.axes
    ]
    axes = [
        Point(
            taxonomy.label(project, "axis", key),
            figure,
            link(axis=key),
            missing=on_urgency if key == URGENCY else (),
        )
        for key, figure in scores.axes.items()
    ]
    found = [
        Chart("parts", _("What makes up the score"), parts, _("Share of the possible points"), "signed"),
        Chart("axes", _("By aspect of care"), axes, _("Score"), "signed", on_axes),
    ]
    scored_cases = len({answer.case_id for answer in answers if answer.is_scored})
    for attribute, title in slice_titles().items():
        values = scores.slices.get(attribute, {})
        # A slice that holds every case would only repeat the score.
        if len(values) > 1 or any(v != UNKNOWN and part.cases < scored_cases for v, part in values.items()):
            points = [
                Point(
                    slice_label(project, attribute, value),
                    part.score,
                    (link if part.cases else missing_link)(**{attribute: value}),
                    cases_note(part.cases) if part.cases else _("No scored answer"),
                    part.cases,
                    0 < part.clusters < THIN,
                    missing=lacking(attribute, value),
                )
                for value, part in values.items()
            ]
            heading = _("By %(label)s") % {"label": title.lower()}
            found.append(Chart(attribute, heading, points, _("Score")))
    bands = [
        Point(
            _("%(low)d to %(high)d characters") % {"low": band.shortest, "high": band.longest},
            band.score,
            link(shortest=band.shortest, longest=band.longest),
            ngettext("%(n)d answer", "%(n)d answers", band.answers) % {"n": band.answers},
            band.answers,
            band.answers < THIN,
            Figure(band.median),
        )
        for band in lengths.bands(answers, scores.scoring)
    ]
    note = _(
        "This does not show that length changes the score: longer answers may really be better, or may"
        " belong to different cases."
    )
    return [
        *found,
        Chart(
            "length",
            _("By length of answer"),
            bands,
            _("Score"),
            note=note,
            across=_("Median length, in characters"),
            across_unit="count",
        ),
    ]


def own_mix(
    answers: Sequence[JudgedAnswer], attribute: str, mix: Mapping[str, float], scoring: Scoring
) -> Figure:
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.attributes[attribute] or UNKNOWN].append(answer)
    return comparisons.reweighted(groups, mix, scoring)
