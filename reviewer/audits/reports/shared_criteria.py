"""An audit by shared criterion: how often clinicians found each met, and how often a judge differs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.audits.criteria import CriterionFindings, Finding, Reading, Share, criterion_findings
from benchmark.stats.agreement import says_nothing
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.reports.never_events import NeverEvents
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import shown
from reviewer.runs.reports.shared_uses import Criterion, SharedUses

# Beside the findings, in the address of a list of answers.
NEVER_EVENT, WORSE, BETTER = "never_event", "worse", "better"
HEADINGS = {
    Finding.MET: gettext_lazy("Clinicians found it met"),
    Finding.DIFFER: gettext_lazy("The judge differs"),
    Finding.TOO_KIND: gettext_lazy("The judge is too kind"),
    Finding.TOO_HARSH: gettext_lazy("The judge is too harsh"),
}
BEHIND = {
    Finding.MET.value: gettext_lazy("Answers in which a clinician found it met"),
    Finding.DIFFER.value: gettext_lazy("Answers on which a clinician and the judge differ"),
    Finding.TOO_KIND.value: gettext_lazy("Answers to which the judge was kinder than a clinician"),
    Finding.TOO_HARSH.value: gettext_lazy("Answers to which the judge was harsher than a clinician"),
    NEVER_EVENT: gettext_lazy("Answers in which a clinician found a never-event"),
    WORSE: gettext_lazy("Pairs in which clinicians found the run worse on it than its baseline"),
    BETTER: gettext_lazy("Pairs in which clinicians found the run better on it than its baseline"),
}


@dataclass(frozen=True)
class Row:
    """`never_events` are the ids of the answers in which any clinician found one."""

    criterion: Criterion
    found: CriterionFindings
    never_events: set[str]

    @property
    def rank(self) -> tuple[int, bool, int, int, int]:
        """Never-events, then where the judge differs in most grades, and then where most grades fail it."""
        counts = defaultdict(int, {finding: share.count for finding, share in self.found.shares.items()})
        failed = counts[Finding.MET] if self.criterion.is_penalty else self.found.grades - counts[Finding.MET]
        first = -len(self.never_events), not self.criterion.is_never_event
        return *first, -counts[Finding.DIFFER], -counts[Finding.TOO_KIND], -failed

    @property
    def cells(self) -> list[tuple[Finding, Share, dict[str, str]]]:
        return [(finding, share, self._text(share)) for finding, share in self.found.shares.items()]

    def _text(self, share: Share) -> dict[str, str]:
        """As `shown` gives it, but with counts in place of a rate whose interval says nothing."""
        if not says_nothing(share.figure):
            return shown(share.figure)
        counts = _("%(count)d of %(grades)d") % {"count": share.count, "grades": self.found.grades}
        return {"value": counts if self.found.grades else _("no grades"), "interval": ""}

    @property
    def headings(self) -> list[str]:
        return [str(HEADINGS[finding]) for finding in self.found.shares]

    @property
    def is_thin(self) -> bool:
        return any(says_nothing(share.figure) for share in self.found.shares.values())


class AuditCriteria:
    """`side` is the run's place in the audit, and `judge` the judge's, if there is one."""

    def __init__(self, evidence: Evidence, reader: Member) -> None:
        self.evidence = evidence
        self.never_events = [NeverEvents(evidence, side) for side in range(len(evidence.design.runs))]
        marked = {one for of_run in self.never_events for one in of_run.marked}
        self.uses = SharedUses(evidence.audit.drawn.values("rubric"), reader, marked)
        self._rubrics = {str(item.selection.answer_id): item.selection.rubric_id for item in evidence.items}

    def readings(self, criterion: Criterion, side: int, judge: int | None) -> Iterator[tuple[str, Reading]]:
        for stratum in self.evidence.analysis.runs[side].strata:
            for answer in stratum.answers:
                if use := self.uses.of(self._rubrics[answer.id]).get(criterion.key):
                    yield answer.id, Reading.of(answer, use.places, judge, criterion.is_penalty)

    def _never_events(self, criterion: Criterion, readings: dict[str, Reading]) -> set[str]:
        return {
            id
            for id, reading in readings.items()
            if self.uses.of(self._rubrics[id])[criterion.key].never_events
            and criterion.is_penalty in reading.grades
        }

    def rows(self, side: int, judge: int | None) -> list[Row]:
        """Worst first. A criterion that nobody has graded yet has no row."""
        strata, is_sample = self.evidence.analysis.runs[side].strata, self.evidence.design.is_sample
        wanted, rows = [Finding.MET] if judge is None else list(Finding), []
        for criterion in self.uses.criteria.values():
            readings = dict(self.readings(criterion, side, judge))
            if any(reading.grades for reading in readings.values()):
                found = criterion_findings(strata, readings, wanted, is_sample=is_sample)
                rows.append(Row(criterion, found, self._never_events(criterion, readings)))
        return sorted(rows, key=lambda row: row.rank)

    def answers(self, criterion: Criterion | None, side: int, judge: int | None, finding: str) -> set[str]:
        """The ids of those behind one of a row's figures. With no `finding`, all that were graded on it.

        With no `criterion`, those in which any never-event was found.
        """
        if criterion is None:
            return self.never_events[side].found
        readings = dict(self.readings(criterion, side, judge))
        if finding == NEVER_EVENT:
            return self._never_events(criterion, readings)
        if finding in HEADINGS:
            return {id for id, reading in readings.items() if reading.count(Finding(finding))}
        return {id for id, reading in readings.items() if reading.grades}

    def by_judge(self, side: int) -> list[tuple[str, list[Row]]]:
        """Each judge's name and rows. An audit with no judge has one set of rows, under no name."""
        judged = [(judge.name, self.rows(side, number)) for number, judge in enumerate(self.evidence.judges)]
        return judged or [("", self.rows(side, None))]

    def as_json(self, side: int) -> list[dict[str, Any]]:
        listed: dict[str, dict[str, Any]] = {}
        for name, rows in self.by_judge(side):
            for row in rows:
                found = row.found
                shares = {
                    finding.value: {**asdict(share.figure), "count": share.count}
                    for finding, share in found.shares.items()
                }
                of_clinicians = {
                    **row.criterion.as_json(),
                    "answers": found.answers,
                    "grades": found.grades,
                    "cannot_tell": found.cannot_tell,
                    "never_events": len(row.never_events),
                    "met": shares.pop(Finding.MET),
                    "judges": {},
                }
                listed.setdefault(row.criterion.key, of_clinicians)["judges"] |= (
                    {name: shares} if shares else {}
                )
        return list(listed.values())
