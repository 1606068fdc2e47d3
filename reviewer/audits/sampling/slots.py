"""Turning an audit's selections into work for clinicians."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID, uuid5

from reviewer.audits.grades import sources
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted, Grading, Selection
from reviewer.audits.sampling.kept_grades import KeptGrades
from reviewer.projects.models import Member
from reviewer.projects.permissions import lock_cases
from reviewer.runs.models import Run
from reviewer.work.assignments import leases
from reviewer.work.models import Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster


def offer(audit: Audit, wanted: Mapping[Selection, range]) -> int:
    """Ask for these further gradings of each answer, less any that it has. Returns how many those are."""
    for run in Run.objects.filter(id__in=audit.frame.run_ids):
        run.require_answers()
    offering = _Offering(audit, wanted)
    together = defaultdict(list)
    for selection in wanted:
        together[(selection.stratum_id, selection.position) if selection.stratum_id else selection.id].append(
            selection
        )
    for selections in together.values():
        offering.add(selections, wanted[selections[0]])
    leases.offer(offering.slots)
    if offering.leased and offering.roster:
        router.lease(audit.project, offering.roster, offering.leased)
    sources.after_offering(audit)
    return len(Counted.objects.bulk_create(offering.counted))


class _Offering:
    """The earlier gradings that count, the slots for the rest, and those that must go to a certain person."""

    def __init__(self, audit: Audit, wanted: Mapping[Selection, range]) -> None:
        self.audit, self.cases = audit, lock_cases(selection.case_id for selection in wanted)
        self.likeness = dict(audit.selections.values_list("answer", "answer__likeness"))
        self.kept = KeptGrades(audit.frame.run_ids, audit.frame.design.judges)
        self.already: dict[UUID, set[UUID]] = defaultdict(set)  # by selection, the authors who count in it
        self.repeats: set[UUID] = set()  # the selections in which a grading of another answer counts
        counted = Counted.objects.filter(selection__audit=audit)
        for selection, answer, graded, author in counted.values_list(
            "selection", "selection__answer", "grading__answer", "grading__author"
        ):
            self.already[selection].add(author)
            if graded != answer:
                self.repeats.add(selection)
                self.kept.note_lent(graded, to=answer)
        self.kept.share_out([selection.answer_id for selection in wanted])
        self.roster = Roster(audit.project, self.cases) if audit.frame.baseline_id and self.kept else None
        self.counted: list[Counted] = []
        self.slots: list[Slot] = []
        self.leased: list[tuple[Member, Slot]] = []

    def _usable(self, selection: Selection) -> dict[UUID, Grading]:
        kept = self.kept.of(selection).items()
        usable = {author: found for author, found in kept if author not in self.already[selection.id]}
        if any(found.answer_id != selection.answer_id for found in usable.values()):
            self.repeats.add(selection.id)
        return usable

    def _count(self, selection: Selection, found: Grading) -> None:
        self.counted.append(Counted(project_id=self.audit.project_id, selection=selection, grading=found))

    def _slot(self, selection: Selection, turn: int) -> Slot:
        pair = selection.stratum_id if self.audit.frame.baseline_id else None
        slot = leases.new_slot(
            REGRADE,
            self.cases[selection.case_id],
            selection.id,
            group=selection.answer_id,
            sight=self.likeness[selection.answer_id],
            is_repeat=selection.id in self.repeats or self.kept.has_taught(selection.answer_id),
            spread=str(selection.stratum_id or self.audit.id),
            together=pair and uuid5(pair, f"{selection.position} {turn}"),
            order=secrets.randbits(62),
            **self.audit.frame.run.slot_fields,
        )
        slot.case = self.cases[selection.case_id]
        return slot

    def add(self, selections: Sequence[Selection], turns: range) -> None:
        """For one answer, or for the two of a pair."""
        # An earlier wave may have kept more gradings than it wanted, and those fill the next turns.
        had = set.intersection(*(self.already[one.id] for one in selections))
        turns = turns[max(0, len(had) - turns.start) :]
        if len(selections) == 2 and len({self.likeness[one.answer_id] for one in selections}) == 1:
            own, baseline = sorted(selections, key=lambda one: one.side)
            self._add_unchanged(own, baseline, turns)
            return
        usable = {selection: self._usable(selection) for selection in selections}
        # All of them count, even if fewer are wanted: the first to finish may be the kindest.
        complete = set.intersection(*map(set, usable.values()))
        for selection, by_author in usable.items():
            for author in complete:
                self._count(selection, by_author[author])
        open_turns = list(turns[len(complete) :])
        halves = {
            one: [g for author, g in usable[one].items() if author not in complete] for one in selections
        }
        # Half of a pair counts if its author can grade the other half, so that their leniency cancels.
        for own, other in zip(selections, reversed(selections), strict=True):
            for found in list(halves[own]):
                if open_turns and self._ask(found.author_id, other, open_turns[0]):
                    self._count(own, found)
                    halves[own].remove(found)
                    open_turns.pop(0)
        for selection in selections:
            self._fill([self._slot(selection, turn) for turn in open_turns], selection, halves[selection])

    def _fill(self, slots: list[Slot], selection: Selection, spare: list[Grading]) -> None:
        """A `spare` grading takes the place of each slot that nobody is left to take."""
        while self.roster and spare and slots and len(slots) > len(self.roster.candidates(slots[0])):
            slots.pop()
            self._count(selection, spare.pop())
        self.slots += slots

    def _add_unchanged(self, own: Selection, baseline: Selection, turns: range) -> None:
        """The two have the same words, so one is graded and its grades count for both."""
        usable = self._usable(own)
        for found in usable.values():
            self._count(own, found)
            self._count(baseline, found)
        self.slots += [self._slot(own, turn) for turn in turns[len(usable) :]]

    def _ask(self, author: UUID, selection: Selection, turn: int) -> bool:
        """Whether this clinician can be given the answer, in which case they are."""
        assert self.roster
        member, slot = (
            next((m for m in self.roster.members if m.id == author), None),
            self._slot(selection, turn),
        )
        if member is None or slot.case.erased_at or self.roster.lasting_bar(member, slot):
            return False
        self.slots.append(slot)
        if self.roster.bar(member, slot) is None:  # past their limit for today, it waits in the pool
            self.roster.give(member, slot)
            self.leased.append((member, slot))
        return True
