from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponseBase, QueryDict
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
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.features import feature_page
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Slot


def _chart(closed: Sequence[CalibrationRound], member: Member) -> Chart:
    graded = [round for round in closed if round.task == Task.GRADE]
    agreements, points = spread.agreements(graded), []
    for round in graded:
        found = agreements[round.id]
        label = _("Round %(n)d, %(day)s") % {"n": round.number, "day": date_format(round.opened_at, "j M Y")}
        link = url(member, "meeting", round.id)
        points.append(Point(label, found.alpha, link, found.basis, found.answers, found.alpha.low is None))
    note = _(
        "How far clinicians gave the same grades, by Krippendorff's alpha: 1 is full agreement, and 0 is no"
        " better than chance. “Cannot tell” agrees with no other grade. Each round has other cases, so"
        " compare the intervals. They need %(n)d answers, and are rough with so few."
    )
    title, measure = _("Agreement over rounds"), _("Agreement (alpha)")
    return Chart("alpha", title, points, measure, "coefficient", note % {"n": FEWEST_ANSWERS})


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


def _prefix(exercise: Exercise) -> str:
    return f"case{exercise.position}"


def _record_case(request: HttpRequest, round: CalibrationRound, member: Member) -> forms.Form:
    exercise = get_object_or_404(round.exercises, id=as_id(request.POST["exercise"]))
    form, start = ResolutionForm(request.POST, prefix=_prefix(exercise)), f"{_prefix(exercise)}-grade-"
    given = {
        name.removeprefix(start): value
        for name, value in request.POST.dict().items()
        if name.startswith(start) and value
    }
    if form.is_valid():
        with problems_shown_on(form):
            meeting.resolve(exercise=exercise, values=given, **form.cleaned_data, by=member)
    return form


def _record_minute(request: HttpRequest, round: CalibrationRound, member: Member) -> forms.Form:
    if (form := MinuteForm(request.POST)).is_valid():
        with problems_shown_on(form):
            meeting.minute(round=round, **form.cleaned_data, by=member)
    return form


def _shown(item: spread.Item, sent: QueryDict) -> dict[str, Any]:
    """A case's fields come back as they were sent, whichever case was recorded."""
    exercise, prefix = item.exercise, _prefix(item.exercise)
    agreed = exercise.resolutions.order_by("made_at").last()
    values, note = (agreed.values, agreed.note) if agreed else ({}, "")
    is_sent, is_kept = f"{prefix}-note" in sent, meeting.kept_reference(exercise) is not None
    rows: list[tuple[object, str, str]] = []
    for row in item.rows:
        recorded = chosen = ""
        if isinstance(row, spread.Tally):
            recorded = values.get(str(row.criterion.id), "")
            chosen = recorded if agreed else row.unanimous
            if is_sent:
                chosen = sent.get(f"{prefix}-grade-{row.criterion.id}", "")
        rows.append((row, recorded, chosen))
    return {
        "item": item,
        "prefix": prefix,
        "agreed": agreed,
        "is_kept": is_kept,
        "rows": rows,
        "note": sent[f"{prefix}-note"] if is_sent else note,
        "as_reference": f"{prefix}-as_reference" in sent if is_sent else is_kept,
    }


@feature_page(Feature.CALIBRATION, Role.MANAGER, Role.EXPERT)
def meeting_page(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """It is one form, and is not redirected, so that recording one part keeps what is typed in the rest."""
    round = get_object_or_404(CalibrationRound, project=member.project, id=id)
    if not round.closed_at:
        raise Http404
    exercises = meeting.visible(round, member)
    typed = {name: request.POST[name] for name in MinuteForm.base_fields if name in request.POST}
    if "exercise" in request.POST or "based_on" in request.POST:
        require(member, Role.MANAGER)
        form = (_record_case if "exercise" in request.POST else _record_minute)(request, round, member)
        for problem in (problem for problems in form.errors.values() for problem in problems):
            messages.error(request, str(problem))
        if not form.errors:
            messages.success(request, _("It is on record."))
            typed = {} if isinstance(form, MinuteForm) else typed
        blinding.show(exposures=meeting.exposures(exercises, member), to=member)
    elif warning := warning_before(request, member, meeting.exposures(exercises, member)):
        return warning
    current = current_guidelines(member.project)
    context = {
        "round": round,
        "shown": [_shown(item, request.POST) for item in spread.items(exercises)],
        "left_out": round.exercises.count() - len(exercises),
        "agreement": spread.agreements([round])[round.id],
        "minutes": round.minutes.select_related("guidelines").order_by("made_at"),
        "form": MinuteForm(initial={"guidelines": current.text, "based_on": current.number} | typed),
        "is_changing_guidelines": str(typed.get("guidelines", current.text)).split() != current.text.split(),
    }
    return render(request, "studies/meeting.html", context)
