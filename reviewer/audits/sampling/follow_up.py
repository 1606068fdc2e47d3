"""What follows a draw or a top-up, whether a page, a command or the API asked for it."""

from reviewer.projects.models import Member
from reviewer.work.routing import router
from reviewer.work.routing.shortages import shortages


def route_and_warn(by: Member) -> list[str]:
    """Hand out the new work if that cannot wait, and say which of it no clinician can take.

    It is otherwise left to a worker. But a clinician's own share must be theirs before anything decides what
    to show them, and a command may have no worker behind it.
    """
    if by.is_clinician or by.is_operator:
        router.route(by.project)
    return [shortage.sentence for shortage in shortages(by.project) if shortage.cause.about_answers]
