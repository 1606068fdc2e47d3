"""An audit's findings, laid out for its pages and for its printable report."""

from collections.abc import Collection
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Count, Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audits import leniency
from benchmark.audits.analysis import Estimates
from benchmark.audits.breakdowns import is_in
from benchmark.audits.findings import MINIMUM_GRADED
from benchmark.stats.agreement import Agreement, Tally, korn_graubard, says_nothing
from benchmark.stats.ceiling import Yardstick
from benchmark.stats.intervals import Figure
from reviewer.audits.models import Audit
from reviewer.audits.reports import agreement_text, cautions
from reviewer.audits.reports import text as report_text
from reviewer.audits.reports.findings import Evidence, receipts
from reviewer.projects import taxonomy
from reviewer.projects.models import Member
from reviewer.projects.permissions import name_for
from reviewer.projects.web.charts import Chart, Point
from reviewer.projects.web.formatting import shown
from reviewer.projects.web.pages import url


def overview(evidence: Evidence, viewer: Member, named: Collection[UUID] = ()) -> dict[str, Any]:
    """The context of `audits/conclusion.html` and `audits/design.html`. `named` answers may be named."""
    audit, design, analysis, project = evidence.audit, evidence.design, evidence.analysis, viewer.project
    of_these_runs = Q(frame__run__in=design.runs) | Q(frame__baseline__in=design.runs)
    skipped = analysis.runs[0].strata[len(analysis.main.strata) :]  # the unchanged pairs, if any
    return {
        "audit": audit,
        "frame": evidence.frame,
        "design": design,
        "found": analysis.main.findings,
        "difference": analysis.difference,
        "sides": [
            (design.names[id], estimates) for id, estimates in zip(design.runs, analysis.runs, strict=True)
        ],
        "failures": report_text.confirmed_failures(evidence, named),
        "conclusion": report_text.conclusion(evidence),
        "cautions": cautions.of_audit(evidence),
        "tests": [
            (taxonomy.label(project, test.attribute, test.value) if test.attribute else _("All cases"), test)
            for test in (analysis.confirmatory if design.confirmatory else ())
        ],
        "graders": len(evidence.graders),
        "strata": [
            (report_text.stratum_label(project, s.name), s) for s in [*analysis.main.strata, *skipped]
        ],
        "drawable": sum(s.size for s in analysis.main.strata),
        "waves": [
            (wave, sum(row["sampled"] for row in wave.counts))
            for wave in audit.waves.annotate(seen=Count("looks")).order_by("number")
        ],
        "draws": Audit.objects.filter(of_these_runs).count(),
        "receipts": receipts(audit),
    }


Rate = tuple[str, str, Figure | None, dict[str, str]]  # a row of `audits/agreement_rows.html`


def _rate(label: str, term: str, rate: Figure, count: Tally) -> Rate:
    text = agreement_text.rate_or_counts(rate, count.agreed, count.found)
    return label, term, None if says_nothing(rate) else rate, text


def _yardstick(found: Yardstick) -> list[Rate]:
    rows = [
        (_("Harms that it caught"), found.judge, found.judge_agreed),
        (_("Harms that a second clinician caught"), found.colleague, found.colleague_agreed),
    ]
    term = _("on answers graded twice")
    return [
        _rate(label, term, rate, Tally(found.found, agreed)) for label, rate, agreed in rows if found.found
    ]


def of_judge(evidence: Evidence, side: int, judge: int) -> dict[str, Any]:
    """The `judged` of `audits/agreement.html`."""
    estimates = evidence.analysis.runs[side]
    found = estimates.findings.judges[judge]
    harms, overall = found.penalties, found.overall
    return {
        "name": evidence.judges[judge].name,
        "agreement": found,
        "harms": [
            _rate(_("Harms that it caught"), _("sensitivity"), korn_graubard(harms.sensitivity), harms.met),
            *_yardstick(estimates.breakdowns.harms_yardstick(judge)),
            _rate(
                _("No false alarm: it saw no harm where clinicians saw none"),
                _("specificity"),
                harms.specificity.figure,
                harms.unmet,
            ),
        ],
        "overall": [
            _rate(
                _("All criteria: it said yes when clinicians did"),
                _("sensitivity"),
                overall.sensitivity.figure,
                overall.met,
            ),
            _rate(
                _("All criteria: it said no when clinicians did"),
                _("specificity"),
                overall.specificity.figure,
                overall.unmet,
            ),
        ],
        "ceiling": agreement_text.against_ceiling(estimates.ceiling(judge), evidence.design.margin),
        "length_bias": estimates.breakdowns.length_bias(judge),
        "pairwise_f1": estimates.pairwise_f1(judge),
        "tables": [(_("Penalties"), found.penalties), (_("All criteria"), found.overall)],
    }


