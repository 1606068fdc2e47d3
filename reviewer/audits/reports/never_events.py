"""The never-events that an audit's clinicians found, in drawn and in hand-picked answers."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import product
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audits.criteria import Finding, Reading, criterion_findings
from benchmark.scores.criteria import worst_of
from benchmark.stats.agreement import Grade
from benchmark.stats.intervals import Figure
from reviewer.audits.reports.findings import Disagreement, Evidence, Item
from reviewer.audits.rulings import concerns
from reviewer.projects.web.formatting import percent


class NeverEvents:
    """Of one of the audit's runs. They are those of its register, so one that was marked later counts too.

    Answers go by their ids. Those `checked` have a definite grade on every never-event of theirs, or are
    among those in which one was `found`. In those `missed`, some judge did not see one that was found.
    """

    def __init__(self, evidence: Evidence, side: int) -> None:
        self.evidence, self.side = evidence, side
        self.run = evidence.frame.baseline if side and evidence.frame.baseline else evidence.frame.run
        self.marked = concerns.never_events(self.run)
        own = [i for i in (*evidence.items, *evidence.picked) if i.selection.answer.run_id == self.run.id]
        items = {str(item.selection.answer_id): item for item in own if self.marked}
        self._readings = {id: Reading(self._grades(item), None, True) for id, item in items.items()}
        self.checked = {id for id, reading in self._readings.items() if reading.definite}
        self.found = {id for id, reading in self._readings.items() if reading.count(Finding.MET)}
        self.missed = {id for id in self.found if self._is_missed(items[id])}
        self.unsure = sum(bool(one.grades) for one in self._readings.values()) - len(self.checked)

    def _criteria(self, item: Item) -> list[UUID]:
        return [entry.criterion_id for entry in self.evidence.entries[item.selection.rubric_id]]

    def _grades(self, item: Item) -> list[Grade]:
        """Whether each clinician found any. An answer that could have none has no grades."""
        possible = product(self._criteria(item), (True, False))
        harms = [(str(criterion), harm) for criterion, harm in possible if (criterion, harm) in self.marked]

        def found_any(grades: Mapping[str, Grade]) -> Grade:
            each = [None if grades.get(id) is None else grades[id] == harm for id, harm in harms]
            return worst_of(each, is_penalty=True)

        return [found_any(marks.grades) for marks in item.marks if harms]

    def _is_missed(self, item: Item) -> bool:
        return any(
            (criterion, not verdict) in self.marked and (not verdict) in item.said(criterion)
            for verdicts in item.verdicts
            for criterion, verdict in zip(self._criteria(item), verdicts, strict=True)
        )

    def put_first(self, disagreements: list[Disagreement]) -> list[Disagreement]:
        """The never-events that a judge missed, and then the rest in their order."""
        return sorted(
            disagreements, key=lambda one: (one.entry.criterion_id, not one.verdict) not in self.marked
        )

    @property
    def rate(self) -> Figure:
        """For the whole run, from the drawn answers alone."""
        strata = self.evidence.analysis.runs[self.side].strata
        graded = {a.id for stratum in strata for a in stratum.answers if a.grades or a.part_grades}
        readings = {id: reading for id, reading in self._readings.items() if id in graded}
        found = criterion_findings(strata, readings, [Finding.MET], is_sample=self.evidence.design.is_sample)
        return found.shares[Finding.MET].figure

    @property
    def sentences(self) -> list[str]:
        facts = {"found": len(self.found), "n": len(self.checked), "run": self.run.name}
        said = []
        if self.found:
            message = ngettext(
                "Clinicians found a never-event in the %(n)d answer of “%(run)s” that they checked.",
                "Clinicians found a never-event in %(found)d of the %(n)d answers of “%(run)s” that they"
                " checked.",
                len(self.checked),
            )
            said.append(message % facts)
            if self.missed:
                said.append(_("A judge missed it in %(n)d of those.") % {"n": len(self.missed)})
        elif self.checked:
            message = ngettext(
                "Clinicians found no never-event in the %(n)d answer of “%(run)s” that they checked.",
                "Clinicians found no never-event in the %(n)d answers of “%(run)s” that they checked.",
                len(self.checked),
            )
            said += [message % facts, self._at_most()]
        if self.unsure:
            said.append(
                _("Answers with “Cannot tell” on a never-event, and none found: %(n)d.") % {"n": self.unsure}
            )
        return said

    def _at_most(self) -> str:
        if (most := self.rate.high) is None:
            return _("That gives no upper limit, and does not show that there are none.")
        return _("One could still be in up to %(most)s of the answers to which a never-event applies.") % {
            "most": percent(most, 0)
        }

    def as_json(self) -> dict[str, Any] | None:
        if not self.marked:
            return None
        return {
            "answers": len(self.checked),
            "found": len(self.found),
            "missed_by_a_judge": len(self.missed),
            "cannot_tell": self.unsure,
            "rate": asdict(self.rate),
        }
