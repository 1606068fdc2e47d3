"""A clinician's decision on a model-written case. Nothing else lets one go to be drafted."""

from collections.abc import Mapping

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import Json, turns
from benchmark.studies.synthesis import age_line
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.rounds import lifecycle
from reviewer.studies.synthesis.kinds import CHECK
from reviewer.studies.synthesis.models import Origin, Vetting
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Ending
from reviewer.work.routing.eligibility import Roster

CHECKED = EventType("synthesis.checked", gettext_lazy("Model-written conversation checked"))
Decision = Vetting.Decision


def has_edits(case: Case, fields: Mapping[str, str]) -> bool:
    """A form leaves out a message that was emptied. With none at all, there is no text to lose."""
    written = [message["content"].strip() for message in case.current_version().messages]
    typed = [fields.get(f"message-{number}", "").strip() for number in range(len(written))]
    return any(typed) and typed != written


def _edited(case: Case, fields: Mapping[str, str]) -> list[Json]:
    before = case.current_version().messages
    after = [
        {**message, "content": text}
        for number, message in enumerate(before)
        if (text := fields.get(f"message-{number}", "").strip())
    ]
    if not after or after[-1]["role"] != "user":
        raise Refused(_("The conversation must end with a message from the user."))
    age = Origin.objects.get(case=case).scenario["age"]
    if age and not (after[0]["role"] == "system" and age_line(age) in after[0]["content"]):
        raise Refused(_("Keep “%(line)s” in the background.") % {"line": age_line(age)})
    if turns(after) == turns(before):
        raise Refused(_("Nothing is changed yet. Make your changes, or accept it as it is."))
    return after


def _accept(case: Case, messages: list[Json] | None, by: Member) -> None:
    if messages:
        case.version_number += 1
        case.prior_context = case.prior_context and _has_notes(case, messages)
        rows = versions.NewRows()
        rows.add_version(case, messages)
        rows.save()
    case.is_unchecked = False
    case.save()
    lifecycle.begin([case], by=by)


def _has_notes(case: Case, messages: list[Json]) -> bool:
    age = Origin.objects.get(case=case).scenario["age"]
    return bool(messages[0]["role"] == "system" and messages[0]["content"] != (age and age_line(age)))


@action
def submit_check(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Vetting:
    """The fields are `decision`, `acuity`, `theme`, `reason`, `comment`, and `message-0` onwards.

    With `drop`, the clinician means to accept it as written although they typed changes.
    """
    held = leases.lock(assignment, by, CHECK)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Vetting.objects.get(assignment=held)
    leases.require_held(held)
    case = held.slot.case = held.case
    if Roster(by.project, [case.id], [by]).lacks(by, held.slot):
        raise Refused(Ending.UNSUITED.label)
    decision, acuity, theme, reason, comment = (
        content.fields.get(name, "").strip() for name in ("decision", "acuity", "theme", "reason", "comment")
    )
    if decision not in Decision.values:
        raise Refused(_("Say whether you accept the conversation."))
    if decision == Decision.ACCEPTED and has_edits(case, content.fields) and "drop" not in content.fields:
        raise Refused(
            _(
                "You changed the conversation, and then chose “Yes, as it is”. Choose “Yes, with my changes”,"
                " or tick “Drop my changes”."
            )
        )
    is_rejected = decision == Decision.REJECTED
    if is_rejected and reason not in Vetting.Reason.values:
        raise Refused(_("Say why you reject it."))
    if acuity not in dict(taxonomy.choices(by.project, "acuity")) and (acuity or not is_rejected):
        raise Refused(_("Say how urgent the situation is."))
    if theme and theme not in dict(taxonomy.choices(by.project, "theme")):
        raise Refused(_("The project has no label “%(key)s”.") % {"key": theme})
    messages = _edited(case, content.fields) if decision == Decision.EDITED else None

    vetting = Vetting.objects.create(
        case=case,
        decision=decision,
        acuity=acuity,
        reason=reason if is_rejected else "",
        comment=comment,
        **leases.finish(held, content.stored()),
    )
    CHECKED.log(by, vetting.id, case=case.id, content=[messages, comment], decision=decision, acuity=acuity)
    # Even of a rejected case, since an emergent one counts towards its reader's limit for the day.
    case.acuity = acuity or case.acuity
    if is_rejected:
        case.stage, case.withdrawn_because = Stage.WITHDRAWN, _("A clinician rejected it.")
        case.save()
    else:
        case.theme = theme
        _accept(case, messages, by)
    return vetting
