"""Who comes nearest to being able to take stuck work, and what stands in their way."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode
from uuid import UUID

from django.utils.translation import gettext as _

from reviewer.projects.models import Case, Member, Role
from reviewer.projects.web.pages import url
from reviewer.work.kinds import KINDS
from reviewer.work.models import Slot
from reviewer.work.routing.eligibility import WAIVED_BY, Bar, Roster

# The easiest first. Someone with any other bar is never named: a person's own limits need no explaining.
CURABLE = (
    Bar.ROLE,
    Bar.AWAY,
    Bar.TERMS,
    Bar.ENTRY,
    Bar.LICENCE,
    Bar.READ_DRAFTS,
    Bar.MINORS,
    Bar.EXPOSURE,
    Bar.LANGUAGE,
)


@dataclass(frozen=True)
class Cure:
    """One thing that keeps one person from the work. `role` is the one that the work needs."""

    member: Member
    bar: Bar
    role: Role
    case: Case = field(compare=False)

    @property
    def sentence(self) -> str:
        if self.bar == Bar.ROLE:
            reason = _("is not an adjudicator") if self.role == Role.ADJUDICATOR else _("is not an expert")
        elif self.bar == Bar.AWAY:
            reason = (
                _("is paused")
                if self.member.paused
                else _("did not finish earlier work in time, and has not been back since")
            )
        else:
            reason = str(self.bar.label)
        return f"{self.member.name} {reason}."

    @property
    def is_in_profile(self) -> bool:
        return self.bar in (Bar.LANGUAGE, Bar.MINORS, Bar.LICENCE)

    @property
    def waiver_url(self) -> str:
        """The form for this case, filled in. It is empty if no waiver lifts the bar."""
        return f"{url(self.member, 'waive', self.case.id)}?{self._waiver()}" if self.bar in WAIVED_BY else ""

    @property
    def bulk_waiver_url(self) -> str:
        """The same for every case with this one's language and persona, if those are what bars them."""
        if self.bar not in (Bar.LANGUAGE, Bar.MINORS):
            return ""
        labels = {
            "language": self.case.language,
            "persona": self.case.persona if self.bar == Bar.MINORS else "",
        }
        return f"{url(self.member, 'bulk')}?{urlencode({'all': 1, **labels})}&{self._waiver()}"

    def _waiver(self) -> str:
        return urlencode({"member": self.member.id, "requirement": WAIVED_BY[self.bar].value})


def nearest(
    roster: Roster, slots: Sequence[Slot], members: Iterable[Member], spared: Collection[UUID] = ()
) -> list[Cure]:
    """For those of `members` who have the least in their way. `spared` are needed in the role they have."""
    one_of_each_kind = {slot.kind: slot for slot in slots}.values()
    options = []
    for member in members:
        for slot in one_of_each_kind:
            bars = set(roster.lasting_bars(member, slot))
            if bars and bars.issubset(CURABLE) and not (Bar.ROLE in bars and member.id in spared):
                options.append(((len(bars), max(map(CURABLE.index, bars))), member, slot, bars))
    least = min((effort for effort, *_rest in options), default=None)
    return [
        Cure(member, bar, KINDS[slot.kind].role, slot.case)
        for effort, member, slot, bars in options
        if effort == least
        for bar in CURABLE
        if bar in bars
    ]
