from reviewer.audits.models.gates import Gate, SignOff
from reviewer.audits.models.grades import Counted, Failure, Grade, Grading, HeldOutUse, Referral, Ruling
from reviewer.audits.models.samples import Audit, Frame, Look, Selection, Stratum, Wave

__all__ = [
    "Audit",
    "Counted",
    "Failure",
    "Frame",
    "Gate",
    "Grade",
    "Grading",
    "HeldOutUse",
    "Look",
    "Referral",
    "Ruling",
    "Selection",
    "SignOff",
    "Stratum",
    "Wave",
]
