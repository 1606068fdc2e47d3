"""What the screens of a round share."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.rubrics.models import Round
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


def checked_revision(request: HttpRequest) -> int:
    """The autosave that a check page showed."""
    try:
        return int(request.POST.get("revision", ""))
    except ValueError:
        raise Refused(_("Check your work again before you submit it.")) from None
