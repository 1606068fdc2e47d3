"""The inbox's list, which shows none of the chatbot's words, and how long sessions are kept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.digests import digest
from benchmark.logs.turns import user_turns
from reviewer.inbox import actions, retention, search, visibility
from reviewer.inbox.forms import BulkLabelsForm, PeriodForm
from reviewer.inbox.models import Origin, Session
from reviewer.inbox.views.turns import as_turn, options
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import as_id, go, member_page, problems_shown_on

PAGE = 50
MAX_TAGS = 6


@member_page(Role.MANAGER)
def inbox(request: HttpRequest, member: Member) -> HttpResponseBase:
    asked = {name: request.GET.get(name, "") for name in request.GET}
    columns = search.columns_of(member.project)
    problems: Sequence[str] = ()
    try:
        ids = search.matching(member.project, columns, asked)
    except Refused as refusal:
        ids, problems = [], refusal.problems
    if request.method == "POST":
        return _act(request, member, ids)
    page = Paginator(ids, PAGE).get_page(asked.get("page"))
    sessions = list(Session.objects.filter(id__in=page.object_list).select_related("case").order_by("number"))
    seen = visibility.already_seen(member, sessions)
    former = _former_cases(member, sessions)
    counts = {shown: search.among(member.project, shown).count() for shown in ("shortlist", "used", "all")}
    context = {
        "page": page,
        "rows": [
            (session, options(session, seen), _tags(session, columns), former[session.id])
            for session in sessions
        ],
        "listed": digest(ids),
        "problems": problems,
        "counts": counts,
        "days": retention.days_kept(member.project_id),
        "form": BulkLabelsForm(None, project=member.project),
        "show": asked.get("show", ""),
        **_filters(columns, asked),
    }
    return render(request, "inbox/inbox.html", context)


def _former_cases(member: Member, sessions: Sequence[Session]) -> dict[UUID, list[Case]]:
    """Each session's other cases, such as withdrawn ones. Whoever erases a person needs them all."""
    by_source = {s.source_at(turn): s for s in sessions for turn in user_turns(s.messages)}
    origins = Origin.objects.filter(project=member.project).select_related("case").order_by("id")
    former: dict[UUID, list[Case]] = defaultdict(list)
    for some in batches(list(by_source)):
        for origin in origins.filter(source__in=some):
            session = by_source[origin.source]
            is_current = session.is_used and origin.case_id == session.case_id
            if not is_current and origin.case not in former[session.id]:
                former[session.id].append(origin.case)
    return former


def _tags(session: Session, columns: Sequence[search.Column]) -> list[tuple[str, str]]:
    with_values = (column.name for column in columns if column.choices and column.name in session.columns)
    return [(name, ", ".join(session.columns[name])) for name in with_values][:MAX_TAGS]


def _filters(columns: Sequence[search.Column], asked: dict[str, str]) -> dict[str, Any]:
    filters = [
        (
            f"is.{column.name}",
            column.name,
            [*((value, f"{value} ({n})") for value, n in column.choices), (search.EMPTY, _("Left empty"))],
            asked.get(f"is.{column.name}", ""),
        )
        for column in columns
        if column.choices
    ]
    ranges = [
        (column, asked.get(f"from.{column.name}", ""), asked.get(f"to.{column.name}", ""))
        for column in columns
        if column.scale
    ]
    return {"filters": filters, "ranges": ranges, "has_range": any(low or high for _c, low, high in ranges)}


def _act(request: HttpRequest, member: Member, listed: list[UUID]) -> HttpResponseBase:
    verb, _sign, scope = request.POST.get("do", "").partition("-")
    # A sample is of what is left, so pressing twice would otherwise take a second one unseen.
    if scope == "all" and request.POST.get("listed") != digest(listed):
        raise Refused(_("The list has changed since you saw it. Nothing was done."))
    ids = listed if scope == "all" else [as_id(id) for id in request.POST.getlist("session")]
    if not ids:
        raise Refused(_("Tick at least one session."))
    if verb == "delete":
        count = retention.delete_sessions(sessions=ids, by=member)
        messages.success(request, _deleted(count))
        return redirect(request.get_full_path())
    labels = BulkLabelsForm(request.POST, project=member.project).given()
    changes = {
        id: actions.Change(is_shortlisted=False)
        if verb == "remove"
        else actions.Change(is_shortlisted=True, turn=as_turn(request.POST.get(f"turn-{id}")), labels=labels)
        for id in ids
    }
    actions.prepare(changes=changes, by=member)
    if verb == "remove":
        text = ngettext(
            "%(n)d session is off the shortlist.", "%(n)d sessions are off the shortlist.", len(ids)
        )
    elif request.GET.get("show") == "shortlist":
        text = ngettext("%(n)d session was saved.", "%(n)d sessions were saved.", len(ids))
    else:
        text = ngettext("%(n)d session was shortlisted.", "%(n)d sessions were shortlisted.", len(ids))
    messages.success(request, text % {"n": len(ids)})
    is_used_up = scope == "all" and not request.GET.get("show")
    return go(member, "inbox") if is_used_up else redirect(request.get_full_path())


def _deleted(count: int) -> str:
    return ngettext("%(n)d session was deleted.", "%(n)d sessions were deleted.", count) % {"n": count}


@member_page(Role.MANAGER)
def keeping(request: HttpRequest, member: Member) -> HttpResponseBase:
    if "empty" in request.POST:
        messages.success(request, _deleted(retention.delete_sessions(sessions=None, by=member)))
        return go(member, "inbox")
    form = PeriodForm(request.POST or None, days=retention.days_kept(member.project_id))
    if form.is_valid():
        with problems_shown_on(form):
            retention.set_period(days=form.cleaned_data["days"], by=member)
            messages.success(request, _("Saved."))
            return go(member, "inbox")
    sessions = Session.objects.filter(project=member.project)
    context = {"form": form, "size": sessions.count(), "shortlisted": sessions.shortlist().count()}
    return render(request, "inbox/keeping.html", context)
