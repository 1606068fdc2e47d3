"""Two runs against each other, from the older to the newer."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.scores.scoring import THIN, Scoring
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import as_id, member_page
from reviewer.runs import visibility
from reviewer.runs.access import answers_link, chosen_judge, missing_link, the_run
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.answer_detail import answer_contexts
from reviewer.runs.reports.changed_cases import ChangedCases
from reviewer.runs.reports.charts import cases_note
from reviewer.runs.reports.comparison_parts import Part
from reviewer.runs.reports.regressions import Comparison, judges_of_both
from reviewer.runs.reports.shortfalls import what_the_difference_could_be
from reviewer.work.exposure_warnings import warning_before, withheld

CASES_A_PAGE = 20


def _two(request: HttpRequest, member: Member) -> tuple[Run, Run, list[Judge], Judge]:
    """The baseline and the run. `order=given` is for runs that were loaded out of order."""
    runs = [the_run(member, as_id(request.GET.get(name))) for name in ("first", "second")]
    if request.GET.get("order") != "given":
        runs.sort(key=lambda run: run.created_at)
    baseline, run = runs
    judges = list(judges_of_both(run, baseline))
    if (judge := chosen_judge(request, judges)) is None:
        raise Http404
    return baseline, run, judges, judge


def _chart(comparison: Comparison) -> Chart:
    whole = Part(_("All cases"), comparison.gap, what_the_difference_could_be(comparison.bounds))
    points = []
    for part in (whole, *comparison.parts):
        count, filters = len(part.gap.by_case), {"acuity": part.acuity} if part.acuity else {}
        link = answers_link(comparison.reader, comparison.run, comparison.judge, **filters)
        is_thin = 0 < part.gap.clusters < THIN
        points.append(
            Point(part.label, part.gap.figure, link, cases_note(count), count, is_thin, missing=part.notes)
        )
    names = {"baseline": comparison.baseline.name, "run": comparison.run.name}
    title = _("Change in score from %(baseline)s to %(run)s") % names
    note = _(
        "Each case is compared with itself. Take the rows after the first as hints: among several, one"
        " may stand out by chance."
    )
    return Chart("difference", title, points, _("Percentage points"), "difference", note)


def _cases(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    """The context of `runs/comparison/cases.html`: one row's cases, or those whose score changed."""
    cases, only = ChangedCases(comparison, with_holdouts=True), request.GET.get("only")
    row = next((row for row in comparison.rows if row.group.key == request.GET.get("criterion")), None)
    is_better = only == "better" or (comparison.cases_better > 0 and not comparison.cases_worse)
    keys = cases.of_row(row, only_new=only == "new") if row else cases.by_score(is_better=is_better)
    page = Paginator(keys, CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {"chosen": row, "only_new": only == "new", "is_better": is_better}
    if secrets := withheld(request, comparison.reader, cases.exposures(list(page))):
        return {**context, "secrets": secrets}
    return {**context, "changed": cases.described(list(page), row), "page": page}


@member_page(*RESULT_READERS)
def compare(request: HttpRequest, member: Member) -> HttpResponseBase:
    baseline, run, judges, judge = _two(request, member)
    comparison = Comparison(run, baseline, judge, member)
    chart = _chart(comparison)
    if file := chart_file(request, [chart]):
        return file
    context = {
        "comparison": comparison,
        "gap": comparison.gap,
        "chart": chart,
        "lacking": [
            (side.run, missing_link(member, side.run, judge, kind=side.shortfalls()[0].kind))
            for side in (comparison.after, comparison.before)
            if side.shortfalls()
        ],
        "judges": judges,
        "judge": judge,
        **_cases(request, comparison),
    }
    return render(request, "runs/compare.html", context)


def _judged_differently(before: Sequence[dict[str, Any]], after: Sequence[dict[str, Any]]) -> set[UUID]:
    """The criteria that are met in another share of one run's answers than of the other's."""

    def shares(answers: Sequence[dict[str, Any]]) -> dict[UUID, float]:
        met: dict[UUID, list[bool]] = defaultdict(list)
        for line in (line for answer in answers for line in answer["lines"]):
            met[line.entry.criterion_id] += [
                verdict.met for _judge, verdict, _miss in line.verdicts if verdict
            ]
        return {criterion: fmean(verdicts) for criterion, verdicts in met.items() if verdicts}

    earlier, later = shares(before), shares(after)
    return {
        criterion for criterion in earlier.keys() & later.keys() if earlier[criterion] != later[criterion]
    }


@member_page(*RESULT_READERS)
def side_by_side(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    baseline, run, _judges, judge = _two(request, member)
    sides = [
        list(
            visibility.visible_answers(member)
            .filter(run=one, case=id)
            .select_related("run")
            .order_by("number")
        )
        for one in (baseline, run)
    ]
    if not all(sides):
        raise Http404
    if warning := warning_before(
        request, member, [key for side in sides for a in side for key in visibility.whole_exposures(a)]
    ):
        return warning
    scoring = Scoring(member.project.scoring)
    columns = [
        answer_contexts(side, one.edition.entries.get(case=id).rubric_id, [judge], scoring)
        for one, side in zip((baseline, run), sides, strict=True)
    ]
    context = {
        "case": sides[0][0].case,
        "conversation": columns[0][0]["conversation"],
        "rows": list(zip_longest(*columns)),
        "changed": _judged_differently(*columns),
    }
    return render(request, "runs/side_by_side.html", context)
