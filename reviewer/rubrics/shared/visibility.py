"""How much of the library a member may see."""

from reviewer.projects.models import Member
from reviewer.rubrics.models import SharedCriterion
from reviewer.rubrics.shared.library import Library
from reviewer.work import blinding
from reviewer.work.kinds import KINDS
from reviewer.work.models import Secret


def sees_points(member: Member) -> bool:
    """A shared criterion's points, and its sign, may be those of the answer that they hold to grade."""
    return not blinding.blinding(member, Secret.POINTS).exists()


def must_see_no_criteria(member: Member) -> bool:
    """Their work, such as writing an answer, is spoilt by any sight of its case's criteria."""
    spoilt = [key for key, kind in KINDS.items() if Secret.RUBRIC in kind.barred_by & kind.hides]
    return blinding.blinding(member, Secret.RUBRIC).filter(kind__in=spoilt).exists()


def sees_library(member: Member) -> bool:
    return sees_points(member) and not must_see_no_criteria(member)


def visible_criteria(member: Member, library: Library) -> list[SharedCriterion]:
    """Not one that was taken from a rubric that their own work hides, unless it now stands for all to see."""
    hidden = set(blinding.hidden_cases(member, Secret.RUBRIC))
    return [shared for shared in library.criteria if shared.standing or shared.source_id not in hidden]
