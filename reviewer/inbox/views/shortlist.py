"""The shortlist: each conversation up to its turn, with its personal details marked.

The page is one form, so whichever button is pressed, nothing that was typed or chosen elsewhere is lost.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from benchmark.formats.records import AnswerRecord
from benchmark.logs.redaction import Piece
from reviewer.inbox import actions, promotion, visibility
from reviewer.inbox.forms import BulkLabelsForm
from reviewer.inbox.models import Session
from reviewer.inbox.views.turns import Option, as_turn, options
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.forms import language_choices, offer
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import as_id, go, member_page
from reviewer.rubrics.cases.search import LABELS
from reviewer.rubrics.forms import LabelsForm
from reviewer.work.exposure_warnings import would_bar

AT_ONCE = 50  # only what a page has shown can be made into cases


@dataclass(frozen=True)
class Card:
    """`reply` is empty unless the reader has asked to see it."""

    session: Session
    conversation: list[tuple[str, Sequence[Piece]]]
    reply: list[Sequence[Piece]]
    outgoing: AnswerRecord
    undecided: int
    options: list[Option]
    labels: list[tuple[str, object, Any, str]]  # each one's name, title, choices and value

    @property
    def as_shown(self) -> str:
        """Sent back with the form, so that only what its reader changed is saved over a colleague's work."""
        session = self.session
        labels = (session.labels.get(name, "") for name in LABELS)
        return " ".join([str(session.id), session.state, str(session.turn), *labels])


def _card(session: Session, seen: Collection[str], labels: Sequence[tuple[str, object, Any]]) -> Card:
    marked = session.marked()
    outgoing = promotion.outgoing(session, marked)
    sees_reply = session.fingerprints[session.turn] in seen
    return Card(
        session,
        [(session.messages[place]["role"], marked[place]) for place in session.case_places],
        [marked[place] for place in session.reply_places if sees_reply],
        outgoing if sees_reply else replace(outgoing, text=""),
        len(promotion.undecided(session, marked)),
        options(session, seen),
        [(*label, session.labels.get(label[0], "")) for label in labels],
    )


def _label_choices(member: Member, sessions: Sequence[Session]) -> list[tuple[str, object, Any]]:
    """Worked out once. A form for each session would take most of the page's time to render."""
    form = LabelsForm(None, project=member.project)
    languages = {*taxonomy.known_languages(), *(s.labels.get("language", "") for s in sessions)} - {""}
    offer(form, "language", [("", form.blank), *language_choices(languages)])
    return [
        (field.name, str(field.label), [(key, str(label)) for key, label in field.field.widget.choices])
        for field in form
    ]


@member_page(Role.MANAGER)
def shortlist(request: HttpRequest, member: Member) -> HttpResponseBase:
    if "shown" in request.POST:
        try:
            return _act(request, member)
        except Refused as refusal:
            for problem in refusal.problems:
                messages.error(request, problem)
            return _again(request, "")
    listed = Session.objects.filter(project=member.project).shortlist()
    sessions = list(listed[:AT_ONCE])
    hidden = visibility.hidden_from(member, sessions)
    open_ones = [s for s in sessions if not hidden & visibility.replies_in(s, with_reply=False)]
    seen = visibility.already_seen(member, open_ones) - hidden
    asked_for = request.GET.get("reply", "") if request.method == "POST" else ""
    replies = {
        fingerprint
        for s in open_ones
        for fingerprint in visibility.replies_in(
            s, with_reply=s.fingerprints[s.turn] in seen or asked_for in ("all", str(s.number))
        )
    } - hidden
    if request.method == "POST":  # past the warning
        visibility.show(fingerprints=replies, to=member)
        return _again(request, asked_for)
    if "reply" in request.GET or would_bar(member, visibility.exposures(member, replies)):
        return render(request, "inbox/warning.html")
    visibility.show(fingerprints=replies, to=member)
    labels = _label_choices(member, open_ones)
    cards = [_card(session, seen | replies, labels) for session in open_ones]
    size = listed.count()
    context = {
        "cards": cards,
        "size": size,
        "withheld": len(sessions) - len(open_ones),
        "later": max(0, size - AT_ONCE),
        "undecided": sum(card.undecided for card in cards),
        "unlabelled": sum(not card.session.labels.get("acuity") for card in cards),
        "unread": sum(bool(card.session.reply_places) and not card.reply for card in cards),
        "with_background": sum(bool(s.background_places) and not s.omits_background for s in open_ones),
        "is_preview": "preview" in request.GET,
        "form": BulkLabelsForm(None, project=member.project, prefix="all"),
        "run": request.session.get(_run_key(member), _("Logged replies")),
    }
    return render(request, "inbox/shortlist.html", context)


