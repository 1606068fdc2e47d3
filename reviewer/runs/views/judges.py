"""A project's judges and prompts, and how the judges differ."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.scores.judging import PROMPT
from benchmark.scores.scoring import THIN
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import as_id, go, member_page, posted, problems_shown_on, url
from reviewer.runs import actions as run_actions
from reviewer.runs import definitions, panels, visibility
from reviewer.runs.access import require_results
from reviewer.runs.forms import PanelForm, PromptForm
from reviewer.runs.models import Judge, JudgePrompt, Verdict
from reviewer.runs.reports.charts import cases_note
from reviewer.runs.reports.judge_comparison import compare_judges


@member_page(*RESULT_READERS)
def judges(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    form = PanelForm(posted(request), project=member.project)
    if form.is_valid():
        with problems_shown_on(form):
            panels.form_panel(**form.cleaned_data, by=member)
            return go(member, "judges")
    runs = list(visibility.visible_runs(member).prefetch_related("judges"))
    pairs, leanings = compare_judges(runs)
    rows = {
        "severity": [
            (
                _("%(second)s, compared with %(first)s") % {"first": p.first.name, "second": p.second.name},
                p.severity,
                p.second,
            )
            for p in pairs
        ],
        "own-maker": [(f"{judge.name} ({judge.maker})", leaning, judge) for judge, leaning in leanings],
    }
    points = {
        key: [
            Point(
                label,
                p.figure,
                f"{url(member, 'leaderboard')}?judge={j.id}",
                cases_note(len(p.by_case)),
                len(p.by_case),
                p.clusters < THIN,
            )
            for label, p, j in found
        ]
        for key, found in rows.items()
    }
    own = _(
        "Above 0, a judge is kinder to models from its own maker than other makers' judges are, even after"
        " allowing for how kind it is to every other model. Only an audit can say which judge is right."
    )
    charts = [
        Chart(
            "severity",
            _("How strictly each judge grades"),
            points["severity"],
            _("Percentage points"),
            "difference",
            _("The difference in their scores of the same answers. Above 0, the first named is kinder."),
        ),
        Chart(
            "own-maker",
            _("Favouring its own maker"),
            points["own-maker"],
            _("Percentage points"),
            "difference",
            own,
        ),
    ]
    verdicts = Verdict.objects.filter(answer__project=member.project)
    context = {
        "judges": Judge.objects.filter(project=member.project).select_related("prompt"),
        "with_verdicts": set(verdicts.values_list("judge", flat=True).distinct()),
        "prompts": JudgePrompt.objects.filter(project=member.project).order_by("name", "-version"),
        "runs": runs,
        "pairs": pairs,
        "charts": [chart for chart in charts if chart.points],
        "has_leanings": bool(leanings),
        "form": form,
    }
    return chart_file(request, charts) or render(request, "runs/judges.html", context)


@member_page(Role.AUDITOR)
@require_POST
def makers(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    run_actions.set_makers(makers=request.POST.dict(), by=member)
    return go(member, "judges")


@member_page(Role.AUDITOR)
def prompt(request: HttpRequest, member: Member) -> HttpResponseBase:
    earlier = (
        JudgePrompt.objects.filter(project=member.project, id=as_id(request.GET["from"])).first()
        if "from" in request.GET
        else None
    )
    form = PromptForm(
        posted(request), initial={"name": earlier.name, "text": earlier.text} if earlier else {"text": PROMPT}
    )
    if form.is_valid():
        with problems_shown_on(form):
            saved = definitions.save_prompt(**form.cleaned_data, by=member)
            messages.success(
                request, _("This is version %(n)d of “%(name)s”.") % {"n": saved.version, "name": saved.name}
            )
            return go(member, "judges" if visibility.sees_results(member) else "home")
    return render(request, "runs/prompt.html", {"form": form})