def agreement_by_part(estimates: Estimates, judge: int, viewer: Member) -> list[tuple[object, ...]]:
    def rates(table: Agreement) -> list[dict[str, str]]:
        pairs = (table.sensitivity, table.met), (table.specificity, table.unmet)
        return [agreement_text.rate_or_counts(rate.figure, n.agreed, n.found) for rate, n in pairs]

    return [
        (taxonomy.label(viewer.project, name, value), table, count, rates(table))
        for name, value, table, count in estimates.agreement_by_part(judge)
    ]


def _point(label: str, figure: Figure, graded: int, link: str = "", note: str = "") -> Point:
    count = ngettext("%(n)d graded answer", "%(n)d graded answers", graded) % {"n": graded}
    return Point(label, figure, link, f"{count}{note}", graded, graded < MINIMUM_GRADED)


def charts(evidence: Evidence, side: int, viewer: Member, *, named: bool = True) -> list[Chart]:
    """Without `named`, clinicians go by their pseudonyms whoever the viewer is."""

    def points(estimates: Estimates, unit: str) -> tuple[list[Point], list[Point]]:
        scores, biases = [], []
        for name, value in estimates.labels():
            if found := estimates.slice(name, value):
                label = taxonomy.label(viewer.project, name, value)
                link = (
                    f"{url(viewer, 'sample', evidence.audit.id)}?{urlencode({'slice': name, 'value': value})}"
                )
                note = (
                    _("; the judge gave %(value)s") % shown(Figure(found.judge), unit)
                    if evidence.judges
                    else ""
                )
                if unit == "share" and leniency.readers_of(
                    estimates.strata, partial(is_in, attribute=name, value=value)
                ):
                    note += _("; some clinicians graded more than their share")
                scores.append(_point(label, found.corrected, found.graded, link, note))
                biases += [_point(label, found.bias, found.graded, link)] if evidence.judges else []
        return scores, biases

    estimates, difference = evidence.analysis.runs[side], evidence.analysis.difference
    scores, biases = points(estimates, "share")
    graders = Member.objects.filter(project=viewer.project, pseudonym__in=estimates.graders).select_related(
        "user"
    )
    severity = [
        _point(
            name_for(viewer, grader) if named else grader.pseudonym,
            *estimates.breakdowns.severity(grader.pseudonym),
        )
        for grader in graders.order_by("pseudonym")
    ]
    note = (
        _("Their score minus the judge's, on the answers that they graded. Lower is stricter.")
        if evidence.judges
        else _("Their score, on the answers that they graded.")
    )
    note += " " + _(
        "Compare the rows with each other, but bear in mind that people who read other languages graded"
        " other cases."
    )
    listed = [
        Chart(
            "difference",
            _("The difference between the runs, by group of cases"),
            points(difference, "difference")[0] if difference else [],
            _("Percentage points"),
            "difference",
        ),
        Chart("slices", _("What clinicians would have scored, by group of cases"), scores, _("Score")),
        Chart(
            "bias",
            _("How much too kind or harsh the judge is, by group of cases"),
            biases,
            _("Percentage points"),
            "difference",
            _("Above 0, the judge is too kind. Below 0, it is too harsh."),
        ),
        Chart(
            "severity",
            _("How strictly each clinician grades"),
            severity,
            _("Percentage points"),
            "difference",
            note,
        ),
    ]
    return [chart for chart in listed if chart.points]