def _run_key(member: Member) -> str:
    return f"inbox_run_{member.project_id}"


def _again(request: HttpRequest, number: str, query: str | None = None) -> HttpResponseBase:
    query = "?preview" * ("preview" in request.GET) if query is None else query
    return redirect(f"{request.path}{query}{f'#session-{number}' if number.isdigit() else ''}")


def _names(text: str) -> list[str]:
    return re.split(r"[,;،、，\n]", text)


def _changes(data: QueryDict, member: Member) -> tuple[dict[UUID, actions.Change], dict[UUID, str]]:
    """What the form asks of each session that it showed, and the state in which it showed it."""
    verb, _gap, rest = data.get("do", "").partition(" ")
    target, _gap, key = rest.partition(" ")
    for_all = BulkLabelsForm(data, project=member.project, prefix="all").given()
    numbers = dict(Session.objects.filter(project=member.project).values_list("id", "number"))
    changes, states = {}, {}
    for shown in data.getlist("shown"):
        id_text, state, turn, *labels = [*shown.split(" "), "", ""]
        id = as_id(id_text)
        number = str(numbers.get(id))
        chosen = {name: data.get(f"s{number}-{name}", was) for name, was in zip(LABELS, labels, strict=False)}
        new_turn = data.get(f"turn-{id}", turn)
        pressed = verb if target in (number, "all") else ""
        states[id] = state
        changes[id] = actions.Change(
            is_shortlisted=False if pressed == "remove" else None,
            turn=None if new_turn == turn else as_turn(new_turn),
            omits_background={"omit": True, "include": False}.get(pressed),
            labels=for_all
            | {name: chosen[name] for name, was in zip(LABELS, labels, strict=False) if chosen[name] != was},
            names=_names(data.get(f"names-{number}", "")) + _names(data.get("names", "")),
            replace=[key] if pressed == "replace" else [],
            keep=[key] if pressed == "keep" else [],
            replaces_all=pressed == "replace-all",
        )
    return changes, states


def _act(request: HttpRequest, member: Member) -> HttpResponseBase:
    verb, target, *_key = [*request.POST.get("do", "").split(" "), ""]
    changes, states = _changes(request.POST, member)
    run = request.session[_run_key(member)] = request.POST.get("run", "")[:200]
    actions.prepare(changes=changes, by=member)
    if verb == "promote":
        promoted = promotion.promote(sessions=states, run=run, by=member)
        messages.success(request, promoted.summary)
        for notice in promoted.notices:
            messages.warning(request, notice)
        has_more = Session.objects.filter(project=member.project).shortlist().exists()
        return go(member, "shortlist" if has_more else "cases")
    if verb == "leave":
        messages.success(request, _("The shortlist is saved."))
        return go(member, "inbox")
    if verb == "reply" and (target == "all" or target.isdigit()):
        if member.is_clinician:
            return _again(request, "", f"?reply={target}")
        _show_replies(member, list(states), target)
    return _again(request, target, {"preview": "?preview", "edit": ""}.get(verb))


def _show_replies(member: Member, ids: Sequence[UUID], target: str) -> None:
    sessions = [
        s
        for s in Session.objects.filter(project=member.project, id__in=ids)
        if target in ("all", str(s.number))
    ]
    replies = {one for session in sessions for one in visibility.replies_in(session, with_reply=True)}
    visibility.show(fingerprints=replies - visibility.hidden_from(member, sessions), to=member)
