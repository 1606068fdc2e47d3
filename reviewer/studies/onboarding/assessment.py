"""Marking the entry assessment, and admitting whoever has passed."""

from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.events import EventType
from reviewer.projects.models import Member
from reviewer.studies.onboarding.models import Attempt
from reviewer.studies.onboarding.progress import Course, Step, standing_of

# It does not say how it went: the log has readers who are not told that.
ATTEMPTED = EventType("assessment.finished", gettext_lazy("Attempt at the entry assessment finished"))


def conclude(member: Member) -> None:
    """Mark an attempt that is complete, and admit someone who has passed everything.

    Inside an action that has locked one of the programme's cases, as `take_next` locks them all.
    """
    course = Course(member.project, [member])
    (standing,) = course.standings
    if standing.step == Step.RESULT and not standing.passed:
        keys = {one.id: one.values for one in course.items}
        hits = [
            marking.values.get(criterion) == value
            for marking in standing.marks
            if (key := course.key_of(marking))
            for criterion, value in keys[key].items()
        ]
        attempt = Attempt.objects.create(
            project=member.project,
            member=member,
            programme=course.programme,
            number=len(standing.attempts) + 1,
            matched=sum(hits),
            marked=len(hits),
            passed=100 * sum(hits) >= course.programme.pass_mark * len(hits),
        )
        ATTEMPTED.log(member, attempt.id, content=[attempt.matched, attempt.marked, attempt.passed])
        standing = standing_of(member)
    if standing.step == Step.RESULT and standing.passed:
        member.entry = Member.Entry.PASSED
        member.save(update_fields=["entry"])
        enqueue("reconsider", member.project_id)
