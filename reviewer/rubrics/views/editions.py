from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from benchmark.formats import CASE_FORMATS
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import READERS
from reviewer.projects.web.pages import go, member_page, posted, problems_shown_on
from reviewer.rubrics.cases import exporter
from reviewer.rubrics.editions.actions import freeze_edition, has_news, ready
from reviewer.rubrics.forms import EditionForm
from reviewer.rubrics.models import Edition
from reviewer.work.exposure_warnings import warning_before


@member_page(*READERS)
def editions(request: HttpRequest, member: Member) -> HttpResponseBase:
    frozen = Edition.objects.filter(project=member.project).order_by("-number")
    form = EditionForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            before = frozen.count()
            number = freeze_edition(**form.cleaned_data, by=member).number
            text = (
                _("Edition %(n)d is frozen.")
                if number > before
                else _("Edition %(n)d already holds exactly these cases.")
            )
            messages.success(request, text % {"n": number})
            return go(member, "editions")
    context = {
        "editions": frozen,
        "form": form if member.has(Role.MANAGER, Role.AUDITOR) else None,
        "ready": ready(member.project).count(),
        "has_news": has_news(member.project),
    }
    return render(request, "rubrics/editions.html", context)


@member_page(*READERS)
def export_cases(
    request: HttpRequest, member: Member, format: str, number: int | None = None
) -> HttpResponseBase:
    if format not in CASE_FORMATS:
        raise Http404
    edition = None if number is None else get_object_or_404(Edition, project=member.project, number=number)
    export = exporter.prepare(format=format, edition=edition, holdouts="holdouts" in request.GET, by=member)
    if warning := warning_before(request, member, export.sights):
        return warning
    name = f"{member.project.slug}-{f'edition-{number}' if edition else 'cases'}-{format}.jsonl"
    return StreamingHttpResponse(
        exporter.release(export=export, by=member),
        content_type="application/jsonl",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
