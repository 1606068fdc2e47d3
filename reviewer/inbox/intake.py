"""Bringing a log's sessions into the inbox: all of them or none, and never twice."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.digests import digest
from benchmark.formats import labels as format_labels
from benchmark.formats.fields import Field
from benchmark.formats.records import FormatError, Labels, SessionRecord, turns
from benchmark.formats.tabular.tables import header_key
from benchmark.logs.turns import suggested_turn
from reviewer.inbox import retention
from reviewer.inbox.labels import checked, is_offered
from reviewer.inbox.models import Origin, Session, fingerprints
from reviewer.projects import taxonomy
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Member, Project, Stage
from reviewer.rubrics.cases.search import LABELS

LOADED = EventType("inbox.loaded", gettext_lazy("Logged sessions loaded into the inbox"))
MAX_SESSIONS = 20_000
_GROWING = ("messages", "identifiers", "columns", "search_text", "turn")  # what `_update` changes
_HEADERS = {"lang": "language", "locale": "language", "topic": "theme"}


@dataclass
class LogsPlan:
    """The sessions in it are not saved. `grown` counts records, of which several may be about one session."""

    days: int
    new: list[Session] = field(default_factory=list)
    changed: dict[UUID, Session] = field(default_factory=dict)
    grown: int = 0
    unchanged: int = 0
    used: int = 0

    @property
    def summary(self) -> str:
        added = ngettext(
            "%(n)d session added to the inbox", "%(n)d sessions added to the inbox", len(self.new)
        )
        others = [
            (self.grown, _("%(n)d brought up to date")),
            (self.unchanged, _("%(n)d already there")),
            (self.used, _("%(n)d already made into cases")),
        ]
        parts = [added % {"n": len(self.new)}, *(text % {"n": n} for n, text in others if n)]
        kept = ngettext(
            "Sessions are deleted after %(n)d day.", "Sessions are deleted after %(n)d days.", self.days
        )
        return f"{', '.join(parts)}. {kept % {'n': self.days}}"


def add_logs(changes: Changes, plan: LogsPlan, by: Member) -> None:
    """Put what the plan would do among the changes."""
    project = by.project_id
    changes.insert(plan.new)
    changes.then(bulk.update_all, list(plan.changed.values()), *_GROWING)
    changes.then(retention.expire, project=project)
    if plan.new or plan.grown:
        changes.log(LOADED, by, added=len(plan.new), grown=plan.grown)
        changes.then(retention.EXPIRY.wake, project, project)


def plan_logs(*, records: Sequence[SessionRecord], by: Member, defaults: Labels | None = None) -> LogsPlan:
    """A later export may have more of a session. It then grows, and keeps what was decided about it."""
    project, plan = by.project, LogsPlan(retention.days_kept(by.project_id))
    given = checked(project, {name: getattr(defaults or Labels(), name) for name in LABELS})
    expired = retention.older_than(project.id, plan.days)
    of_project = Session.objects.filter(project=project)
    stored = list(of_project.exclude(id__in=expired.values("id")))
    known = defaultdict(list)
    for session in stored:
        known[session.source_id or session.lot].append(session)
    size, number = len(stored), of_project.aggregate(last=Max("number", default=0))["last"]
    origins = Origin.objects.filter(project=project).exclude(case__stage=Stage.WITHDRAWN)
    used = set(origins.values_list("source", flat=True))

    new = plan.new
    for record in records:
        lot = digest([record.id, turns(record.messages)])
        if same := next((s for s in known[record.id or lot] if _is_same(s, record)), None):
            has_grown = _update(same, record)
            plan.grown += has_grown
            plan.unchanged += not has_grown
            if has_grown and not same._state.adding:
                plan.changed[same.id] = same
        elif used and used & {
            Origin.source_of(record.id or lot, one) for one in fingerprints(project.id, record.messages)
        }:
            plan.used += 1
        else:
            session = Session(
                project_id=project.id, number=number + len(new) + 1, source_id=record.id, lot=lot
            )
            _fill(session, record)
            session.turn, session.labels = (
                suggested_turn(record.messages),
                given | _labels_in(project, record),
            )
            known[record.id or lot].append(session)
            new.append(session)
    if size + len(new) > MAX_SESSIONS:
        message = _(
            "An inbox can hold at most %(limit)d sessions, and this would make %(n)d. Export fewer, or"
            " empty the inbox."
        )
        raise Refused(message % {"limit": MAX_SESSIONS, "n": size + len(new)})
    return plan


def _is_same(session: Session, record: SessionRecord) -> bool:
    """Two logs may both number their sessions from 1, so an id is not enough."""
    length = min(len(session.messages), len(record.messages))
    return turns(session.messages[:length]) == turns(record.messages[:length])


def _update(session: Session, record: SessionRecord) -> bool:
    """Whether the record had anything new: more messages, or a rating that came later."""
    identifiers = list(dict.fromkeys([*session.identifiers, *record.identifiers]))
    record = replace(record, columns={**session.columns, **record.columns}, identifiers=identifiers)
    is_same = (len(record.messages), record.columns, identifiers) == (
        len(session.messages),
        session.columns,
        session.identifiers,
    )
    if is_same or len(record.messages) < len(session.messages):
        return False
    _fill(session, record)
    if not (session.is_shortlisted or session.case_id):
        session.turn = suggested_turn(record.messages)
    return True


def _fill(session: Session, record: SessionRecord) -> None:
    session.messages, session.identifiers = list(record.messages), list(record.identifiers)
    session.columns = {name: list(values) for name, values in record.columns.items()}
    # Not the chatbot's words, or a search would tell a clinician what it replied.
    said = (message["content"] for message in record.messages if message["role"] == "user")
    session.search_text = "\n".join([record.id, *record.identifiers, *said]).casefold()


def _labels_in(project: Project, record: SessionRecord) -> dict[str, str]:
    """A column gives a label only if the project has that label, so none of the log's text gets out so."""
    labels = {}
    for header, values in record.columns.items():
        key = header_key(header.rpartition(".")[2])
        if key == "urgency" and all(map(format_labels.is_urgency_as_on_pages, values)):
            key = "acuity"  # with other words, it is the log's own scale
        if (name := _HEADERS.get(key, key)) in LABELS and len(values) == 1:
            with suppress(FormatError):
                value = format_labels.label(name, Field(values[0], ""))
                value = taxonomy.base_language(value) if name == "language" else value
                if is_offered(project, name, value):
                    labels[name] = value
    return labels
