"""Who may be given which work. Routing, manual assignment and the manager's warnings all ask here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import EMERGENT, TEEN, Case, Feature, Member, Project, Role
from reviewer.projects.taxonomy import base_language
from reviewer.work.kinds import KINDS, Kind
from reviewer.work.models import Assignment, Exposure, Requirement, Slot, Waiver

# The only labels that decide who qualifies, so cases that share them can be treated together.
PROFILE = ("language", "persona", "acuity", "theme")


class Bar(models.TextChoices):
    """Why someone cannot have a piece of work."""

    ROLE = "role", _("does not have the role")
    LANGUAGE = Requirement.LANGUAGE.value, _("does not read the language")
    MINORS = Requirement.MINORS.value, _("does not treat minors")
    LICENCE = Requirement.LICENCE.value, _("has no verified, unexpired licence")
    EXPOSURE = Requirement.EXPOSURE.value, _("has seen the answers or verdicts")
    # These two are for contributors, and cannot be waived.
    NOT_FOR_LAY = "not_for_lay", _("is a lay user, and gets only adults' non-acute cases")
    HAS_SEEN = "has_seen", _("has seen what a lay user must not")
    TERMS = "terms", _("has not accepted the terms")
    ENTRY = "entry", _("has not passed the entry assessment")
    SAME_GROUP = "same_group", _("already has a part in it")
    BLIND = "blind", _("has other work on the case that must stay blind")
    # One wording for a person's limits and for declining, so that neither needs explaining.
    OWN_CHOICE = "own_choice", _("has chosen not to take it")
    AWAY = "away", _("is paused or away")
    DAILY_LIMIT = "daily_limit", _("has reached their own limit for today")
    KEPT_BACK = "kept_back", _("is the only one who could adjudicate it")


def unmet(member: Member, case: Case, kind: Kind, project: Project) -> list[Bar]:
    """Each qualification that the member lacks for this case, before any waiver."""
    avoids_emergent = EMERGENT in member.avoided_acuities or member.emergent_per_day == 0
    is_lay = kind.role == Role.CONTRIBUTOR
    checks = {
        Bar.ROLE: not kind.is_for(member) or (kind.feature and not project.uses(kind.feature)),
        Bar.NOT_FOR_LAY: is_lay and not case.suits_lay_users,
        Bar.LANGUAGE: case.language and base_language(case.language) not in member.languages,
        Bar.MINORS: case.persona == TEEN and not member.treats_minors,
        Bar.LICENCE: project.requires_licence and not is_lay and not member.is_licensed,
        Bar.OWN_CHOICE: case.acuity in member.avoided_acuities
        or case.theme in member.avoided_themes
        or (avoids_emergent and case.may_be_emergent),
    }
    return [bar for bar, applies in checks.items() if applies]


def _asks_for_entry(kind: Kind, project: Project) -> bool:
    is_clinical = kind.needs_entry and kind.role in (Role.EXPERT, Role.ADJUDICATOR)
    return is_clinical and project.requires_entry and project.uses(Feature.ONBOARDING)


def not_admitted(member: Member, kind: Kind, project: Project) -> Bar | None:
    """What onboarding still asks of them. Unlike `unmet`, it stops only new work, and spares work in hand."""
    if member.terms_number < project.terms_number and project.uses(Feature.ONBOARDING):
        return Bar.TERMS
    return Bar.ENTRY if not member.entry and _asks_for_entry(kind, project) else None


def active_clinicians(project: Project) -> list[Member]:
    active = Member.objects.filter(project=project, status=Member.Status.ACTIVE).select_related("user")
    return [member for member in active.order_by("id") if any(member.has(k.role) for k in KINDS.values())]


def recent_emergent_work(members: Iterable[Member]) -> "models.QuerySet[Assignment]":
    """What counts against a daily limit: emergent cases held now, or opened and finished in the last day."""
    finished = Q(opened_at__isnull=False, ended_at__gt=timezone.now() - timedelta(days=1))
    limited = [member for member in members if member.emergent_per_day is not None]
    return Assignment.objects.filter(
        Q(state=Assignment.State.HELD) | finished, member__in=limited, case__acuity=EMERGENT
    )


class Roster:
    """A project's clinicians and their history with some cases, read in a fixed number of queries."""

    def __init__(
        self, project: Project, cases: Collection[UUID], members: Sequence[Member] | None = None
    ) -> None:
        self.project = project
        self.members = active_clinicians(project) if members is None else members
        self._seated: set[tuple[UUID, UUID | None]] = set()
        self._done_on: set[tuple[UUID, str, UUID | None]] = set()
        self._done_for: set[tuple[UUID, str, UUID]] = set()
        self._declined: set[tuple[UUID, UUID]] = set()
        self._blind: dict[tuple[UUID, UUID], set[str]] = defaultdict(set)
        self._involved: dict[UUID, set[UUID]] = defaultdict(set)
        self._qualified: dict[tuple[str, ...], set[UUID]] = {}
        self._by_id = {member.id: member for member in self.members}

        history = Assignment.objects.filter(case__in=cases)
        for member, case, kind, group, sight, state, is_blind, is_declined in history.values_list(
            "member", "case", "kind", "group", "slot__sight", "state", "is_blind", "is_declined"
        ):
            self._involved[case].add(member)
            if state != Assignment.State.ENDED:
                self._seated.add((member, group))
                self._done_on.add((member, kind, sight))
                self._done_for.add((member, kind, case))
            if is_blind:
                self._blind[member, case].add(kind)
            if is_declined:
                self._declined.add((member, case))

        self._seen: set[tuple[UUID, str, UUID | None]] = set()
        exposures = Exposure.objects.filter(case__in=cases)
        for member, case, secret, subject in exposures.values_list("member", "case", "secret", "subject"):
            self._involved[case].add(member)
            self._seen.add((member, secret, subject))

        self._waived = set(Waiver.objects.filter(case__in=cases).values_list("member", "case", "requirement"))
        for member, case, _requirement in self._waived:
            self._involved[case].add(member)

        self._waiting: dict[UUID | None, list[Slot]] = defaultdict(list)
        for slot in Slot.objects.filter(case__in=cases, state=Slot.State.WAITING).select_related("case"):
            self._waiting[slot.group].append(slot)

        self._emergent: dict[UUID, set[UUID]] = defaultdict(set)
        for member, case in recent_emergent_work(self.members).values_list("member", "case"):
            self._emergent[member].add(case)

    def _waivable(self, member: Member, slot: Slot) -> list[Bar]:
        kind = KINDS[slot.kind]
        exposed = any(
            (member.id, s, subject) in self._seen
            for s in kind.barred_by
            for subject in (slot.case_id, slot.sight)
        )
        seen = Bar.HAS_SEEN if kind.role == Role.CONTRIBUTOR else Bar.EXPOSURE
        return [*unmet(member, slot.case, kind, self.project), *([seen] if exposed else [])]

    def waived(self, member: Member, slot: Slot) -> list[str]:
        """The waivers without which this member could not have this slot."""
        bars = [bar for bar in self._waivable(member, slot) if (member.id, slot.case_id, bar) in self._waived]
        if member.entry == Member.Entry.WAIVED and _asks_for_entry(KINDS[slot.kind], self.project):
            bars.append(Bar.ENTRY)
        return [bar.value for bar in bars]

    def lacks(self, member: Member, slot: Slot) -> Bar | None:
        """The first qualification or exposure that rules the member out. It holds for work in hand too."""
        return next(
            (
                bar
                for bar in self._waivable(member, slot)
                if (member.id, slot.case_id, bar) not in self._waived
            ),
            None,
        )

    def lasting_bar(self, member: Member, slot: Slot) -> Bar | None:
        """What rules the member out, and will not pass by itself."""
        kind = KINDS[slot.kind]
        if bar := self.lacks(member, slot) or not_admitted(member, kind, self.project):
            return bar
        if slot.group and (member.id, slot.group) in self._seated:
            return Bar.SAME_GROUP
        if any((member.id, other, slot.sight) in self._done_on for other in kind.apart_from):
            return Bar.SAME_GROUP
        if any((member.id, other, slot.case_id) in self._done_for for other in kind.not_after):
            return Bar.SAME_GROUP
        if (member.id, slot.case_id) in self._declined:
            return Bar.OWN_CHOICE
        others = (KINDS[key] for key in self._blind.get((member.id, slot.case_id), ()))
        if any(other.hides & kind.shows or other.shows & kind.hides for other in others):
            return Bar.BLIND
        return Bar.AWAY if member.paused or member.absent else None

    def candidates(self, slot: Slot) -> set[UUID]:
        """Everyone with no lasting bar. Only those with a history on the case are looked at one by one."""
        key = (slot.kind, *(getattr(slot.case, name) for name in PROFILE))
        if key not in self._qualified:
            present = (member for member in self.members if not (member.paused or member.absent))
            present = (m for m in present if not not_admitted(m, KINDS[slot.kind], self.project))
            self._qualified[key] = {
                m.id for m in present if not unmet(m, slot.case, KINDS[slot.kind], self.project)
            }
        involved = self._involved[slot.case_id] & self._by_id.keys()
        cleared = {id for id in involved if self.lasting_bar(self._by_id[id], slot) is None}
        return (self._qualified[key] - involved) | cleared

    def bar(self, member: Member, slot: Slot) -> Bar | None:
        """Why the member cannot be given this slot now, if there is a reason."""
        if bar := self.lasting_bar(member, slot):
            return bar
        if slot.case.acuity == EMERGENT and member.emergent_per_day is not None:
            today = self._emergent[member.id]
            if slot.case_id not in today and len(today) >= member.emergent_per_day:
                return Bar.DAILY_LIMIT
        if any(self.candidates(later) == {member.id} for later in self._waiting.get(slot.group, ())):
            return Bar.KEPT_BACK
        return None

    def give(self, member: Member, slot: Slot) -> None:
        """Take account of an assignment that is about to be made."""
        self._involved[slot.case_id].add(member.id)
        self._seated.add((member.id, slot.group))
        self._done_on.add((member.id, slot.kind, slot.sight))
        self._done_for.add((member.id, slot.kind, slot.case_id))
        self._blind[member.id, slot.case_id].add(slot.kind)
        if slot.case.acuity == EMERGENT:
            self._emergent[member.id].add(slot.case_id)
