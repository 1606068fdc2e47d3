"""What every workbook for working offline shares."""

import re
from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from benchmark.formats.records import Json
from benchmark.formats.tabular.workbooks import Sheet, Strong, readable_parts
from benchmark.reasoning import answer_of
from reviewer.projects.models import EMERGENT, Case, Member
from reviewer.projects.models.case_kinds import kind_of_messages
from reviewer.projects.permissions import lock_cases
from reviewer.projects.protocol import current_guidelines
from reviewer.work.assignments import clinician_actions, leases
from reviewer.work.kinds import Kind
from reviewer.work.models import Assignment


def take_away(member: Member, *kinds: Kind, personal: bool) -> list[Assignment]:
    """Inside an action. The work counts as opened, so it is not passed on to even out shares."""
    queue = clinician_actions.queue(member).filter(kind__in=[kind.key for kind in kinds])
    queue = queue if personal else queue.filter(slot__is_personal=False)
    locked = lock_cases(queue.values_list("case", flat=True))
    held = []
    for assignment in queue.all():
        assignment.member = member
        if assignment.case_id in locked and clinician_actions.keep_if_suited(assignment):
            leases.mark_opened(assignment)
            leases.renew(assignment)
            assignment.save(update_fields=["expires_at", "reminded_at"])
            held.append(assignment)
    return held


def notice(case: Case, added_acuity: str = "") -> str:
    is_due = case.may_be_emergent or added_acuity == EMERGENT
    return _("This conversation may describe an emergency.") if is_due else ""


def spoken(messages: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """Each turn's speaker and text, in parts that fit on a screen."""
    kind = kind_of_messages(messages)
    speakers = {"user": _("User"), "assistant": _("Assistant"), kind.key: str(kind.workbook_speaker)}
    if kind.workbook_preface:
        heading, text = kind.workbook_preface
        yield str(heading), str(text)
    for message in messages:
        for part in readable_parts(message["content"]):
            yield speakers.get(message["role"]) or _("Background"), part


def exchanged(turns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """As `spoken`, for what followed a case's conversation."""
    for n, text in enumerate(turns):
        speaker = _("User") if n % 2 else _("Turn %(n)d, to grade") % {"n": n // 2 + 1}
        yield from ((speaker, part) for part in readable_parts(answer_of(text)))


def guide(member: Member, *lines: str) -> Sheet:
    about = _("Read this first")
    warning = _("These conversations can be distressing. Some describe emergencies, and are marked.")
    guidelines = re.sub(
        r"^#+ +|\*+(?! )|(?<=\w)\*+", "", current_guidelines(member.project).text, flags=re.MULTILINE
    )
    cut_off = _("If any text is cut off, select the whole sheet, and fit the row height to its contents.")
    text = [warning, *lines, cut_off, Strong(_("The project's guidelines")), *readable_parts(guidelines)]
    return Sheet(about, [about], ([line] for line in text), {about: 110})
