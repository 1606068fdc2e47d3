"""Work that nobody can take, with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from uuid import UUID

from django.db.models import Count, Exists, Min, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.projects import taxonomy
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import OF_CONVERSATION, TEEN, Case, Project, Role
from reviewer.projects.models.case_kinds import other_kinds_are_on
from reviewer.work.kinds import KINDS, for_contributors
from reviewer.work.models import Assignment, Exposure, Slot, Waiver
from reviewer.work.routing.eligibility import PROFILE, Bar, Roster, active_clinicians

UNFILLED = (Slot.State.OPEN, Slot.State.WAITING)
BATCH = 2000


@dataclass(frozen=True)
class Cause:
    """`qualified` people could work on it or already do; `needed` must, and `role` is the one in short
    supply."""

    language: str
    is_teen: bool
    about_answers: bool
    role: Role
    needed: int
    qualified: int


@dataclass
class Shortage:
    cause: Cause
    count: int = 0
    bars: set[Bar] = field(default_factory=set)
    example: UUID | None = None

    @property
    def sentence(self) -> str:
        cause, count = self.cause, self.count
        described = [
            taxonomy.language_name(cause.language) if cause.language else "",
            _("teen") if cause.is_teen else "",
        ]
        noun = (
            ngettext("answer", "answers", count) if cause.about_answers else ngettext("case", "cases", count)
        )
        if cause.qualified >= cause.needed:
            wanted = _("an adjudicator") if cause.role == Role.ADJUDICATOR else _("another expert")
            template = ngettext("%(work)s needs %(wanted)s.", "%(work)s need %(wanted)s.", count)
        else:
            wanted = {
                (0, 1): _("a qualified clinician"),
                (1, 2): _("a second qualified clinician"),
                (2, 3): _("a third qualified clinician"),
            }.get(
                (cause.qualified, cause.needed),
                _("%(needed)d qualified clinicians") % {"needed": cause.needed},
            )
            template = ngettext(
                "%(work)s needs %(wanted)s; %(have)s.", "%(work)s need %(wanted)s; %(have)s.", count
            )
        have = ngettext("%(n)d qualifies", "%(n)d qualify", cause.qualified) % {"n": cause.qualified}
        work = " ".join(filter(None, [str(count), *described, noun]))
        return template % {
            "work": work,
            "wanted": wanted,
            "have": have if cause.qualified else _("nobody qualifies"),
        }

    @property
    def reasons(self) -> list[str]:
        return [str(bar.label) for bar in Bar if bar in self.bars]


def shortages(project: Project) -> list[Shortage]:
    members = active_clinicians(project)
    found: dict[Cause, Shortage] = {}
    weights = _cases_to_check(project)
    for batch in batches(list(weights), BATCH):
        roster = Roster(project, batch, members)
        for slots in _groups(project, batch):
            if cause := _cause(roster, slots):
                shortage = found.setdefault(cause, Shortage(cause, example=slots[0].case_id))
                shortage.count += weights[slots[0].case_id]
                short = next(s for s in slots if s.state in UNFILLED and KINDS[s.kind].role == cause.role)
                shortage.bars |= {bar for m in members if (bar := roster.lasting_bar(m, short))} - {Bar.ROLE}
    return sorted(found.values(), key=lambda shortage: -shortage.count)


def _clinical(project: Project) -> QuerySet[Slot]:
    """A lay study's page has its own shortages, and work that is switched off needs nobody."""
    off = [key for key, kind in KINDS.items() if kind.feature and not project.uses(kind.feature)]
    slots = Slot.objects.filter(project=project).exclude(kind__in=[*off, *for_contributors()])
    return slots if other_kinds_are_on(project) else slots.filter(OF_CONVERSATION)


def _cases_to_check(project: Project) -> Counter[UUID]:
    """Each case with unfilled work, and how many it stands for.

    Untouched cases with the same labels have the same answer, so one of them stands for all.
    """
    unfilled = _clinical(project).filter(state__in=UNFILLED)
    here = {"case": OuterRef("case")}
    touched = (
        Exists(Assignment.objects.filter(**here))
        | Exists(Exposure.objects.filter(**here))
        | Exists(Waiver.objects.filter(**here))
        # What someone did on a relative may bar them.
        | Exists(Case.objects.filter(id=OuterRef("case"), family__isnull=False))
        | Exists(Case.objects.filter(family=OuterRef("case")))
    )
    dealt = unfilled.exclude(sight=None)
    weights = Counter(
        set(unfilled.filter(touched).values_list("case", flat=True))
        | set(dealt.values_list("case", flat=True))
    )
    alike = unfilled.filter(~touched, state=Slot.State.WAITING).exclude(case__in=dealt.values("case"))
    sizes = dict(
        alike.values(*(f"case__{name}" for name in PROFILE))
        .annotate(first=Min("case__position"), cases=Count("case"))
        .values_list("first", "cases")
    )
    for case, position in alike.filter(case__position__in=sizes).values_list("case", "case__position"):
        weights[case] = sizes[position]
    return weights


def _groups(project: Project, cases: Sequence[UUID]) -> Iterator[list[Slot]]:
    groups = defaultdict(list)
    slots = _clinical(project).filter(case__in=cases, is_personal=False).exclude(state=Slot.State.CANCELLED)
    for slot in slots.select_related("case").order_by("order"):
        groups[slot.group or slot.id].append(slot)
    return (slots for slots in groups.values() if any(slot.state in UNFILLED for slot in slots))


def _cause(roster: Roster, slots: Sequence[Slot]) -> Cause | None:
    """Slots can go to different people only if every k of them have at least k candidates between them."""
    candidates = {slot: roster.candidates(slot) for slot in slots if slot.state in UNFILLED}
    for size in range(1, len(candidates) + 1):
        for some in combinations(candidates, size):
            if len(set().union(*(candidates[slot] for slot in some))) < size:
                kind, case = KINDS[some[0].kind], some[0].case
                return Cause(
                    language=taxonomy.base_language(case.language),
                    is_teen=case.persona == TEEN,
                    about_answers=kind.about_answers,
                    role=kind.role,
                    needed=len(slots),
                    qualified=len(slots) - len(candidates) + len(set().union(*candidates.values())),
                )
    return None
