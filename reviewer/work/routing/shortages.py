"""Work that nobody can take, with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from uuid import UUID

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.formats.fields import at_most
from reviewer.projects import taxonomy
from reviewer.projects.db.bulk import batches
from reviewer.projects.models import OF_A_STUDYS_CASE, TEEN, Case, Member, Project, Role
from reviewer.projects.models.case_kinds import other_kinds_are_on
from reviewer.work import blinding
from reviewer.work.kinds import KINDS, for_contributors
from reviewer.work.models import Assignment, Exposure, Slot, Waiver
from reviewer.work.routing.cures import Cure, nearest
from reviewer.work.routing.eligibility import PROFILE, Bar, Roster, active_clinicians

UNFILLED = (Slot.State.OPEN, Slot.State.WAITING)
BATCH = 2000
LISTED_CURES = 5


@dataclass(frozen=True)
class Cause:
    """`qualified` people could work on it or already do; `needed` must, and `role` is the one in short
    supply. With `lacks_role`, enough people qualify, counting those who lack only that role."""

    language: str
    is_teen: bool
    about_answers: bool
    role: Role
    needed: int
    qualified: int
    lacks_role: bool = False
    who_is_needed: str = ""

    @property
    def lacks_a_third(self) -> bool:
        """Whether it is a round of three that has too few people."""
        return not self.about_answers and self.qualified < self.needed == 3


@dataclass(frozen=True)
class Prospect:
    """How the project's work is about to change, for telling its shortages before anything is stored."""

    # The unsaved slots of a new case, and how many alike it stands for.
    offered: Sequence[tuple[Sequence[Slot], int]] = ()
    relabelled: Mapping[UUID, Case] = field(default_factory=dict)
    joining: Mapping[UUID, UUID] = field(default_factory=dict)  # the original of each new variant
    withdrawn: Q = field(default_factory=Q)  # stored slots


AS_IT_STANDS = Prospect()


@dataclass
class Shortage:
    cause: Cause
    count: int = 0
    bars: set[Bar] = field(default_factory=set)
    example: UUID | None = None
    cures: Counter[Cure] = field(default_factory=Counter)  # with how much of the work each is about
    is_by_profile: bool = False  # some cures ignore who already has a part, which the viewer may not know

    @property
    def listed_cures(self) -> list[Cure]:
        return sorted(self.cures, key=lambda cure: (-self.cures[cure], cure.member.name))[:LISTED_CURES]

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
        if cause.who_is_needed:
            wanted = cause.who_is_needed
            template = ngettext("%(work)s needs %(wanted)s.", "%(work)s need %(wanted)s.", count)
        elif cause.qualified >= cause.needed:
            wanted = _("an adjudicator") if cause.role == Role.ADJUDICATOR else _("another expert")
            if cause.role == Role.EXPERT and cause.needed == 1:
                wanted = _("an expert")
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
        if cause.lacks_role:
            template += " " + ngettext(
                "%(n)d clinician qualifies, but does not have that role.",
                "%(n)d clinicians qualify, but nobody who is free for it has that role.",
                cause.qualified,
            ) % {"n": cause.qualified}
        return template % {
            "work": work,
            "wanted": wanted,
            "have": have if cause.qualified else _("nobody qualifies"),
        }

    @property
    def reasons(self) -> list[str]:
        return [str(bar.label) for bar in Bar if bar in self.bars]


def shortages(
    project: Project,
    *,
    viewer: Member | None = None,
    case: Case | None = None,
    prospect: Prospect = AS_IT_STANDS,
) -> list[Shortage]:
    """Of the project, or of one `case`. Cures name people, so they need a `viewer`, who is a manager."""
    members = active_clinicians(project)
    for member in members:
        member.project = project
    found: dict[Cause, Shortage] = {}
    weights = Counter([case.id]) if case else _cases_to_check(project, prospect)
    offered = {slots[0].case_id: slots for slots, _count in prospect.offered}
    weights.update({slots[0].case_id: count for slots, count in prospect.offered})
    hidden = set(blinding.hidden_cases(viewer)) if viewer else set()
    # Where the viewer has a blind part, who is free would tell them who is not. So it goes by profiles alone.
    profiles = Roster(project, [], members) if hidden else None
    for batch in batches(list(weights), BATCH):
        roster = Roster(project, batch, members, prospect.joining)
        coming = [slot for id in batch for slot in offered.get(id, ())]
        for slots in _groups([*_stored_slots(project, batch, prospect), *coming]):
            candidates = {slot: roster.candidates(slot) for slot in slots if slot.state in UNFILLED}
            if not (short := _short(candidates)):
                continue
            cause, case_id = _cause(roster, slots, short, candidates), slots[0].case_id
            shortage = found.setdefault(cause, Shortage(cause, example=case_id))
            shortage.count += weights[case_id]
            shortage.bars |= {bar for m in members if (bar := roster.lasting_bar(m, short[0]))} - {Bar.ROLE}
            if viewer is None:
                continue
            if profiles and case_id in hidden:
                cures = _cures(profiles, cause, slots, short, but=viewer)
                shortage.is_by_profile = True
            else:
                cures = _cures(roster, cause, slots, short)
            shortage.cures.update(dict.fromkeys(cures, weights[case_id]))
    return sorted(found.values(), key=lambda shortage: (-shortage.count, shortage.sentence))


