"""What the screens of a round share."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics.models import Round
from reviewer.rubrics.shared.in_rounds import Shown
from reviewer.rubrics.shared.visibility import sees_points
from reviewer.work.kinds import Json
from reviewer.work.models import Assignment
from reviewer.work.pages import screen


def round_screen(assignment: Assignment, round: Round, content: Json, **more: Any) -> dict[str, Any]:
    original = assignment.case.translated_from
    return screen(
        assignment,
        round.case_version,
        content,
        round=round,
        axes=taxonomy.terms(round.project, "axis"),
        importances=range(1, 11),
        original=original.current_version().messages if original else None,
        **more,
    )


def standing_list(member: Member, shown: Sequence[Shown]) -> dict[str, Any]:
    """For `rubrics/shared/standing.html`. Where the points are hidden, the order must not tell them."""
    is_hidden = bool(shown) and not sees_points(member)
    return {
        "standing": sorted(shown, key=lambda item: item.rule.text) if is_hidden else shown,
        "are_points_hidden": is_hidden,
        "is_any_opposed": any(item.reasons for item in shown),
    }


def checked_revision(request: HttpRequest) -> int:
    """The autosave that a check page showed."""
    try:
        return int(request.POST.get("revision", ""))
    except ValueError:
        raise Refused(_("Check your work again before you submit it.")) from None
