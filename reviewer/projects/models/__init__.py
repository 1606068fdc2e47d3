"""What every app builds on. Start at `projects`, `members` and `cases`. `events` is the log."""

from reviewer.projects.models.accounts import Notice, User
from reviewer.projects.models.case_kinds import CaseKind
from reviewer.projects.models.cases import (
    EMERGENT,
    NON_ACUTE,
    OF_A_STUDYS_CASE,
    OF_CONVERSATION,
    TEEN,
    Case,
    CaseVersion,
    Stage,
)
from reviewer.projects.models.events import ChainHead, Event
from reviewer.projects.models.members import STAFF, WORKERS, Link, Member, Role, new_pseudonym
from reviewer.projects.models.projects import Feature, Guidelines, Owned, Project, Sealed, new_canary

__all__ = [
    "EMERGENT",
    "NON_ACUTE",
    "OF_A_STUDYS_CASE",
    "OF_CONVERSATION",
    "STAFF",
    "TEEN",
    "WORKERS",
    "Case",
    "CaseKind",
    "CaseVersion",
    "ChainHead",
    "Event",
    "Feature",
    "Guidelines",
    "Link",
    "Member",
    "Notice",
    "Owned",
    "Project",
    "Role",
    "Sealed",
    "Stage",
    "User",
    "new_canary",
    "new_pseudonym",
]
