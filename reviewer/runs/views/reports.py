"""The list of runs, and one run's report."""

import functools
import json
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from benchmark.scores.scoring import THIN, JudgedAnswer, RunScores
from reviewer.projects import taxonomy
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import chart_file
from reviewer.projects.web.pages import download, member_page, url
from reviewer.runs import actions as run_actions
from reviewer.runs import removal, visibility
from reviewer.runs.access import answers_link, any_run, chosen_judge, missing_link
from reviewer.runs.execution.calls import PURPOSES
from reviewer.runs.imports.waiting import tallies
from reviewer.runs.models import Answer, Judge, Operation
from reviewer.runs.reports import charts as run_charts
from reviewer.runs.reports.highlights import highlights
from reviewer.runs.reports.manifest import manifest
from reviewer.runs.reports.missing import count_unanswered
from reviewer.runs.reports.summary import RunReport, missing_before_judging
from reviewer.runs.views.missing import missing_tables

MIXABLE = ("acuity", "persona", "language", "theme")


@member_page(*RESULT_READERS)
def runs(request: HttpRequest, member: Member) -> HttpResponseBase:
    operations = Operation.objects.annotate(given_up=Count("misses"))
    listed = list(
        visibility.visible_runs(member)
        .annotate(size=Count("answers"))
        .prefetch_related("judges", Prefetch("operations", operations))
    )
    lacking = count_unanswered(listed)
    rows = [(run, lacking[run], _judges_with_failures(run)) for run in listed]
    context = {"runs": rows, "is_grading": visibility.is_grading(member), "waiting": tallies(member.project)}
    return render(request, "runs/runs.html", context)


def _judges_with_failures(run: Any) -> list[tuple[Judge, int]]:
    given_up = {operation.judge_id: operation.given_up for operation in run.operations.all()}
    return [(judge, given_up.get(judge.id, 0)) for judge in run.judges.all()]


def _share(text: str) -> float:
    try:
        return float(text) if 0 <= float(text) <= 1e9 else 0
    except ValueError:
        return 0


def _mixes(
    request: HttpRequest, member: Member, answers: Sequence[JudgedAnswer], found: RunScores
) -> list[dict[str, Any]]:
    mixes = []
    for attribute in (name for name in MIXABLE if len(found.slices.get(name, ())) > 1):
        parts, is_asked = found.slices[attribute], request.GET.get("mix") == attribute
        total = sum(part.cases for part in parts.values())
        mix = {
            v: _share(request.GET.get(f"share-{v}", "")) if is_asked else round(100 * p.cases / total)
            for v, p in parts.items()
        }
        mixes.append(
            {
                "attribute": attribute,
                "title": run_charts.slice_titles()[attribute],
                "shares": [
                    (value, taxonomy.label(member.project, attribute, value), f"{share:g}")
                    for value, share in mix.items()
                ],
                "figure": run_charts.own_mix(answers, attribute, mix, found.scoring) if is_asked else None,
                "leans_on_thin": is_asked
                and any(share and parts[value].clusters < THIN for value, share in mix.items()),
            }
        )
    return mixes


@member_page(*RESULT_READERS)
def run(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = any_run(member, id)
    if not run.is_next_answers:
        return redirect(
            f"{url(member, run.kind.report_route, id)}?{request.GET.urlencode()}".removesuffix("?")
        )
    judges = list(run.judges.all())
    endings = dict(run.answers.values_list("ending").annotate(Count("id")))
    context: dict[str, Any] = {
        "run": run,
        "judges": judges,
        "judge": (judge := chosen_judge(request, judges)),
        "operations": [
            (operation, PURPOSES[operation.purpose].title(operation))
            for operation in run.operations.select_related("judge").order_by("started_at")
        ],
        "answers": sum(endings.values()),
        "endings": [(ending, endings[ending]) for ending in Answer.Ending if ending in endings],
        "removable": removal.worth_offering(run, judge),
        "corrected": len(run_actions.corrected_rubrics(run)),
    }
    if judge is None:
        context["missing"] = missing_tables(member, run, None, missing_before_judging(run))
    else:
        report = RunReport(run, judge, member)
        to_answers = functools.partial(answers_link, member, run, judge)
        charts = run_charts.charts(report, to_answers, functools.partial(missing_link, member, run, judge))
        if file := chart_file(request, charts):
            return file
        has_score = report.scores.score.value is not None
        context |= {
            "run_before": visibility.earlier_candidates(member, run).filter(judges=judge).last(),
            "scores": report.scores,
            "highlights": [(one, one.filters and to_answers(**one.filters)) for one in highlights(report)],
            "criteria": report.criteria,
            "is_thin": report.scores.clusters < THIN,
            "adjusted": report.length_adjusted,
            "missing": missing_tables(member, run, judge, report.missing),
            "charts": charts if has_score else [],
            "mixes": _mixes(request, member, report.answers, report.scores) if has_score else [],
        }
    return render(request, "runs/run.html", context)


@member_page(*RESULT_READERS)
def manifest_file(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    return download(json.dumps(manifest(any_run(member, id)), indent=2).encode(), "manifest.json")
