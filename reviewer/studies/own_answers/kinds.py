from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Feature, Role
from reviewer.projects.web.pages import url
from reviewer.rubrics.kinds import ADJUDICATE, DRAFT, REVIEW, THIRD_REVIEW
from reviewer.work.content import FormKind
from reviewer.work.models import Assignment, Secret


class Answering(FormKind):
    """Whoever helped to write a rubric knows it, even if they were never shown the final one."""

    key = "own_answer"
    label = _("Write an answer")
    role = Role.EXPERT
    feature = Feature.OWN_ANSWERS
    precedence = 6
    hides = barred_by = frozenset({Secret.RUBRIC, Secret.ANSWERS})
    not_after = frozenset({DRAFT.key, REVIEW.key, ADJUDICATE.key, THIRD_REVIEW.key, key})

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "own_answer_done", assignment.id)


ANSWER = Answering()