def notices(project: Project, prospect: Prospect = AS_IT_STANDS) -> list[str]:
    """For whoever adds cases, in a browser, by a command or through the API."""
    found = shortages(project, prospect=prospect)
    told = at_most([shortage.sentence for shortage in found])
    if not project.is_two_person and any(shortage.cause.lacks_a_third for shortage in found):
        told.append(
            _(
                "A rubric takes three clinicians. If you have only two, then before anyone drafts either"
                " invite a third, or choose “Two clinicians, no third-party adjudication” in the settings."
            )
        )
    return told


def _cures(
    roster: Roster, cause: Cause, slots: Sequence[Slot], short: Sequence[Slot], but: Member | None = None
) -> list[Cure]:
    counted = set().union(*map(roster.candidates, short))
    others = [member for member in roster.members if member.id not in counted and member != but]
    # With too few people in all, moving one from another seat of the same work mends nothing.
    spared = set().union(*map(roster.candidates, slots)) if cause.qualified < cause.needed else set()
    return nearest(roster, short, others, spared)


def _clinical(project: Project) -> QuerySet[Slot]:
    """A lay study's page has its own shortages, and work that is switched off needs nobody."""
    off = [key for key, kind in KINDS.items() if kind.feature and not project.uses(kind.feature)]
    slots = Slot.objects.filter(project=project).exclude(kind__in=[*off, *for_contributors()])
    return slots if other_kinds_are_on(project) else slots.exclude(OF_A_STUDYS_CASE)


def _cases_to_check(project: Project, prospect: Prospect) -> Counter[UUID]:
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
        | Q(case__in=[original for id, original in prospect.joining.items() if id in prospect.relabelled])
    )
    dealt = unfilled.exclude(sight=None)
    weights = Counter(
        set(unfilled.filter(touched).values_list("case", flat=True))
        | set(dealt.values_list("case", flat=True))
    )
    alike = unfilled.filter(~touched, state=Slot.State.WAITING).exclude(case__in=dealt.values("case"))
    sizes = dict(
        alike.values("kind", *(f"case__{name}" for name in PROFILE))
        .annotate(first=Min("case__position"), cases=Count("case"))
        .values_list("first", "cases")
    )
    for case, position in alike.filter(case__position__in=sizes).values_list("case", "case__position"):
        weights[case] = sizes[position]
    return weights


def _stored_slots(project: Project, cases: Sequence[UUID], prospect: Prospect) -> list[Slot]:
    slots = _clinical(project).filter(case__in=cases, is_personal=False).exclude(state=Slot.State.CANCELLED)
    found = list(slots.exclude(prospect.withdrawn).select_related("case").order_by("order"))
    for slot in found:
        if slot.case_id in prospect.relabelled:
            slot.case = prospect.relabelled[slot.case_id]
    return found


def _groups(slots: Sequence[Slot]) -> Iterator[list[Slot]]:
    groups = defaultdict(list)
    for slot in slots:
        # Who may take such work is not known until the work that it follows is in.
        if not (slot.state == Slot.State.WAITING and KINDS[slot.kind].follows):
            groups[slot.group or slot.id].append(slot)
    return (group for group in groups.values() if any(slot.state in UNFILLED for slot in group))


def _short(candidates: Mapping[Slot, set[UUID]]) -> Sequence[Slot]:
    """Slots can go to different people only if every k of them have at least k candidates between them."""
    for size in range(1, len(candidates) + 1):
        for some in combinations(candidates, size):
            if len(set().union(*(candidates[slot] for slot in some))) < size:
                return some
    return ()


def _cause(
    roster: Roster, slots: Sequence[Slot], short: Sequence[Slot], candidates: Mapping[Slot, set[UUID]]
) -> Cause:
    kind, case = KINDS[short[0].kind], short[0].case
    but_for_role = {
        member.id
        for member in roster.members
        if not kind.is_for(member) and set(roster.lasting_bars(member, short[0])) == {Bar.ROLE}
    }
    qualified = len(slots) - len(candidates) + len(but_for_role.union(*candidates.values()))
    return Cause(
        language=taxonomy.base_language(case.language),
        is_teen=case.persona == TEEN,
        about_answers=kind.about_answers,
        role=kind.role,
        needed=len(slots),
        qualified=qualified,
        lacks_role=bool(but_for_role) and qualified >= len(slots),
        who_is_needed=str(kind.who_is_needed),
    )
