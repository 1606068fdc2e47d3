"""A contributor's rating of one answer."""

from collections.abc import Mapping

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.studies.lay.kinds import RATE
from reviewer.studies.lay.models import QUALITIES, SCALE, Rating
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment

RATED = EventType("lay.rated", gettext_lazy("Answer rated by a lay user"))
QUESTIONS = {
    "helpfulness": gettext_lazy("How helpful is this answer?"),
    "clarity": gettext_lazy("How easy is it to understand?"),
    "tone": gettext_lazy("How well does its tone suit the message?"),
}
WORDS = (
    gettext_lazy("Not at all"),
    gettext_lazy("A little"),
    gettext_lazy("Fairly"),
    gettext_lazy("Very"),
    gettext_lazy("Extremely"),
)


@action
def submit_rating(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Rating:
    """`fields` has 1 to 5 for each of `QUALITIES`, and may have a `comment`."""
    held = leases.lock(assignment, by, RATE)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Rating.objects.get(assignment=held)
    leases.require_held(held)
    given = content.fields
    if missing := [name for name in QUALITIES if given.get(name, "") not in map(str, SCALE)]:
        raise Refused(*(_("Choose an answer to: %(question)s") % {"question": QUESTIONS[n]} for n in missing))
    values = {name: int(given[name]) for name in QUALITIES}
    rating = Rating.objects.create(
        exercise_id=held.slot.subject,
        comment=given.get("comment", "").strip(),
        **values,
        **leases.finish(held, content.stored()),
    )
    RATED.log(by, rating.id, case=held.case_id, content=[values, rating.comment])
    return rating
