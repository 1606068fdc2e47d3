"""Reading an audit."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from benchmark.audits.leniency import is_same_panel
from benchmark.scores.scoring import UNKNOWN
from reviewer.audits.access import looked_at, side_and_judge, the_audit
from reviewer.audits.gates.metrics import are_comparable
from reviewer.audits.models import Grade, Ruling, Selection
from reviewer.audits.reports import context as report_context
from reviewer.audits.reports import text as report_text
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.reports.shared_changes import answers_that_moved, paired_rows
from reviewer.audits.reports.shared_criteria import BEHIND, BETTER, NEVER_EVENT, WORSE, AuditCriteria
from reviewer.audits.rulings import disputes
from reviewer.audits.visibility import visible_audits, with_progress
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.charts import chart_file
from reviewer.projects.web.pages import as_id, member_page, page_of, url
from reviewer.runs import visibility
from reviewer.runs.models import Run
from reviewer.runs.repeats import SAME
from reviewer.runs.reports.answer_detail import answer_context
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before, withheld
from reviewer.work.models import Secret


def exposures_of(selections: list[Selection]) -> list[blinding.ExposureKey]:
    """Of a list that shows criteria with their verdicts or grades."""
    exposures = visibility.verdict_exposures((s.answer.likeness, s.case_id) for s in selections)
    return exposures + blinding.of_cases(Secret.RUBRIC, (s.answer.rubric_case_id for s in selections))


@member_page(*RESULT_READERS)
def audits(request: HttpRequest, member: Member) -> HttpResponseBase:
    context = {"audits": with_progress(member), "runs": list(visibility.visible_runs(member).reverse())}
    return render(request, "audits/audits.html", {**context, "is_grading": visibility.is_grading(member)})


@member_page(*RESULT_READERS)
def audit(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    if visibility.is_grading(member):
        found = get_object_or_404(with_progress(member), id=id)
        return render(request, "audits/progress.html", {"number": found.number, "audit": found})
    evidence = looked_at(member, id)
    side, judge = side_and_judge(request, evidence)
    hidden = set(blinding.hidden_cases(member))
    failed = [answer for answer in evidence.confirmed if answer.case_id not in hidden]
    is_withheld = withheld(
        request, member, visibility.verdict_exposures((a.likeness, a.case_id) for a in failed)
    )
    criteria = AuditCriteria(evidence, member)
    whose: dict[str, object] = {"side": side} | (
        {} if judge is None else {"judge": evidence.judges[judge].id}
    )
    context = report_context.overview(evidence, member, () if is_withheld else {a.id for a in failed}) | {
        "side": side,
        "estimates": evidence.analysis.runs[side],
        "picked": len(evidence.picked),
        "criteria": criteria,
        "graded_url": f"{url(member, 'sample', id)}?{urlencode(whose)}",
        "paired_rows": paired_rows(criteria),
        "criterion_rows": criteria.rows(side, judge),
        "others": visible_audits(member)
        .exclude(frame__run=evidence.frame.run_id)
        .filter(frame__baseline=None, frame__run__in=Run.objects.graded_like(evidence.frame.run)),
    }
    if judge is not None:
        listed = [d for d in evidence.disagreements(judge, side) if d.item.selection.case_id not in hidden]
        listed = criteria.never_events[side].put_first(listed)
        page = Paginator(listed, 20).get_page(request.GET.get("page"))
        barring = withheld(request, member, exposures_of([d.item.selection for d in page]))
        context |= {
            "judges": evidence.judges,
            "judge": evidence.judges[judge],
            "judged": report_context.of_judge(evidence, side, judge),
            "disagreements": len(listed),
            "missed_harms": sum(d.is_missed_harm for d in listed),
            "has_missed_never_events": bool(criteria.never_events[side].missed),
            "secrets": barring,
            "page": None if barring else page,
        }
    return render(request, "audits/audit.html", context)


@member_page(*RESULT_READERS)
def details(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    evidence = looked_at(member, id)
    side, judge = side_and_judge(request, evidence)
    charts, design = report_context.charts(evidence, side, member), evidence.design
    context: dict[str, Any] = {
        "audit": evidence.audit,
        "found": evidence.analysis.main.findings,
        "side": side,
        "sides": [(design.names[run], None) for run in design.runs],
        "charts": charts,
    }
    if judge is not None:
        parts = report_context.agreement_by_part(evidence.analysis.runs[side], judge, member)
        context |= {"judges": evidence.judges, "judge": evidence.judges[judge], "parts": parts}
    return chart_file(request, charts) or render(request, "audits/details.html", context)


@member_page(*RESULT_READERS)
def compare(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """The difference between two runs that were audited apart."""
    own, other = looked_at(member, id), looked_at(member, as_id(request.GET.get("with")))
    if own.frame.run.rubric_case_id != other.frame.run.rubric_case_id:
        raise Refused(own.frame.run.kind.why_not_comparable or other.frame.run.kind.why_not_comparable)
    found = [evidence.analysis.runs[0].findings for evidence in (own, other)]
    is_comparable = are_comparable(own.audit, other.audit)
    are_graded = all(one.corrected.value is not None for one in found)
    panel_differs = is_comparable and are_graded and not is_same_panel(found[0].strata, found[1].strata)
    context = {
        "audit": own.audit,
        "panel_differs": panel_differs,
        "rows": [(own.audit, found[0]), (other.audit, found[1])],
        "gap": found[0].corrected.less(found[1].corrected).figure()
        if is_comparable and not panel_differs
        else None,
        "is_provisional": any(one.provisional for one in found),
    }
    return render(request, "audits/compare.html", context)


def _behind_a_figure(request: HttpRequest, criteria: AuditCriteria) -> tuple[list[UUID], dict[str, Any]]:
    """The answers that a link from a shared criterion asks for, and what the page says of them."""
    key, found = request.GET.get("criterion"), request.GET.get("found", "")
    criterion = criteria.uses.named(key) if key else None
    if criterion and found in (WORSE, BETTER):
        answers = answers_that_moved(criteria, criterion, found)
    else:
        answers = criteria.answers(criterion, *side_and_judge(request, criteria.evidence), found)
    return list(map(UUID, answers)), {"criterion": criterion, "behind": BEHIND.get(found)}


@member_page(*RESULT_READERS)
def sample(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, asked = the_audit(member, id), request.GET
    listed = audit.selections.exclude(case__in=blinding.hidden_cases(member))
    chosen: dict[str, Any] = {}
    if asked.get("criterion") or asked.get("found") == NEVER_EVENT:
        answers, chosen = _behind_a_figure(request, AuditCriteria(looked_at(member, id), member))
        listed = listed.filter(answer__in=answers)
    else:
        listed = listed.filter(stratum__isnull="picked" in asked)
    if asked.get("stratum", "").isprintable() and asked.get("stratum"):
        listed = listed.filter(stratum__name=asked["stratum"])
    if name := asked.get("slice"):
        labelled = audit.drawn.values_list("id", "row__attributes")
        listed = listed.filter(
            id__in=[id for id, labels in labelled if (labels.get(name) or UNKNOWN) == asked.get("value")]
        )
    listed = listed.select_related("case", "stratum", "answer__run").defer(
        "stratum__rows", "row", "answer__text"
    )
    graded = listed.annotate(gradings=Count("counted__grading__author", distinct=True))
    page = page_of(request, graded.order_by("stratum__position", "position", "side", "case__position"))
    exposures = visibility.verdict_exposures((s.answer.likeness, s.case_id) for s in page)
    if warning := warning_before(request, member, exposures_of(list(page)) if chosen else exposures):
        return warning
    rows = [(s, report_text.stratum_label(member.project, s.stratum.name) if s.stratum else "") for s in page]
    return render(request, "audits/sample.html", {"audit": audit, "page": page, "rows": rows, **chosen})


@member_page(*RESULT_READERS)
def selection(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    visible = Selection.objects.filter(answer__in=visibility.visible_answers(member), id=id)
    drawn = get_object_or_404(visible.select_related("audit__frame", "answer__run", "answer__case"))
    if warning := warning_before(request, member, visibility.whole_exposures(drawn.answer)):
        return warning
    evidence = Evidence(drawn.audit, Selection.objects.filter(id=id))
    (item,) = [*evidence.items, *evidence.picked]
    context = answer_context(drawn.answer, drawn.rubric_id, evidence.judges, evidence.design.scoring)
    rulings = (
        Ruling.objects.filter(
            **{f"referral__answer__{name}": drawn.answer.serializable_value(name) for name in SAME}
        )
        .select_related("referral", "author__user", "successor")
        .order_by("submitted_at")
    )
    authors = Member.objects.select_related("user").in_bulk([grading.author_id for grading in item.gradings])
    names = {grading.id: name_for(member, authors[grading.author_id]) for grading in item.gradings}
    grades, disputed = (
        Grade.objects.filter(grading__in=names).order_by("id"),
        {d.entry.criterion_id for d in disputes.disputes(evidence)},
    )
    for line in context["lines"]:
        criterion = line.entry.criterion_id
        line.grades = [
            (names[grade.grading_id], grade) for grade in grades if grade.criterion_id == criterion
        ]
        line.ruled = [
            Grade.Value(r.values[str(criterion)]).label
            for r in rulings
            if str(criterion) in r.values and not hasattr(r, "successor")
        ]
        line.is_disputed = criterion in disputed
    context |= {
        "audit": drawn.audit,
        "selection": drawn,
        "gradings": [(names[grading.id], grading) for grading in item.gradings],
        "rulings": [(name_for(member, ruling.author), ruling) for ruling in rulings],
    }
    return render(request, "audits/selection.html", context)
