"""What a run lacks: the tables beside its score, and the list of those cases."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.scores.scoring import slices_of
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.pages import member_page
from reviewer.runs import visibility
from reviewer.runs.access import chosen_judge, missing_link, the_run
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports import scores, shortfalls
from reviewer.runs.reports.charts import slice_label, slice_titles
from reviewer.runs.reports.missing import absent_among
from reviewer.runs.reports.shortfalls import Breakdown
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before


def missing_tables(
    member: Member, run: Run, judge: Judge | None, found: Sequence[Breakdown]
) -> list[dict[str, Any]]:
    """The context of `runs/missing_tables.html`. With no judge there is no score, and so no bounds."""

    def row(label: str, part: Breakdown, **filters: str) -> dict[str, Any]:
        bounds = part.shortfall.bounds if judge else None
        return {
            "label": label,
            "shortfall": part.shortfall,
            "causes": part.causes,
            "bounds": bounds and shortfalls.between(bounds),
            "link": missing_link(member, run, judge, kind=part.shortfall.kind, **filters),
        }

    def rows(whole: Breakdown, attribute: str, title: str) -> list[dict[str, Any]]:
        return [
            row(f"{title}: {slice_label(member.project, name, value)}", part, **{name: value})
            for (name, value), part in whole.slices.items()
            # A slice that holds every answer would only repeat the first row.
            if name == attribute and part.shortfall.total < whole.shortfall.total
        ]

    tables = []
    for whole in found:
        by_attribute = {name: rows(whole, name, title) for name, title in slice_titles().items()}
        tables.append(
            {
                "is_certain": whole.shortfall.is_certain,
                "what": shortfalls.what_is_missing(whole.shortfall, whole.emergent),
                "effect": shortfalls.what_it_could_change(whole.shortfall) if judge else "",
                "link": missing_link(member, run, judge, kind=whole.shortfall.kind),
                "rows": [row(_("All cases"), whole), *by_attribute.pop("acuity")],
                "other_rows": [one for some in by_attribute.values() for one in some],
            }
        )
    return tables


@member_page(*RESULT_READERS)
def missing(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run, asked = the_run(member, id), request.GET.dict()
    judges = list(run.judges.all())
    judge = chosen_judge(request, judges)
    chosen, cases = [judge] if judge else [], scores.labelled_cases(run.project_id)
    stored = scores.scored_answers(run, chosen, cases)
    hidden = set(blinding.hidden_cases(member))
    visible = [absent for absent in absent_among(run, chosen, stored, cases) if absent.case.id not in hidden]
    slices = [(name, asked[name]) for name in slice_titles() if asked.get(name)]
    listed = [
        absent
        for absent in visible
        if asked.get("cause", "") in ("", absent.cause)
        and asked.get("kind", "") in ("", shortfalls.kind_of(absent))
        and set(slices) <= set(slices_of(absent.judged))
    ]
    page = Paginator(listed, 50).get_page(asked.get("page"))
    # As in the answer browser: a stored answer's row tells whose it is, and something of its judging.
    on_page = {absent.answer_id for absent in page}
    exposures = visibility.verdict_exposures((a.likeness, a.case.id) for a in stored if a.id in on_page)
    if warning := warning_before(request, member, exposures):
        return warning
    causes = sorted({(absent.cause, absent.cause_label) for absent in visible})
    context = {
        "run": run,
        "judges": judges,
        "judge": judge,
        "page": page,
        "filters": [("cause", _("Why"), causes, asked.get("cause", ""))],
        "slices": [(name, value, slice_label(member.project, name, value)) for name, value in slices],
        "is_filtered": len(listed) < len(visible),
    }
    return render(request, "runs/missing.html", context)
