from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from benchmark.stats.concordance import FEWEST_ANSWERS
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import go, posted, problems_shown_on
from reviewer.studies.controls import placement, reports
from reviewer.studies.features import feature_page


class RateForm(forms.Form):
    per_hundred = forms.IntegerField(
        label=_("Controls for each 100 real answers"),
        help_text=_("Each is paid like a real answer. Nobody gets the same one twice. 0 stops them."),
        min_value=0,
        max_value=placement.HIGHEST_RATE,
    )


@feature_page(Feature.CONTROLS, Role.MANAGER)
def controls(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = RateForm(posted(request), initial={"per_hundred": placement.rate_of(member.project)})
    if form.is_valid():
        with problems_shown_on(form):
            placement.set_rate(**form.cleaned_data, by=member)
            messages.success(request, str(_("Settings saved.")))
            return go(member, "controls")
    standings = reports.standings(member)
    points = [
        Point(
            f"{one.member.name}, {date_format(month, 'M Y')}",
            figure,
            note=_("Controls: %(n)d") % {"n": n},
            count=n,
            is_thin=figure.low is None,
        )
        for one in standings
        for month, n, figure in one.months
    ]
    chart = Chart("drift", str(_("Agreement with known grades, by month")), points, str(_("Agreement")))
    context = {
        "form": form,
        "standings": standings,
        "chart": chart,
        "usable": len(placement.usable(member.project)),
        "fewest": FEWEST_ANSWERS,
        "fewest_timed": reports.FEWEST_TIMED,
    }
    return chart_file(request, [chart]) or render(request, "studies/controls.html", context)
