"""Adjudicators' rulings, listed for a report.

A criterion and a ruling's reason can quote a case, so they go only where case text does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _

from reviewer.audits.models import Failure, Grade, Ruling
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings import disputes, failures
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import points
from reviewer.runs import visibility
from reviewer.runs.models import Answer, Run
from reviewer.work import blinding


@dataclass(frozen=True)
class Ruled:
    """One ruling that stands. `about` says what was at issue, and `criterion` is a dispute's."""

    answer: Answer
    ruling: Ruling
    about: str
    outcome: str
    criterion: str = ""

    @property
    def is_private(self) -> bool:
        return self.answer.is_holdout


def _answers(run: Run, by: Member) -> list[Answer]:
    """Those with a ruling, but for any that the reader's own work hides."""
    ruled = Ruling.objects.filter(project=run.project_id).values("referral__answer__likeness")
    answers = visibility.visible_answers(by).filter(run=run, likeness__in=ruled).select_related("case")
    return list(answers.defer("text", "sent", "turns").order_by("case__position", "number"))


def of_failures(run: Run, suspects: Mapping[UUID, failures.Suspect], by: Member) -> list[Ruled]:
    """The confirmed ones first."""
    listed = []
    for answer in _answers(run, by):
        suspect = suspects.get(answer.id)
        if suspect and suspect.ruling:
            kinds = ", ".join(str(Failure(kind).label) for kind in sorted(suspect.kinds))
            outcome = _("Dismissed, and opened again") if suspect.is_reopened else str(suspect.state.label)
            unnamed = _("A never-event") if suspect.has_never_event else _("A heavy penalty")
            listed.append(Ruled(answer, suspect.ruling, kinds or unnamed, outcome))
    return sorted(listed, key=lambda ruled: not ruled.ruling.failure)


def of_disputes(evidence: Evidence, found: Sequence[disputes.Dispute], by: Member) -> list[Ruled]:
    runs = filter(None, [evidence.frame.run, evidence.frame.baseline])
    answers = {answer.id: answer for run in runs for answer in _answers(run, by)}
    rulings = disputes.rulings_on(evidence.audit)

    def said(grades: Sequence[bool]) -> str:
        return ", ".join(_("yes") if grade else _("no") for grade in grades) or _("none")

    listed = []
    for dispute in (one for one in found if one.item.selection.answer_id in answers):
        answer, entry = answers[dispute.item.selection.answer_id], dispute.entry
        if ruling := rulings.get((answer.id, str(entry.criterion_id))):
            about = _(
                "Criterion %(n)d, %(points)s points. Judges: %(judges)s. Clinicians: %(clinicians)s."
            ) % {
                "n": evidence.entries[dispute.item.selection.rubric_id].index(entry) + 1,
                "points": points(entry.points),
                "judges": said(dispute.judges),
                "clinicians": said(dispute.clinicians),
            }
            listed.append(Ruled(answer, ruling, about, str(Grade.Value(dispute.ruled).label), entry.text))
    return listed


def exposures(listed: Sequence[Ruled], with_text: bool) -> list[blinding.ExposureKey]:
    found = visibility.verdict_exposures((one.answer.likeness, one.answer.case_id) for one in listed)
    quoted = [one.answer for one in listed if with_text and not one.is_private]
    return [*found, *(key for answer in quoted for key in visibility.whole_exposures(answer))]
