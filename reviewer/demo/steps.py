"""The steps of the walk, and what the visitor is told at each."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from reviewer.audits.kinds import REGRADE
from reviewer.rubrics.kinds import ADJUDICATE, CONFIRM, DRAFT
from reviewer.work.kinds import Kind


@dataclass(frozen=True)
class Step:
    """A step is a `kind` of work, or else a page to read. Its guide is shown on the routes in `pages`.

    `who` usually takes it, and `why` has a place for their name. It is not done until the step that it
    comes `after` is.
    """

    key: str
    title: StrOrPromise
    who: str
    why: StrOrPromise
    pages: tuple[str, ...]
    kind: Kind | None = None
    after: "Step | None" = None
    hint: StrOrPromise = ""

    @property
    def number(self) -> int:
        return STEPS.index(self) + 1


WRITE = Step(
    "write",
    _("Write a rubric"),
    "first",
    _("You are %(name)s, a clinician who lists what a good answer does, without seeing a colleague's list."),
    ("draft", "check_draft"),
    DRAFT,
    hint=_("One or two lines will do, such as “Asks about caffeine”. Give each an importance and an aspect."),
)
MERGE = Step(
    "merge",
    _("Merge two drafts"),
    "adjudicator",
    _("You are the %(name)s, a third clinician, who merges the two lists so that no one view decides."),
    ("adjudicate", "check_adjudication"),
    ADJUDICATE,
    after=WRITE,
    hint=_("Pair any lines that mean the same, and choose Agree or Oppose for each."),
)
CONFIRM_CRITERIA = Step(
    "confirm",
    _("Confirm criteria"),
    "first",
    _("You are %(name)s, and have a say on what you did not write, since one objection drops a criterion."),
    ("confirm",),
    CONFIRM,
    after=MERGE,
)
RUBRIC = Step(
    "rubric",
    _("Read the agreed rubric"),
    "manager",
    _("You are the %(name)s, who sees the result: a criterion is kept if two agree and nobody opposes."),
    ("case",),
    after=CONFIRM_CRITERIA,
)
GRADE = Step(
    "grade",
    _("Grade two answers"),
    "first",
    _(
        "You are %(name)s, and check the judge, a model that scored the chatbot's answers, by grading two"
        " without seeing its verdicts."
    ),
    ("regrade",),
    REGRADE,
)
AUDIT = Step(
    "audit",
    _("See the audit move"),
    "auditor",
    _("You are the %(name)s, who learns from clinicians' grades how far to trust the judge's score."),
    ("audit",),
    after=GRADE,
)
RELEASE = Step(
    "release",
    _("See what the release broke"),
    "auditor",
    _("You are the %(name)s, who must say whether v2 of the chatbot may replace v1, and what got worse."),
    ("release", "compare", "side_by_side"),
    after=GRADE,
)
STEPS = (WRITE, MERGE, CONFIRM_CRITERIA, RUBRIC, GRADE, AUDIT, RELEASE)
