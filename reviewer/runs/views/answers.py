"""The answer browser."""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from benchmark.scores.scoring import Scoring
from reviewer.projects import taxonomy
from reviewer.projects.models import Member, Project
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.pages import member_page
from reviewer.rubrics.cases import search
from reviewer.runs import visibility
from reviewer.runs.access import any_run, chosen_judge
from reviewer.runs.models import Answer, Judge
from reviewer.runs.reports import scores
from reviewer.runs.reports.answer_detail import answer_context
from reviewer.runs.reports.answer_list import VERDICTS, browse, by_shared_criterion
from reviewer.runs.reports.charts import slice_titles
from reviewer.runs.reports.shared_criteria import uses_in
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret


def _carried_labels(project: Project, asked: Mapping[str, str]) -> Iterator[str]:
    """In words, the filters that come from a link and have no control on the page."""
    if asked.get("tag"):
        yield _("Tag: %(tag)s") % asked
    if asked.get("prior_context"):
        yield taxonomy.label(project, "prior_context", asked["prior_context"])
    if asked.get("met"):
        yield _("Meets criterion %(met)s") % asked
    if asked.get("shortest") and asked.get("longest"):
        yield _("%(shortest)s to %(longest)s characters") % asked


@member_page(*RESULT_READERS)
def answers(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, asked, project = any_run(member, id), request.GET.dict(), member.project
    judges = list(run.judges.all())
    judge, hidden = chosen_judge(request, judges), set(blinding.hidden_cases(member))
    listed = [
        answer for answer in scores.scored_answers(run, [judge or Judge()]) if answer.case.id not in hidden
    ]
    if text := asked.get("q", "").replace("\0", "").strip():
        holding = set(run.answers.filter(text__icontains=text).values_list("id", flat=True))
        listed = [answer for answer in listed if answer.id in holding or answer.case.key == text]
    criterion, verdict = None, asked.get("verdict", "")
    is_by_criterion = bool(asked.get("criterion")) or verdict in VERDICTS
    if is_by_criterion:
        uses = uses_in([run], member)
        criterion = uses.named(asked["criterion"]) if asked.get("criterion") else None
        listed = by_shared_criterion(listed, uses, criterion, verdict)
    page = Paginator(browse(listed, asked, Scoring(project.scoring)), 50).get_page(asked.get("page"))
    exposures = visibility.verdict_exposures((answer.likeness, answer.case.id) for answer, _score in page)
    if text:  # a search tells what the answers say
        exposures += blinding.of_cases(Secret.ANSWERS, (answer.case.id for answer, _score in page))
        exposures += blinding.of_cases(Secret.ANSWERS, [run.rubric_case_id] if run.rubric_case_id else [])
    if is_by_criterion:  # which tells what their rubrics hold
        rubric_cases = (run.rubric_case_id or answer.case.id for answer, _score in page)
        exposures += blinding.of_cases(Secret.RUBRIC, rubric_cases)
    if warning := warning_before(request, member, exposures):
        return warning

    choices, titles = search.filter_choices(project), slice_titles()
    options: list[tuple[str, str, Any]] = [(name, titles[name], choices[name]) for name in search.LABELS]
    options += [
        ("axis", _("Lost points on"), taxonomy.choices(project, "axis")),
        (
            "only",
            _("Show only"),
            [("penalty", _("With a penalty")), ("unscored", _("Unscored")), *Answer.Ending.choices],
        ),
        (
            "order",
            _("Order"),
            [("lowest", _("Lowest first")), ("highest", _("Highest first")), ("longest", _("Longest first"))],
        ),
    ]
    context = {
        "run": run,
        "judges": judges,
        "judge": judge,
        "page": page,
        "criterion": criterion,
        "behind": VERDICTS.get(verdict),
        "filters": [(*option, asked.get(option[0], "")) for option in options],
        "is_filtered": any(asked[name] for name in asked if name not in ("judge", "page")),
        "carried_labels": list(_carried_labels(project, asked)),
        "carried": [
            (name, asked[name])
            for name in ("judge", "tag", "prior_context", "met", "shortest", "longest")
            if asked.get(name)
        ],
    }
    return render(request, "runs/answers.html", context)


@member_page(*RESULT_READERS)
def answer(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    found = get_object_or_404(
        visibility.visible_answers(member).select_related("run__edition", "case"), id=id
    )
    if warning := warning_before(request, member, visibility.whole_exposures(found)):
        return warning
    entry = found.run.edition.entries.values_list("rubric", "rubric__is_two_person")
    rubric, is_two_person = entry.get(case=found.case_id)
    context = answer_context(found, rubric, list(found.run.judges.all()), Scoring(member.project.scoring))
    return render(request, "runs/answer.html", {**context, "is_two_person": is_two_person})
