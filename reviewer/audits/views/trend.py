"""The trend across releases."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from reviewer.audits.trend.chart import TrendChart
from reviewer.audits.trend.releases import USUAL_LAST, Trend, judges_of_releases
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import chart_file
from reviewer.projects.web.pages import member_page
from reviewer.runs.access import chosen_judge, require_results


@member_page(*RESULT_READERS)
def trend(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    judges = list(judges_of_releases(member))
    judge = chosen_judge(request, judges)
    context: dict[str, Any] = {"judges": judges, "judge": judge}
    if judge:
        found = Trend(judge, member, None if "all" in request.GET else USUAL_LAST)
        slices, criteria = request.GET.getlist("slice"), request.GET.getlist("criterion")
        try:
            # The form can also choose none at all.
            series = (found.catalogue.chosen if "chosen" in request.GET else found.series)(slices, criteria)
        except Refused as problem:
            series, context["problem"] = [], str(problem)
        charts = [TrendChart.of(one, found.releases) for one in (found.score, *series)]
        if file := chart_file(request, charts):
            return file
        chosen = {one.key for one in series} or {*slices, *criteria}
        context |= {"trend": found, "score_chart": charts[0], "charts": charts[1:], "chosen": chosen}
    return render(request, "audits/trend/trend.html", context)
