"""What an audit stores. Start at `samples`, then `grades` with their rulings, and `gates`."""

from reviewer.audits.models.gates import DecisionRecord, Gate, Retirement, SignOff
from reviewer.audits.models.grades import Counted, Failure, Grade, Grading, HeldOutUse, Referral, Ruling
from reviewer.audits.models.lessons import DraftNote, Lesson, NoteDrafting
from reviewer.audits.models.releases import Release
from reviewer.audits.models.samples import Audit, Frame, Look, Selection, Stratum, Wave

__all__ = [
    "Audit",
    "Counted",
    "DecisionRecord",
    "DraftNote",
    "Failure",
    "Frame",
    "Gate",
    "Grade",
    "Grading",
    "HeldOutUse",
    "Lesson",
    "Look",
    "NoteDrafting",
    "Referral",
    "Release",
    "Retirement",
    "Ruling",
    "Selection",
    "SignOff",
    "Stratum",
    "Wave",
]
