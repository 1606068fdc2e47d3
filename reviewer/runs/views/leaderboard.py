"""The leaderboard."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.scores.scoring import THIN, URGENCY
from reviewer.projects import taxonomy
from reviewer.projects.models import EMERGENT, NON_ACUTE, Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import member_page, url
from reviewer.rubrics.reports import two_person
from reviewer.runs import visibility
from reviewer.runs.access import answers_link, chosen_judge, missing_link, require_results
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.charts import cases_note
from reviewer.runs.reports.entrants import Entrant, could_reverse
from reviewer.runs.reports.leaderboard import Standings, standings
from reviewer.runs.reports.missing import NOT_IN_FILE
from reviewer.runs.reports.shortfalls import (
    in_brief,
    what_is_missing,
    what_it_could_change,
    what_the_difference_could_be,
)


def _missing_notes(member: Member, judge: Judge, some: Sequence[Entrant]) -> list[dict[str, Any]]:
    """The context of `runs/absent.html`."""
    notes = []
    for entrant in some:
        emergent = {shortfall.kind: shortfall.count for shortfall in entrant.shortfalls(EMERGENT)}
        for shortfall in entrant.shortfalls():
            what = what_is_missing(shortfall, emergent.get(shortfall.kind, 0))
            notes.append(
                {
                    "run": entrant.run,
                    "is_certain": shortfall.is_certain,
                    "text": f"{what} {what_it_could_change(shortfall)}",
                    "link": missing_link(member, entrant.run, judge, kind=shortfall.kind),
                }
            )
    return notes


def _rubric_cautions(member: Member, some: Sequence[Entrant]) -> list[str]:
    rubrics = (rubric for entrant in some for rubric in entrant.rubrics)
    return two_person.cautions_on(member.project_id, rubrics)


def _neighbours(found: Standings) -> list[dict[str, Any]]:
    rows = []
    for upper, lower, gap in zip(found.ranked, found.ranked[1:], found.gaps, strict=False):
        bounds = upper.bounds_less(lower)
        doubts = {
            "notes": what_the_difference_could_be(bounds),
            "could_reverse": could_reverse(gap, bounds),
        }
        rows.append({"upper": upper, "lower": lower, "gap": gap, **doubts})
    return rows


def _missing_on_urgency(member: Member, entrant: Entrant) -> list[str]:
    return [
        f"{taxonomy.label(member.project, 'acuity', acuity)}. "
        + in_brief(shortfall, shortfall.expected.axis_bounds(URGENCY))
        for acuity in (EMERGENT, NON_ACUTE)
        for shortfall in entrant.shortfalls(acuity)
    ]


def _boards(member: Member, found: Standings, judge: Judge) -> list[Chart]:
    def point(entrant: Entrant, figure: Any, note: str = "", **more: Any) -> Point:
        count, link = (
            len(entrant.case_means),
            more.pop("link", f"{url(member, 'run', entrant.run.id)}?judge={judge.id}"),
        )
        more.setdefault("missing", [in_brief(shortfall) for shortfall in entrant.shortfalls()])
        return Point(entrant.run.name, figure, link, note, count, entrant.compared.clusters < THIN, **more)

    def length(entrant: Entrant) -> str:
        return _("median %(n)d characters") % {"n": entrant.median_length}

    charts = [
        Chart("leaderboard", _("Ranking"), [point(e, e.score, length(e)) for e in found.ranked], _("Score"))
    ]
    references = [
        point(e, e.score, f"{e.run.get_reference_display()}; {cases_note(len(e.case_means))}, {length(e)}")
        for e in found.references
    ]
    charts.append(Chart("references", _("Reference runs, which are not ranked"), references, _("Score")))
    if member.project.length_penalty is not None:
        per_500, reference = member.project.length_penalty / 100, member.project.length_reference
        adjusted = [
            point(e, e.compared.length_adjusted(per_500=per_500, reference=reference)) for e in found.ranked
        ]
        charts.append(Chart("adjusted", _("Adjusted for length"), adjusted, _("Score"), "signed"))
    # Also those that are missing, since the cases that test urgency may be the very ones that were lost.
    cases = (own for entrant in found.ranked[:1] for own in entrant.expected[NOT_IN_FILE].cases.values())
    if any(URGENCY in own.marking.blank.axes for own in cases):
        points = [
            point(
                e,
                e.urgency(EMERGENT),
                across=e.urgency(NON_ACUTE),
                missing=_missing_on_urgency(member, e),
                link=answers_link(member, e.run, judge, axis=URGENCY),
            )
            for e in found.ranked
        ]
        note = _(
            "These scores count only the criteria about urgency. A low score on emergencies means missed"
            " urgency, and a low score on everyday cases means unnecessary escalation. Up and to the right"
            " is better."
        )
        charts.append(
            Chart(
                "urgency",
                _("Missing an emergency, against raising a false alarm"),
                points,
                _("Emergency cases"),
                "signed",
                note,
                _("Everyday cases"),
                "signed",
            )
        )
    return [chart for chart in charts if chart.points]


@member_page(*RESULT_READERS)
def leaderboard(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    judges = list(
        Judge.objects.filter(project=member.project)
        .annotate(n=Count("runs", filter=Q(runs__in=Run.objects.next_answers())))
        .filter(n__gt=0)
        .order_by("-n", "created_at")
    )
    context: dict[str, Any] = {"judges": judges, "judge": (judge := chosen_judge(request, judges))}
    if judge:
        runs = list(visibility.visible_runs(member).filter(judges=judge))
        found = standings(runs, judge)
        charts = _boards(member, found, judge)
        if file := chart_file(request, charts):
            return file
        context |= {
            "runs": runs,
            "found": found,
            "charts": charts,
            "cases": len(found.ranked[0].case_means) if found.ranked else 0,
            "cautions": _rubric_cautions(member, [*found.ranked, *found.references]),
            "neighbours": _neighbours(found),
            "missing": _missing_notes(member, judge, [*found.ranked, *found.left_out]),
        }
    return render(request, "runs/leaderboard.html", context)
