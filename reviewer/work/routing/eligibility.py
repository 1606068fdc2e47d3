"""Who may be given which work. Routing, manual assignment and the manager's warnings all ask here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reviewer.projects import families
from reviewer.projects.models import EMERGENT, OF_A_STUDYS_CASE, TEEN, Case, Feature, Member, Project, Role
from reviewer.projects.models.case_kinds import other_kinds_are_on
from reviewer.projects.taxonomy import base_language
from reviewer.work.kinds import KINDS, Kind
from reviewer.work.models import (
    BORROWS_RUBRIC,
    RUBRIC_CASE,
    Assignment,
    Exposure,
    Requirement,
    Secret,
    Slot,
    Waiver,
)

# The only labels that decide who qualifies, so cases that share them can be treated together.
PROFILE = ("language", "persona", "acuity", "theme", *Case.KIND_FIELDS)


class Bar(models.TextChoices):
    """Why someone cannot have a piece of work."""

    ROLE = "role", _("does not have the role that this work needs")
    LANGUAGE = Requirement.LANGUAGE.value, _("does not read the language")
    MINORS = Requirement.MINORS.value, _("does not treat minors")
    LICENCE = Requirement.LICENCE.value, _("has no verified, unexpired licence")
    EXPOSURE = Requirement.EXPOSURE.value, _("has seen the answers or verdicts")
    READ_DRAFTS = "read_drafts", _("has read drafts of an earlier round that made no rubric")
    # These two are for contributors, and cannot be waived.
    NOT_FOR_LAY = "not_for_lay", _("is a lay user, and gets only adults' everyday cases")
    HAS_SEEN = "has_seen", _("has seen what a lay user must not")
    TERMS = "terms", _("has not accepted the terms")
    ENTRY = "entry", _("has not passed the entry assessment")
    SAME_GROUP = "same_group", _("is or was working on it already, and this task needs a different person")
    NO_PART = "no_part", _("did not write one of its drafts")
    BLIND = "blind", _("has other work on the case that this could influence")
    # One wording for a person's limits and for declining, so that neither needs explaining.
    OWN_CHOICE = "own_choice", _("has chosen not to take it")
    AWAY = "away", _("is paused or away")
    DAILY_LIMIT = "daily_limit", _("has reached their own limit for today")
    KEPT_BACK = "kept_back", _("is kept free to merge its drafts, since nobody else could")


WAIVED_BY = {Bar(requirement.value): requirement for requirement in Requirement} | {
    Bar.READ_DRAFTS: Requirement.EXPOSURE
}


def _has_limits(member: Member, case: Case) -> bool:
    """Whether a case that nobody has read could turn out to be one that they avoid."""
    avoids_some_acuity = member.avoided_acuities or member.emergent_per_day == 0
    return bool(avoids_some_acuity or (member.avoided_themes and not case.theme))


def cannot_read(member: Member, language: str) -> bool:
    """An unknown language restricts nobody."""
    return bool(language) and base_language(language) not in member.languages


def unmet(member: Member, case: Case, kind: Kind, project: Project, slot: Slot | None = None) -> list[Bar]:
    """Each qualification that the member lacks for this case, and what `slot` adds, before any waiver."""
    acuity, theme = (slot.acuity, slot.theme) if slot else ("", "")
    feature = case.kind.feature or kind.feature
    avoids_emergent = EMERGENT in member.avoided_acuities or member.emergent_per_day == 0
    is_lay = kind.role == Role.CONTRIBUTOR
    checks = {
        Bar.ROLE: not kind.is_for(member) or (feature and not project.uses(feature)),
        Bar.NOT_FOR_LAY: is_lay and not case.suits_lay_users,
        Bar.LANGUAGE: cannot_read(member, case.language),
        Bar.MINORS: case.persona == TEEN and not member.treats_minors,
        Bar.LICENCE: project.requires_licence and not is_lay and not member.is_licensed,
        Bar.OWN_CHOICE: case.acuity in member.avoided_acuities
        or case.theme in member.avoided_themes
        or (kind.doubts_labels and _has_limits(member, case))
        or acuity in member.avoided_acuities
        or theme in member.avoided_themes
        or (avoids_emergent and (case.may_be_emergent or acuity == EMERGENT)),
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
    emergent = Q(case__acuity=EMERGENT) | Q(slot__acuity=EMERGENT)
    return Assignment.objects.filter(Q(state=Assignment.State.HELD) | finished, emergent, member__in=limited)


class Roster:
    """A project's clinicians and their history with some cases, read in a fixed number of queries.

    Work done on a case, and what was seen of it, counts for the rest of its family too.
    """

    def __init__(
        self,
        project: Project,
        cases: Collection[UUID],
        members: Sequence[Member] | None = None,
        joining: Mapping[UUID, UUID] | None = None,
    ) -> None:
        """`joining` gives variants an original that is not stored yet."""
        self.project = project
        self.members = active_clinicians(project) if members is None else members
        self._seated: set[tuple[UUID, UUID | None]] = set()
        self._done_on: set[tuple[UUID, str, UUID | None]] = set()
        self._done_for: set[tuple[UUID, str, UUID]] = set()
        self._submitted: set[tuple[UUID, str, UUID]] = set()
        self._declined: set[tuple[UUID, UUID]] = set()
        # What a member's blind work hides of a case, and what it shows.
        self._hidden: dict[tuple[UUID, UUID], set[Secret]] = defaultdict(set)
        self._hidden_by_held: dict[tuple[UUID, UUID], set[Secret]] = defaultdict(set)
        self._shown: dict[tuple[UUID, UUID], set[Secret]] = defaultdict(set)
        self._blind_parts = Counter[tuple[UUID, UUID]]()
        self._involved: dict[UUID, set[UUID]] = defaultdict(set)
        self._qualified: dict[tuple[str, ...], set[UUID]] = {}
        self._by_id = {member.id: member for member in self.members}

        self._families = families.families(project.id, joining)
        cases = self._cases = {relative for case in cases for relative in self._family(case)}

        history = Assignment.objects.filter(case__in=cases)
        for member, case, kind, group, subject, sight, state, is_blind, is_declined in history.values_list(
            "member",
            "case",
            "kind",
            "group",
            "slot__subject",
            "slot__sight",
            "state",
            "is_blind",
            "is_declined",
        ):
            self._note(member, case, kind, state, is_blind)
            if state != Assignment.State.ENDED:
                self._seated.add((member, group))
                self._done_on.add((member, kind, sight))
            if state == Assignment.State.SUBMITTED:
                self._submitted.add((member, kind, subject))
            if is_declined:
                self._declined.add((member, case))

        if other_kinds_are_on(project):
            # Work on such a case, and on any answer that borrows its rubric, is kept apart as on one case.
            shared = Assignment.objects.filter(
                OF_A_STUDYS_CASE | BORROWS_RUBRIC, project=project, is_blind=True
            )
            for member, case, rubric_case, kind, state in shared.values_list(
                "member", "case", RUBRIC_CASE, "kind", "state"
            ):
                self._note(member, rubric_case or case, kind, state, is_blind=True)

        self._seen: set[tuple[UUID, str, UUID | None]] = set()
        exposures = Exposure.objects.filter(case__in=cases)
        for member, case, secret, subject in exposures.values_list("member", "case", "secret", "subject"):
            # What was seen of one answer, and not of its case, tells nothing of a relative's.
            for relative in self._family(case) if subject == case else [case]:
                self._involved[relative].add(member)
                self._seen.add((member, secret, relative if subject == case else subject))

        self._waived = set(Waiver.objects.filter(case__in=cases).values_list("member", "case", "requirement"))
        for member, case, _requirement in self._waived:
            self._involved[case].add(member)

        self._waiting: dict[UUID | None, list[Slot]] = defaultdict(list)
        waiting = Slot.objects.filter(case__in=cases, state=Slot.State.WAITING, group__isnull=False)
        for slot in waiting.select_related("case"):
            self._waiting[slot.group].append(slot)

        self._emergent: dict[UUID, set[UUID]] = defaultdict(set)
        for member, case in recent_emergent_work(self.members).values_list("member", "case"):
            self._emergent[member].add(case)

    @cached_property
    def _repeaters(self) -> set[tuple[UUID, UUID]]:
        return {pair for kind in KINDS.values() for pair in kind.repeaters(self._cases)}

    def _family(self, case: UUID) -> Collection[UUID]:
        return self._families.get(case) or [case]

    def _note(self, member: UUID, case: UUID, key: str, state: str, is_blind: bool) -> None:
        kind, is_held = KINDS[key], state == Assignment.State.HELD
        for other in self._family(case):
            self._involved[other].add(member)
            if state != Assignment.State.ENDED:
                self._done_for.add((member, key, other))
            if is_blind:
                self._blind_parts[member, other] += 1
                self._hidden[member, other] |= (
                    kind.hides if other == case else kind.hides_of_relatives(is_held)
                )
                if is_held:
                    self._hidden_by_held[member, other] |= kind.hides
                if is_held or other == case:
                    self._shown[member, other] |= kind.shows

    def _waivable(self, member: Member, slot: Slot) -> list[Bar]:
        kind = KINDS[slot.kind]
        exposed = any(
            (member.id, s, subject) in self._seen
            for s in kind.barred_by
            for subject in (slot.case_id, slot.sight, slot.other_sight)
        )
        seen = Bar.HAS_SEEN if kind.role == Role.CONTRIBUTOR else Bar.EXPOSURE
        lacking = (
            bar
            for case in (slot.case, slot.other_case)
            if case
            for bar in unmet(member, case, kind, self.project, slot)
        )
        # A draft's `sight` is an earlier round of its case, which made no rubric.
        has_read = slot.sight != slot.case_id and (member.id, Secret.RUBRIC, slot.sight) in self._seen
        return [
            *dict.fromkeys(lacking),
            *([seen] if exposed else []),
            *([Bar.READ_DRAFTS] if has_read else []),
        ]

    def _is_waived(self, member: Member, slot: Slot, bar: Bar) -> bool:
        return bar in WAIVED_BY and (member.id, slot.case_id, WAIVED_BY[bar]) in self._waived

    def _unwaived(self, member: Member, slot: Slot) -> Iterator[Bar]:
        return (bar for bar in self._waivable(member, slot) if not self._is_waived(member, slot, bar))

    def waived(self, member: Member, slot: Slot) -> list[str]:
        """The waivers without which this member could not have this slot."""
        lifted = [bar for bar in self._waivable(member, slot) if self._is_waived(member, slot, bar)]
        waivers = list(dict.fromkeys(WAIVED_BY[bar].value for bar in lifted))
        if member.entry == Member.Entry.WAIVED and _asks_for_entry(KINDS[slot.kind], self.project):
            waivers.append(Bar.ENTRY.value)
        return waivers

    def lacks(self, member: Member, slot: Slot) -> Bar | None:
        """The first qualification or exposure that rules the member out. It holds for work in hand too."""
        return next(self._unwaived(member, slot), None)

    def lasting_bar(self, member: Member, slot: Slot) -> Bar | None:
        """The first of `lasting_bars`."""
        return next(self.lasting_bars(member, slot), None)

    def lasting_bars(self, member: Member, slot: Slot) -> Iterator[Bar]:
        """Everything that rules the member out, and will not pass by itself."""
        kind = KINDS[slot.kind]
        yield from self._unwaived(member, slot)
        if bar := not_admitted(member, kind, self.project):
            yield bar
        apart = [(member.id, other, slot.sight) for other in kind.apart_from]
        if (
            (slot.group and (member.id, slot.group) in self._seated)
            or (slot.is_repeat and (member.id, slot.subject) in self._repeaters)
            or any(part in self._done_on or part in self._submitted for part in apart)
            or any((member.id, other, slot.case_id) in self._done_for for other in kind.not_after)
        ):
            yield Bar.SAME_GROUP
        if {(member.id, slot.case_id), (member.id, slot.other_case_id)} & self._declined:
            yield Bar.OWN_CHOICE
        if kind.follows and not any(
            (member.id, key, slot.subject) in self._submitted for key in kind.follows
        ):
            yield Bar.NO_PART
        # The work that it follows keeps its author blind to all else, but cannot bar its own next step.
        hidden = self._hidden_by_held if kind.follows else self._hidden
        for here in ((member.id, case) for case in slot.cases):
            if kind.shows.intersection(hidden.get(here, ())) or kind.hides.intersection(
                self._shown.get(here, ())
            ):
                yield Bar.BLIND
        if member.paused or member.absent:
            yield Bar.AWAY

    def candidates(self, slot: Slot) -> set[UUID]:
        """Everyone with no lasting bar. Only those with a history on the case are looked at one by one."""
        if slot.other_case_id or KINDS[slot.kind].follows:
            return {member.id for member in self.members if self.lasting_bar(member, slot) is None}
        key = (slot.kind, slot.acuity, slot.theme, *(getattr(slot.case, name) for name in PROFILE))
        if key not in self._qualified:
            present = (member for member in self.members if not (member.paused or member.absent))
            present = (m for m in present if not not_admitted(m, KINDS[slot.kind], self.project))
            self._qualified[key] = {
                m.id for m in present if not unmet(m, slot.case, KINDS[slot.kind], self.project, slot)
            }
        involved = {id for case in slot.cases for id in self._involved[case] if id in self._by_id}
        cleared = {id for id in involved if self.lasting_bar(self._by_id[id], slot) is None}
        return (self._qualified[key] - involved) | cleared

    def bar(self, member: Member, slot: Slot) -> Bar | None:
        """Why the member cannot be given this slot now, if there is a reason."""
        if bar := self.lasting_bar(member, slot):
            return bar
        if slot.is_emergent and member.emergent_per_day is not None:
            today = self._emergent[member.id]
            if slot.case_id not in today and len(today) >= member.emergent_per_day:
                return Bar.DAILY_LIMIT
        if any(self.candidates(later) == {member.id} for later in self._waiting.get(slot.group, ())):
            return Bar.KEPT_BACK
        return None

    def is_needed_later(self, holder: Member, slot: Slot) -> bool:
        """Whether nobody can take a later seat of this work, and the holder could but for this one."""
        if self._blind_parts[holder.id, slot.case_id] != 1:  # another would bar them all the same
            return False
        return any(
            not self.candidates(later)
            and set(self.lasting_bars(holder, later)) <= {Bar.SAME_GROUP, Bar.BLIND}
            for later in self._waiting.get(slot.group, ())
        )

    def give(self, member: Member, slot: Slot) -> None:
        """Take account of an assignment that is about to be made."""
        self._note(member.id, slot.case_id, slot.kind, Assignment.State.HELD, is_blind=True)
        self._seated.add((member.id, slot.group))
        self._done_on.add((member.id, slot.kind, slot.sight))
        if slot.is_emergent:
            self._emergent[member.id].add(slot.case_id)
