"""The parts of an audit: by slice, by axis and by clinician."""

from collections.abc import Iterator
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audit import MINIMUM_GRADED
from benchmark.breakdowns import CriterionTest, FrameSlice
from benchmark.figures import Figure
from reviewer.audits import drawing
from reviewer.audits.findings import Evidence
from reviewer.audits.views.auditing import readable
from reviewer.projects import taxonomy
from reviewer.projects.charts import Chart, Point, chart_file
from reviewer.projects.models import Member, Project
from reviewer.projects.pages import member_page, url
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.templatetags.display import percent
from reviewer.runs.views.choosing import chosen_judge

SLICES = ("acuity", "persona", "language", "theme")


def _point(label: str, figure: Figure, graded: int, link: str = "", note: str = "") -> Point:
    count = ngettext("%(n)d graded answer", "%(n)d graded answers", graded) % {"n": graded}
    return Point(label, figure, link, f"{count}{note}", graded, graded < MINIMUM_GRADED)


def _parts(project: Project, evidence: Evidence) -> Iterator[tuple[str, CriterionTest]]:
    for axis in sorted({entry.axis for item in evidence.items for entry in item.entries}):
        yield taxonomy.label(project, "axis", axis), lambda a, i, axis=axis: a.axes[i] == axis  # type: ignore[misc]
    for name in SLICES[:3]:
        for value in sorted(values) if len(values := evidence.frame.slices[name]) > 1 else ():
            yield taxonomy.label(project, name, value), lambda a, i, n=name, v=value: a.attributes[n] == v  # type: ignore[misc]


@member_page(*RESULT_READERS)
def details(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, project = readable(member, id), member.project
    evidence = Evidence(audit)
    drawing.record_look(audit=audit, by=member)
    judge, parts = chosen_judge(request, evidence.judges) or evidence.judges[0], evidence.breakdowns

    scores, biases = [], []
    for name in (name for name in SLICES if len(evidence.frame.slices[name]) > 1):
        for value, means in sorted(evidence.frame.slices[name].items()):
            found, label = (
                parts.slice_score(name, value, FrameSlice(**means)),
                taxonomy.label(project, name, value),
            )
            link = f"{url(member, 'sample', audit.id)}?{urlencode({'slice': name, 'value': value})}"
            scores.append(
                _point(
                    label,
                    found.corrected,
                    found.graded,
                    link,
                    _("; the judge gave %(x)s") % {"x": percent(found.judge)},
                )
            )
            biases.append(_point(label, found.bias, found.graded, link))
    graders = Member.objects.filter(id__in=evidence.graders).select_related("user").order_by("pseudonym")
    severity = [_point(name_for(member, grader), *parts.severity(str(grader.id))) for grader in graders]
    note = _(
        "Their score less the judge's, on the answers that they graded. Compare the rows with each other;"
        " people who read other languages graded other cases."
    )
    charts = [
        Chart("slices", _("What clinicians would have scored, by slice"), scores, _("Score")),
        Chart(
            "bias",
            _("The judge's bias, by slice"),
            biases,
            _("Points"),
            "difference",
            _("Above 0, the judge is too kind."),
        ),
        Chart("severity", _("Each clinician's severity"), severity, _("Points"), "difference", note),
    ]
    index = evidence.judges.index(judge)
    context = {
        "audit": audit,
        "judges": evidence.judges,
        "judge": judge,
        "is_provisional": evidence.findings.provisional,
        "charts": [chart for chart in charts if chart.points],
        "agreement": [
            (label, *parts.agreement(index, wanted)) for label, wanted in _parts(project, evidence)
        ],
    }
    return chart_file(request, charts) or render(request, "audits/details.html", context)
