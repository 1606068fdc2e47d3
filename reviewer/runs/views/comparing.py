"""The leaderboard, and two runs against each other."""

from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark import comparing, lengths
from benchmark.scoring import THIN, URGENCY, Scoring
from reviewer.projects.charts import Chart, Point, chart_file
from reviewer.projects.models import EMERGENT, Member
from reviewer.projects.pages import as_id, member_page, url
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs import scores, standings, visibility
from reviewer.runs.models import Judge, Run
from reviewer.runs.reading import answer_contexts
from reviewer.runs.run_charts import cases_note
from reviewer.runs.views.choosing import answers_link, chosen_judge, require_results, the_run
from reviewer.work import blinding
from reviewer.work.warnings import warning_before, withheld

MOST_CHANGED = 20


def _boards(member: Member, found: standings.Standings, judge: Judge) -> list[Chart]:
    def point(entrant: standings.Entrant, figure: Any, note: str = "", **more: Any) -> Point:
        count, link = (
            len(entrant.case_means),
            more.pop("link", f"{url(member, 'run', entrant.run.id)}?judge={judge.id}"),
        )
        return Point(entrant.run.name, figure, link, note, count, entrant.clusters < THIN, **more)

    def length(entrant: standings.Entrant) -> str:
        return _("median %(n)d characters") % {"n": entrant.median_length}

    charts = [
        Chart("leaderboard", _("Ranking"), [point(e, e.score, length(e)) for e in found.ranked], _("Score"))
    ]
    references = [
        point(e, e.score, f"{e.run.get_reference_display()}; {cases_note(len(e.case_means))}, {length(e)}")
        for e in found.references
    ]
    charts.append(Chart("references", _("References, which are not ranked"), references, _("Score")))
    if member.project.length_penalty is not None:
        adjusted = [point(e, scores.length_adjusted(member.project, e.answers)) for e in found.ranked]
        charts.append(Chart("adjusted", _("Adjusted for length"), adjusted, _("Score"), "signed"))
    if any(URGENCY in answer.axes for entrant in found.ranked[:1] for answer in entrant.answers):
        points = [
            point(
                e,
                e.urgency(EMERGENT),
                across=e.urgency("non_acute"),
                link=answers_link(member, e.run, judge, axis=URGENCY),
            )
            for e in found.ranked
        ]
        note = _(
            "The urgency axis. Low on emergent cases is missed urgency, and low on non-acute ones is"
            " unnecessary escalation. Up and to the right is better."
        )
        charts.append(
            Chart(
                "urgency",
                _("The urgency frontier"),
                points,
                _("Emergent cases"),
                "signed",
                note,
                _("Non-acute cases"),
                "signed",
            )
        )
    return [chart for chart in charts if chart.points]


@member_page(*RESULT_READERS)
def leaderboard(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    judges = list(
        Judge.objects.filter(project=member.project)
        .annotate(n=Count("runs", filter=Q(runs__script=None)))
        .filter(n__gt=0)
        .order_by("-n", "created_at")
    )
    context: dict[str, Any] = {"judges": judges, "judge": (judge := chosen_judge(request, judges))}
    if judge:
        runs = list(visibility.visible_runs(member).filter(judges=judge))
        found = standings.standings(runs, judge)
        charts = _boards(member, found, judge)
        if file := chart_file(request, charts):
            return file
        context |= {
            "runs": runs,
            "found": found,
            "charts": charts,
            "cases": len(found.ranked[0].case_means) if found.ranked else 0,
            "neighbours": list(zip(found.ranked, found.ranked[1:], found.gaps, strict=False)),
        }
    return render(request, "runs/leaderboard.html", context)


def _two(request: HttpRequest, member: Member) -> tuple[Run, Run, list[Judge], Judge]:
    first, second = (the_run(member, as_id(request.GET.get(name))) for name in ("first", "second"))
    judges = list(first.judges.filter(id__in=second.judges.values("id")))
    if (judge := chosen_judge(request, judges)) is None:
        raise Http404
    return first, second, judges, judge


@member_page(*RESULT_READERS)
def compare(request: HttpRequest, member: Member) -> HttpResponseBase:
    first, second, judges, judge = _two(request, member)
    a, b = standings.on_shared_cases(standings.entrants([first, second], judge))
    gap, matched = (
        b.less(a),
        lengths.matched_difference(a.answers, b.answers, a.scoring),
    )
    cases = {answer.case.key: answer.case for answer in a.scored}

    def point(label: str, part: comparing.Paired, **filters: str) -> Point:
        count = len(part.by_case)
        return Point(
            label,
            part.within(b.range_of_differences).figure,
            answers_link(member, second, judge, **filters),
            cases_note(count),
            count,
            part.clusters < THIN,
        )

    points = [point(_("All cases"), gap), point(_("Only answers within 10% of each other's length"), matched)]
    for term in member.project.taxonomy["acuity"]:
        if some := {key: change for key, change in gap.by_case.items() if cases[key].acuity == term["key"]}:
            points.append(point(term["label"], comparing.Paired.of(some, b.families), acuity=term["key"]))
    title = _("%(second)s less %(first)s") % {"first": first.name, "second": second.name}
    chart = Chart(
        "difference",
        title,
        points,
        _("Points"),
        "difference",
        _("Paired by case. Rows after the first are exploratory."),
    )
    if file := chart_file(request, [chart]):
        return file

    hidden = set(blinding.hidden_cases(member))
    moved = [
        key
        for key in sorted(gap.by_case, key=lambda key: -abs(gap.by_case[key]))
        if gap.by_case[key] and cases[key].id not in hidden
    ]
    listed = moved[:MOST_CHANGED]
    sights = visibility.verdict_sights(
        (s.likeness, s.case.id) for side in (a, b) for s in side.scored if s.case.key in listed
    )
    secrets = withheld(request, member, sights)
    changed = [] if secrets else [(cases[key], a.case_means[key], b.case_means[key]) for key in listed]
    context = {
        "a": a,
        "b": b,
        "gap": gap,
        "chart": chart,
        "changed": changed,
        "secrets": secrets,
        "judges": judges,
        "judge": judge,
    }
    return render(request, "runs/compare.html", context)


@member_page(*RESULT_READERS)
def side_by_side(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    first, second, _judges, judge = _two(request, member)
    sides = [
        list(
            visibility.visible_answers(member)
            .filter(run=run, case=id)
            .select_related("run")
            .order_by("number")
        )
        for run in (first, second)
    ]
    if not all(sides):
        raise Http404
    if warning := warning_before(
        request, member, [sight for side in sides for a in side for sight in visibility.whole_sights(a)]
    ):
        return warning
    scoring = Scoring(member.project.scoring)
    columns = [
        answer_contexts(side, run.edition.entries.get(case=id).rubric_id, [judge], scoring)
        for run, side in zip((first, second), sides, strict=True)
    ]
    context = {
        "case": sides[0][0].case,
        "conversation": columns[0][0]["conversation"],
        "rows": list(zip_longest(*columns)),
    }
    return render(request, "runs/side_by_side.html", context)
