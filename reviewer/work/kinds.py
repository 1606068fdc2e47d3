"""What a kind of work declares about itself. The router needs to know nothing else."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, ClassVar
from uuid import UUID

from django.urls import reverse
from django_stubs_ext import StrOrPromise

from reviewer.projects.models import Feature, Member, Project, Role
from reviewer.work.models import Assignment, Secret, Slot

Json = dict[str, Any]
KINDS: dict[str, "Kind"] = {}


class Kind:
    key: ClassVar[str]  # also the name of its page's route
    label: ClassVar[StrOrPromise]
    role: ClassVar[Role]
    feature: ClassVar[Feature | None] = None  # while it is off, nobody is given this work
    precedence: ClassVar[int]  # lower comes first in a person's queue: it keeps colleagues waiting

    shows: ClassVar[frozenset[Secret]] = frozenset()
    hides: ClassVar[frozenset[Secret]] = frozenset()
    barred_by: ClassVar[frozenset[Secret]] = frozenset()
    # What it shows of its slot's own `sight`, and not of the whole case.
    glimpses: ClassVar[frozenset[Secret]] = frozenset()
    # The kinds that one person may not also do on the same `sight`, or have done with it as their subject.
    apart_from: ClassVar[frozenset[str]] = frozenset()
    # The kinds whose holders may not do this on the same case, or on another of its family.
    not_after: ClassVar[frozenset[str]] = frozenset()
    # If any, it goes only to one of those who submitted these kinds on the same subject, by lot.
    follows: ClassVar[frozenset[str]] = frozenset()
    # For a manager, when nobody can take it, if "a qualified clinician" would not say who is missing.
    who_is_needed: ClassVar[StrOrPromise] = ""
    about_answers: ClassVar[bool] = False
    # Whether its holder stays blind after submitting, until `leases.settle`.
    blind_until_settled: ClassVar[bool] = False
    # Dealt out at once in equal shares, and not a few at a time.
    equal_shares: ClassVar[bool] = False
    # Whether a clinician must have passed the entry assessment, where the project requires it.
    needs_entry: ClassVar[bool] = True
    # Whether the case's acuity is only what was asked for, and may not be what was written.
    doubts_labels: ClassVar[bool] = False

    def __init__(self) -> None:
        KINDS[self.key] = self

    def is_for(self, member: Member) -> bool:
        """Only a kind that is asked of one person may widen this: the router goes by `role`."""
        return member.has(self.role)

    def hides_of_relatives(self, is_held: bool) -> frozenset[Secret]:
        """What it hides of the other cases of a family, which nearly give this one's away.

        Once it is submitted, that is only the answers. Otherwise a drafter could not merge a sibling's drafts
        until their own round had ended, and two rounds could wait for each other for ever.
        """
        return self.hides if is_held else self.hides & {Secret.ANSWERS}

    def groups_by_case(self, project: Project) -> bool:
        """Whether a person's work on one case is brought together, within a sitting."""
        return False

    def less_suited(self, slots: Sequence[Slot]) -> set[tuple[UUID, UUID]]:
        """Pairs of member and case that are allowed, but a second choice."""
        return set()

    def repeaters(self, cases: Collection[UUID]) -> set[tuple[UUID, UUID]]:
        """Pairs of member and subject, on these cases, where their work on the same words rules them out."""
        return set()

    def may_show(self, assignment: Assignment) -> bool:
        """If not, held work is taken back, and its record is closed."""
        return True

    def clean(self, content: object) -> Json:
        """Check the shape of unfinished work, which may be incomplete. Raises `Refused`."""
        raise NotImplementedError

    def feedback(self, assignment: Assignment) -> Json:
        """What the page is told after each autosave."""
        return {}

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        """The holder's own words, to give back to them when the assignment has ended."""
        raise NotImplementedError

    def record_url(self, assignment: Assignment) -> str:
        """Where its author can see submitted work."""
        raise NotImplementedError

    def lapsed(self, assignment: Assignment) -> None:
        """A personal assignment ended with nothing submitted."""

    def abandoned(self, assignment: Assignment) -> None:
        """Its holder left after submitting, and before the work was settled."""

    def url(self, assignment: Assignment) -> str:
        return reverse(self.key, args=[assignment.member.project.slug, assignment.id])


def hiding(secrets: Iterable[Secret]) -> list[str]:
    wanted = set(secrets)
    return [key for key, kind in KINDS.items() if kind.hides & wanted]


def for_contributors() -> list[str]:
    return [key for key, kind in KINDS.items() if kind.role == Role.CONTRIBUTOR]


def hiding_after_submitting(secrets: Iterable[Secret]) -> list[str]:
    """Of a case's relatives."""
    wanted = set(secrets)
    return [key for key, kind in KINDS.items() if kind.hides_of_relatives(is_held=False) & wanted]
