"""Preparing sessions: the shortlist, the turn to test, labels and personal details.

The log records only how many sessions were changed. Even a hash of a name could be guessed.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import UNSTORABLE
from benchmark.logs.redaction import key_of
from benchmark.logs.turns import user_turns
from reviewer.inbox.labels import checked
from reviewer.inbox.models import Session
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require

PREPARED = EventType("inbox.prepared", gettext_lazy("Sessions in the inbox prepared"))
MAX_SHORTLIST = 1000
MAX_NAMES, MAX_NAME_LENGTH = 200, 200


@dataclass(frozen=True, kw_only=True)
class Change:
    """What is left as `None`, or empty, stays as it is. An empty label makes that label unknown."""

    is_shortlisted: bool | None = None
    turn: int | None = None
    omits_background: bool | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    names: Sequence[str] = ()  # to find and replace
    replace: Collection[str] = ()  # keys of details
    keep: Collection[str] = ()
    replaces_all: bool = False  # each detail up to the turn that nobody has chosen to keep


def locked(ids: Iterable[UUID], by: Member) -> list[Session]:
    """Inside an action. The project's lock covers its sessions."""
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    wanted = sorted(set(ids))
    unused = Session.objects.filter(project=by.project).unused()
    found = [session for some in batches(wanted) for session in unused.filter(id__in=some)]
    if len(found) < len(wanted):
        raise Refused(
            _("Some of these sessions have been deleted or made into cases meanwhile. Nothing was changed.")
        )
    return sorted(found, key=lambda session: session.number)


@action
def prepare(*, changes: Mapping[UUID, Change], by: Member) -> int:
    """Return how many sessions differ afterwards."""
    fields = ("is_shortlisted", "turn", "omits_background", "labels", "names", "replaced", "kept")
    count, sessions = 0, locked(changes, by)
    joining = sum(bool(changes[s.id].is_shortlisted) and not s.is_shortlisted for s in sessions)
    if joining and joining + Session.objects.filter(project=by.project).shortlist().count() > MAX_SHORTLIST:
        raise Refused(
            _("The shortlist can hold at most %(n)d sessions. Take a sample, or filter further.")
            % {"n": MAX_SHORTLIST}
        )
    for session in sessions:
        before = [getattr(session, name) for name in fields]
        _apply(session, changes[session.id], by)
        if before != [getattr(session, name) for name in fields]:
            session.save(update_fields=fields)
            count += 1
    if count:
        PREPARED.log(by, sessions=count)
    return count


def _apply(session: Session, change: Change, by: Member) -> None:
    if change.is_shortlisted is not None:
        session.is_shortlisted = change.is_shortlisted
    if change.omits_background is not None:
        session.omits_background = change.omits_background
    if change.turn is not None:
        if change.turn not in user_turns(session.messages):
            raise Refused(_("Session %(n)d: choose one of the user's messages.") % {"n": session.number})
        session.turn = change.turn
    session.labels = checked(by.project, {**session.labels, **change.labels})
    names = [name for typed in change.names if (name := " ".join(typed.split()))]
    if any(
        len(name) > MAX_NAME_LENGTH or UNSTORABLE.search(name) or not any(map(str.isalnum, name))
        for name in names
    ):
        message = _("A name to replace must have a letter or a digit, and at most %(n)d characters.")
        raise Refused(message % {"n": MAX_NAME_LENGTH})
    session.names = list(dict.fromkeys([*session.names, *names]))
    if len(session.names) > MAX_NAMES:
        raise Refused(_("A session can have at most %(n)d names added by hand.") % {"n": MAX_NAMES})
    if not (names or change.replace or change.keep or change.replaces_all):
        return
    marked = session.marked()
    keys = {piece.key for message in marked for piece in message if piece.key}
    replace = keys & {*change.replace, *map(key_of, names)}
    # "Maria", typed by hand, may be a mention of "Maria Lopez".
    replace |= {
        p.key for message in marked for p in message if p.key and key_of(p.text) in map(key_of, names)
    }
    kept = ({*session.kept} | (keys & {*change.keep})) - replace
    if change.replaces_all:
        replace |= session.details_in_case(marked)
    session.kept, session.replaced = sorted(kept), sorted(({*session.replaced} | replace) - kept)
