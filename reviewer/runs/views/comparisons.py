"""The leaderboard, and two runs against each other."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.scores import comparisons, lengths
from benchmark.scores.missing import Bounds
from benchmark.scores.scoring import THIN, URGENCY, Scoring
from benchmark.stats.intervals import Figure
from reviewer.projects import taxonomy
from reviewer.projects.models import EMERGENT, NON_ACUTE, Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.formatting import shown
from reviewer.projects.web.pages import as_id, member_page, url
from reviewer.rubrics.reports import two_person
from reviewer.runs import visibility
from reviewer.runs.access import answers_link, chosen_judge, missing_link, require_results, the_run
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports import leaderboard as report_leaderboard
from reviewer.runs.reports import scores
from reviewer.runs.reports.answer_detail import answer_contexts
from reviewer.runs.reports.charts import cases_note
from reviewer.runs.reports.missing import NOT_IN_FILE
from reviewer.runs.reports.shared_changes import ChangeRow, CriterionChanges
from reviewer.runs.reports.shortfalls import ASKED_FOR, in_brief, what_is_missing, what_it_could_change
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before, withheld
from reviewer.work.models import Secret

MOST_CHANGED = 20


def _missing_notes(
    member: Member, judge: Judge, some: Sequence[report_leaderboard.Entrant]
) -> list[dict[str, Any]]:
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


def _rubric_cautions(member: Member, some: Sequence[report_leaderboard.Entrant]) -> list[str]:
    rubrics = (answer.rubric for entrant in some for answer in entrant.scored)
    return two_person.cautions_on(member.project_id, rubrics)


def _gap_notes(bounds: Mapping[str, Bounds]) -> list[str]:
    said = {
        ASKED_FOR: _("With the missing answers, the difference could be from %(low)s to %(high)s points."),
        NOT_IN_FILE: _(
            "With the answers that are not in an imported file, the difference could be from %(low)s to"
            " %(high)s points."
        ),
    }
    return [
        said[kind] % {end: shown(Figure(x), "difference")["value"] for end, x in ends._asdict().items()}
        for kind, ends in bounds.items()
    ]


def _could_reverse(gap: comparisons.Paired, bounds: Mapping[str, Bounds]) -> bool:
    """Whether missing answers could undo a difference that is clear on the scored ones."""
    is_gain = (gap.figure.value or 0) > 0
    return gap.is_clear and any(ends.low <= 0 if is_gain else ends.high >= 0 for ends in bounds.values())


def _neighbours(found: report_leaderboard.Standings) -> list[dict[str, Any]]:
    rows = []
    for upper, lower, gap in zip(found.ranked, found.ranked[1:], found.gaps, strict=False):
        bounds = upper.bounds_less(lower)
        doubts = {"notes": _gap_notes(bounds), "could_reverse": _could_reverse(gap, bounds)}
        rows.append({"upper": upper, "lower": lower, "gap": gap, **doubts})
    return rows


def _missing_on_urgency(member: Member, entrant: report_leaderboard.Entrant) -> list[str]:
    return [
        f"{taxonomy.label(member.project, 'acuity', acuity)}. "
        + in_brief(shortfall, shortfall.expected.axis_bounds(URGENCY))
        for acuity in (EMERGENT, NON_ACUTE)
        for shortfall in entrant.shortfalls(acuity)
    ]


def _boards(member: Member, found: report_leaderboard.Standings, judge: Judge) -> list[Chart]:
    def point(entrant: report_leaderboard.Entrant, figure: Any, note: str = "", **more: Any) -> Point:
        count, link = (
            len(entrant.case_means),
            more.pop("link", f"{url(member, 'run', entrant.run.id)}?judge={judge.id}"),
        )
        more.setdefault("missing", [in_brief(shortfall) for shortfall in entrant.shortfalls()])
        return Point(entrant.run.name, figure, link, note, count, entrant.clusters < THIN, **more)

    def length(entrant: report_leaderboard.Entrant) -> str:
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
    # Also those that are missing, since the cases that test urgency may be the very ones that were lost.
    if any(URGENCY in a.axes for entrant in found.ranked[:1] for a in entrant.expected[NOT_IN_FILE].answers):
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
        .annotate(n=Count("runs", filter=Q(runs__in=Run.objects.next_answers())))
        .filter(n__gt=0)
        .order_by("-n", "created_at")
    )
    context: dict[str, Any] = {"judges": judges, "judge": (judge := chosen_judge(request, judges))}
    if judge:
        runs = list(visibility.visible_runs(member).filter(judges=judge))
        found = report_leaderboard.standings(runs, judge)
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


def _two(request: HttpRequest, member: Member) -> tuple[Run, Run, list[Judge], Judge]:
    first, second = (the_run(member, as_id(request.GET.get(name))) for name in ("first", "second"))
    judges = list(first.judges.filter(id__in=second.judges.values("id")))
    if (judge := chosen_judge(request, judges)) is None:
        raise Http404
    return first, second, judges, judge


def _most_changed(
    request: HttpRequest,
    member: Member,
    a: report_leaderboard.Entrant,
    b: report_leaderboard.Entrant,
    gap: comparisons.Paired,
) -> dict[str, Any]:
    cases = {answer.case.key: answer.case for answer in a.scored}
    hidden = set(blinding.hidden_cases(member))
    moved = [
        key
        for key in sorted(gap.by_case, key=lambda key: -abs(gap.by_case[key]))
        if gap.by_case[key] and cases[key].id not in hidden
    ]
    listed = moved[:MOST_CHANGED]
    exposures = visibility.verdict_exposures(
        (s.likeness, s.case.id) for side in (a, b) for s in side.scored if s.case.key in listed
    )
    secrets = withheld(request, member, exposures)
    changed = [] if secrets else [(cases[key], a.case_means[key], b.case_means[key]) for key in listed]
    return {"changed": changed, "secrets": secrets}


def _changed_on(
    request: HttpRequest,
    member: Member,
    a: report_leaderboard.Entrant,
    b: report_leaderboard.Entrant,
    row: ChangeRow,
) -> dict[str, Any]:
    """The cases in which one shared criterion changed, worst first."""
    hidden, change = set(blinding.hidden_cases(member)), row.change
    cases = {answer.case.key: answer.case for answer in a.stored}
    moved = [key for key in row.moved if cases[key].id not in hidden]
    page = Paginator(moved, MOST_CHANGED).get_page(request.GET.get("page"))
    answers = [answer for side in (a, b) for answer in side.stored if answer.case.key in page.object_list]
    exposures = visibility.verdict_exposures((answer.likeness, answer.case.id) for answer in answers)
    exposures += blinding.of_cases(Secret.RUBRIC, (cases[key].id for key in page))
    if secrets := withheld(request, member, exposures):
        return {"criterion": row.criterion, "secrets": secrets}
    changed = [(cases[key], change.before.by_case[key], change.after.by_case[key]) for key in page]
    return {"criterion": row.criterion, "changed": changed, "page": page}


@member_page(*RESULT_READERS)
def compare(request: HttpRequest, member: Member) -> HttpResponseBase:
    first, second, judges, judge = _two(request, member)
    a, b = report_leaderboard.on_shared_cases(report_leaderboard.entrants([first, second], judge))
    gap, matched = (
        b.less(a),
        lengths.matched_difference(a.answers, b.answers, a.scoring),
    )
    cases = {answer.case.key: answer.case for answer in a.scored}

    def point(label: str, part: comparisons.Paired, missing: Sequence[str], **filters: str) -> Point:
        count = len(part.by_case)
        return Point(
            label,
            part.within(b.range_of_differences).figure,
            answers_link(member, second, judge, **filters),
            cases_note(count),
            count,
            0 < part.clusters < THIN,
            missing=missing,
        )

    bounds = b.bounds_less(a)
    points = [
        point(_("All cases"), gap, _gap_notes(bounds)),
        point(_("Only answers within 10% of each other's length"), matched, []),
    ]
    for term in member.project.taxonomy["acuity"]:
        some = {key: change for key, change in gap.by_case.items() if cases[key].acuity == term["key"]}
        missing = _gap_notes(b.bounds_less(a, term["key"])) if bounds else []
        if some or a.shortfalls(term["key"]) or b.shortfalls(term["key"]):
            part = comparisons.Paired.of(some, b.families)
            points.append(point(term["label"], part, missing, acuity=term["key"]))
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

    changes = CriterionChanges(a, b, member)
    chosen = next((row for row in changes.rows if row.criterion.key == request.GET.get("criterion")), None)
    context = {
        "a": a,
        "b": b,
        "gap": gap,
        "gap_notes": _gap_notes(bounds),
        "cautions": _rubric_cautions(member, [a, b]),
        "could_reverse": _could_reverse(gap, bounds),
        "missing": _missing_notes(member, judge, [a, b]),
        "chart": chart,
        "criteria": changes,
        "sides": [(second, changes.second), (first, changes.first)],
        **(
            _changed_on(request, member, a, b, chosen)
            if chosen
            else _most_changed(request, member, a, b, gap)
        ),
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
        request, member, [key for side in sides for a in side for key in visibility.whole_exposures(a)]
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
