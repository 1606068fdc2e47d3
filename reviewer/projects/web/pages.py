"""What every page shares: who is asking, and what happens when an action is refused."""

import functools
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from benchmark.formats.records import FormatError
from reviewer.projects.db.prepared import Prepared
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Member, Role, User
from reviewer.projects.session_store import already_read

View = Callable[..., HttpResponseBase]
Found = tuple[Member | None, dict[str, Any]]  # who is asking, and the other arguments of their view
M = TypeVar("M", bound=Model)


def never_stored(get_response: View) -> View:
    """Middleware. A cached page would outlive a change in what its reader may see."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    return respond


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise NotPermitted
    return request.user


@Prepared
def _membership(slug: str, user: UUID) -> QuerySet[Member]:
    return Member.objects.select_related("project", "user").filter(project__slug=slug, user=user)


def find_member(slug: str, user: UUID, /, **arguments: object) -> Found:
    return _membership.first(slug, user), arguments


def member_page(*roles: Role, find: Callable[..., Found] = find_member) -> Callable[[View], View]:
    """Call the view with the asker's membership. To anyone without one of `roles`, it is a 404.

    Another `find` can read more in the same query. It runs before the sign-in is checked, so it only reads.
    """

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def page(request: HttpRequest, slug: str, **kwargs: object) -> HttpResponseBase:
            claimed = request.session.get(SESSION_KEY)
            member, kwargs = find(slug, UUID(claimed), **kwargs) if claimed else (None, kwargs)
            with already_read(member.user if member else None):
                if not request.user.is_authenticated:
                    return redirect_to_login(request.get_full_path())
            if member is None:
                raise Http404
            if not member.has(*(roles or Role)):
                raise NotPermitted
            member.user = signed_in_user(request)
            request.member = member  # type: ignore[attr-defined]
            try:
                return view(request, member, **kwargs)
            except Refused as refusal:
                for problem in refusal.problems:
                    messages.error(request, problem)
                return back(request, url(member, "home")) if request.method == "POST" else go(member, "home")

        return page

    return decorate


def url(member: Member, name: str, *arguments: object) -> str:
    return reverse(name, args=[member.project.slug, *arguments])


def go(member: Member, name: str, *arguments: object) -> HttpResponseBase:
    return HttpResponseRedirect(url(member, name, *arguments))


def referrer(request: HttpRequest, otherwise: str) -> str:
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else otherwise


def back(request: HttpRequest, otherwise: str) -> HttpResponseBase:
    return HttpResponseRedirect(referrer(request, otherwise))


def absolute(request: HttpRequest, path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to. A POST with every box unticked still counts as one."""
    return request.POST if request.method == "POST" else None


def as_id(text: str | None) -> UUID:
    try:
        return UUID(text or "")
    except ValueError:
        raise Http404 from None


@contextmanager
def problems_shown_on(form: BaseForm) -> Iterator[None]:
    """Put a refusal on the form, so that the page comes back with what was typed."""
    try:
        yield
    except (Refused, FormatError) as refusal:
        for problem in refusal.problems:
            form.add_error(None, problem)


def page_of(request: HttpRequest, rows: "QuerySet[M]", size: int = 50) -> "Page[M]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


def download(content: bytes, name: str) -> HttpResponseBase:
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)
