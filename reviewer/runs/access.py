"""Which run and judge a page is about."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from reviewer.projects.errors import NotPermitted
from reviewer.projects.models import Member
from reviewer.projects.web.pages import url
from reviewer.runs import visibility
from reviewer.runs.models import Judge, Run


def require_results(member: Member) -> None:
    if not visibility.sees_results(member):
        raise NotPermitted


def the_run(member: Member, id: UUID) -> Run:
    return get_object_or_404(visibility.visible_runs(member), id=id)


def any_run(member: Member, id: UUID) -> Run:
    """For pages that serve every kind of run."""
    return get_object_or_404(visibility.visible_runs(member, of_every_kind=True), id=id)


def chosen_judge(request: HttpRequest, judges: Sequence[Judge]) -> Judge | None:
    """The one that the address names, or else the first."""
    wanted = request.GET.get("judge")
    found = next((judge for judge in judges if not wanted or str(judge.id) == wanted), None)
    if wanted and found is None:
        raise Http404
    return found


def answers_link(member: Member, run: Run, judge: Judge, **filters: Any) -> str:
    return f"{url(member, 'answers', run.id)}?{urlencode({'judge': judge.id, **filters})}"


def missing_link(member: Member, run: Run, judge: Judge | None, **filters: str) -> str:
    query = urlencode({"judge": judge.id, **filters} if judge else filters)
    return f"{url(member, 'missing_answers', run.id)}?{query}".removesuffix("?")
