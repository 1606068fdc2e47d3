"""Who has seen which of the chatbot's replies.

Each reply is the answer to a case that the conversation before it could become. So a page shows the
chatbot's words only after `show`, and whoever was shown a case's reply is not given that case to draft.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext_lazy

from benchmark.logs.turns import reply_to, user_turns
from reviewer.inbox.models import Origin, Session, Sight
from reviewer.projects.db import bulk
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.work import blinding
from reviewer.work.models import Assignment, Exposure, Secret

SHOWN = EventType("inbox.shown", gettext_lazy("Was shown a chatbot's replies in the inbox"))


def replies_in(session: Session, *, with_reply: bool) -> set[str]:
    """The fingerprints whose replies are in the conversation up to the chosen turn, and perhaps its own."""
    return {
        session.fingerprints[turn]
        for turn in user_turns(session.messages[: session.turn + with_reply])
        if reply_to(session.messages, turn)
    }


def seen_by(project: UUID, fingerprints: Collection[str]) -> dict[str, set[UUID]]:
    members = defaultdict(set)
    for some in bulk.batches(sorted(fingerprints)):
        sights = Sight.objects.filter(project=project, fingerprint__in=some)
        for fingerprint, member in sights.values_list("fingerprint", "member"):
            members[fingerprint].add(member)
    return members


def already_seen(member: Member, sessions: Iterable[Session]) -> set[str]:
    wanted = {session.fingerprints[turn] for session in sessions for turn in user_turns(session.messages)}
    return {one for one, members in seen_by(member.project_id, wanted).items() if member.id in members}


def cases_from(project: UUID, fingerprints: Collection[str]) -> list[tuple[str, UUID]]:
    """Another session may begin just as one that is a case already."""
    origins = Origin.objects.filter(project=project).values_list("fingerprint", "case")
    return [
        row for some in bulk.batches(sorted(fingerprints)) for row in origins.filter(fingerprint__in=some)
    ]


def who_saw_answers(cases: Collection[UUID]) -> set[UUID]:
    return set(
        Exposure.objects.filter(case__in=cases, secret=Secret.ANSWERS).values_list("member", flat=True)
    )


def who_opened(cases: Collection[UUID]) -> set[UUID]:
    """They have read the case's conversation, with the chatbot's earlier replies."""
    opened = Q(opened_at__isnull=False) | Q(state=Assignment.State.SUBMITTED)
    return set(Assignment.objects.filter(opened, case__in=cases).values_list("member", flat=True))


def remember(project: UUID, fingerprints: Iterable[str], members: Collection[UUID]) -> None:
    sights = [
        Sight(project_id=project, member_id=id, fingerprint=one) for one in fingerprints for id in members
    ]
    Sight.objects.bulk_create(sights, ignore_conflicts=True)


def exposures(member: Member, fingerprints: Collection[str]) -> list[blinding.ExposureKey]:
    return blinding.of_cases(
        Secret.ANSWERS, {case for _, case in cases_from(member.project_id, fingerprints)}
    )


def hidden_from(member: Member, sessions: Sequence[Session]) -> set[str]:
    """The fingerprints whose replies the member's own blind work hides."""
    if not (cases := set(blinding.hidden_cases(member, Secret.ANSWERS))):
        return set()
    wanted = {one for session in sessions for one in replies_in(session, with_reply=True)}
    return {one for one, case in cases_from(member.project_id, wanted) if case in cases}


@action
def show(*, fingerprints: Collection[str], to: Member) -> None:
    """Raises `NotPermitted` if one is hidden. The lock keeps one from becoming a case meanwhile."""
    lock_project(to.project_id)
    require(to, Role.MANAGER)
    blinding.show(exposures=exposures(to, fingerprints), to=to)
    seen = seen_by(to.project_id, fingerprints)
    if new := [one for one in sorted(fingerprints) if to.id not in seen[one]]:
        remember(to.project_id, new, [to.id])
        SHOWN.log(to, replies=len(new))
