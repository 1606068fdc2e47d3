from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from benchmark.scoring import THIN, UNKNOWN, Scoring, answer_score
from reviewer.projects.models import Member
from reviewer.projects.pages import as_id, member_page
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs import scores, visibility
from reviewer.runs.models import Judge, Run
from reviewer.runs.reading import answer_context
from reviewer.work import blinding
from reviewer.work.warnings import warning_before


@member_page(*RESULT_READERS)
def runs(request: HttpRequest, member: Member) -> HttpResponseBase:
    listed = visibility.visible_runs(member).annotate(size=Count("answers")).prefetch_related("judges")
    return render(request, "runs/runs.html", {"runs": listed, "is_grading": visibility.is_grading(member)})


def _run_and_judge(request: HttpRequest, member: Member, id: UUID) -> tuple[Run, Judge]:
    run = get_object_or_404(visibility.visible_runs(member), id=id)
    judges = run.judges.filter(id=as_id(request.GET["judge"])) if "judge" in request.GET else run.judges.all()
    return run, get_object_or_404(judges[:1])


@member_page(*RESULT_READERS)
def run(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, judge = _run_and_judge(request, member, id)
    found = scores.run_scores(run, judge)
    slices = {attribute: parts for attribute, parts in found.slices.items() if set(parts) != {UNKNOWN}}
    context = {"run": run, "judge": judge, "scores": found, "slices": slices, "thin": THIN}
    return render(request, "runs/run.html", context)


@member_page(*RESULT_READERS)
def answers(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, judge = _run_and_judge(request, member, id)
    hidden = set(blinding.hidden_cases(member))
    attribute, value = request.GET.get("slice", ""), request.GET.get("value", "")
    listed = [
        answer
        for answer in scores.scored_answers(run, [judge])
        if answer.case.id not in hidden
        and (not attribute or (answer.case.attributes.get(attribute) or UNKNOWN) == value)
    ]
    page = Paginator(listed, 50).get_page(request.GET.get("page"))
    if warning := warning_before(
        request, member, visibility.verdict_sights((a.likeness, a.case.id) for a in page)
    ):
        return warning
    rows = []
    for answer in page:
        judged = answer.by_judge[0]
        met = [bool(verdict) for verdict in judged.met]
        score = float(answer_score(judged.points, met, Scoring(member.project.scoring)))
        rows.append((answer, score if judged.is_scored else None))
    return render(request, "runs/answers.html", {"run": run, "judge": judge, "page": page, "rows": rows})


@member_page(*RESULT_READERS)
def answer(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(
        visibility.visible_answers(member).select_related("run__edition", "case"), id=id
    )
    if warning := warning_before(request, member, visibility.whole_sights(found)):
        return warning
    rubric = found.run.edition.entries.get(case=found.case_id).rubric_id
    context = answer_context(found, rubric, list(found.run.judges.all()), Scoring(member.project.scoring))
    return render(request, "runs/answer.html", context)
