from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.stats.concordance import FEWEST_ANSWERS
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import require
from reviewer.projects.protocol import current_guidelines
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import as_id, go, posted, problems_shown_on, url
from reviewer.studies.calibration import meeting, rounds, spread
from reviewer.studies.calibration.forms import MinuteForm, ResolutionForm, RoundForm
from reviewer.studies.calibration.models import CalibrationRound, Task, WeeklyCalibration
from reviewer.studies.features import feature_page
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Slot


def _chart(closed: Sequence[CalibrationRound], member: Member) -> Chart:
    graded = [round for round in closed if round.task == Task.GRADE]
    alphas, points = spread.alphas(graded), []
    for round in graded:
        figure, n = alphas[round.id]
        label = _("Round %(n)d, %(day)s") % {"n": round.number, "day": date_format(round.opened_at, "j M Y")}
        link = url(member, "meeting", round.id)
        points.append(Point(label, figure, link, _("Answers: %(n)d") % {"n": n}, n, figure.low is None))
    note = _(
        "Krippendorff's alpha: 1 is full agreement, and 0 is chance. Each round has other cases, so "
        "compare the"
        " intervals. They need %(n)d answers, and are rough with so few."
    )
    return Chart(
        "alpha", _("Agreement over rounds"), points, _("Alpha"), "coefficient", note % {"n": FEWEST_ANSWERS}
    )


@feature_page(Feature.CALIBRATION, Role.MANAGER, Role.EXPERT)
def calibration(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = RoundForm(posted(request))
    if request.method == "POST":
        require(member, Role.MANAGER)
    if "stop" in request.POST:
        rounds.stop_weekly(by=member)
        return go(member, "calibration")
    if form.is_valid():
        with problems_shown_on(form):
            for notice in rounds.open_round(**form.cleaned_data, by=member).notices:
                messages.warning(request, notice)
            return go(member, "calibration")
    listed = list(CalibrationRound.objects.filter(project=member.project).order_by("number"))
    closed = [round for round in listed if round.closed_at]
    context: dict[str, Any] = {
        "form": form,
        "closed": closed[::-1],
        "chart": _chart(closed, member),
        "weekly": WeeklyCalibration.objects.filter(project=member.project).first(),
    }
    if current := next((round for round in listed if not round.closed_at), None):
        states = dict(rounds.slots_of(current).values_list("state").annotate(Count("id")))
        done = states.get(Slot.State.DONE, 0)
        context |= {"current": current, "done": done, "asked": done + states.get(Slot.State.HELD, 0)}
    return chart_file(request, [context["chart"]]) or render(request, "studies/calibration.html", context)


@feature_page(Feature.CALIBRATION, Role.MANAGER)
@require_POST
def close(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    rounds.close_round(round=get_object_or_404(CalibrationRound, project=member.project, id=id), by=member)
    return go(member, "meeting", id)


def _record(request: HttpRequest, round: CalibrationRound, form: Any, member: Member) -> None:
    if isinstance(form, MinuteForm):
        meeting.minute(round=round, **form.cleaned_data, by=member)
        return
    given = {name[6:]: value for name, value in request.POST.dict().items() if name[:6] == "grade-" and value}
    exercise = get_object_or_404(round.exercises, id=as_id(request.POST["exercise"]))
    meeting.resolve(exercise=exercise, values=given, **form.cleaned_data, by=member)


def _shown(item: spread.Item, request: HttpRequest) -> dict[str, Any]:
    """A refused form comes back as it was sent."""
    agreed = item.exercise.resolutions.order_by("made_at").last()
    values, note = (agreed.values, agreed.note) if agreed else ({}, "")
    is_sent = request.POST.get("exercise") == str(item.exercise.id)
    rows: list[tuple[object, str, str]] = []
    for row in item.rows:
        id = str(row.criterion.id) if isinstance(row, spread.Tally) else ""
        rows.append(
            (row, values.get(id, ""), request.POST.get(f"grade-{id}", "") if is_sent else values.get(id, ""))
        )
    return {
        "item": item,
        "agreed": agreed,
        "rows": rows,
        "note": request.POST.get("note", "") if is_sent else note,
    }


@feature_page(Feature.CALIBRATION, Role.MANAGER, Role.EXPERT)
def meeting_page(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    round = get_object_or_404(CalibrationRound, project=member.project, id=id)
    if not round.closed_at:
        raise Http404
    exercises, current = meeting.visible(round, member), current_guidelines(member.project)
    minute = MinuteForm(initial={"guidelines": current.text, "based_on": current.number})
    if "exercise" in request.POST or "based_on" in request.POST:
        require(member, Role.MANAGER)
        form = (
            ResolutionForm(request.POST)
            if "exercise" in request.POST
            else (minute := MinuteForm(request.POST))
        )
        if form.is_valid():
            with problems_shown_on(form):
                _record(request, round, form, member)
                messages.success(request, _("It is on record."))
                return go(member, "meeting", id)
        for problem in (problem for problems in form.errors.values() for problem in problems):
            messages.error(request, str(problem))
        blinding.show(exposures=meeting.exposures(exercises, member), to=member)
    elif warning := warning_before(request, member, meeting.exposures(exercises, member)):
        return warning
    context = {
        "round": round,
        "shown": [_shown(item, request) for item in spread.items(exercises)],
        "left_out": round.exercises.count() - len(exercises),
        "alpha": spread.alphas([round])[round.id][0],
        "minutes": round.minutes.select_related("guidelines").order_by("made_at"),
        "form": minute,
    }
    return render(request, "studies/meeting.html", context)
