"""The action that makes a variant."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import Field
from benchmark.formats.records import CaseRecord, FormatError, Json, Labels
from benchmark.rubrics import diff
from reviewer.projects import families
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Feature, Member, Role, Stage
from reviewer.projects.permissions import lock_case, lock_project, require
from reviewer.rubrics.cases import importer, versions
from reviewer.studies.families.models import MEMORY, Change, Variant
from reviewer.studies.features import require_feature

MADE = EventType("variant.made", gettext_lazy("Variant of a case made"))
MAX_FACT = 100


def require_original(case: Case, change: Change | None = None) -> None:
    case.require_text()
    case.require_checked()
    if case.is_script:
        raise Refused(_("This is a script. Only a conversation can have variants."))
    if case.family_id:
        raise Refused(_("This case is a variant itself. Make the next one from its original."))
    if case.stage == Stage.WITHDRAWN:
        raise Refused(_("This case is withdrawn. Restore it before you make a variant."))
    if change in MEMORY and not case.prior_context:
        raise Refused(
            _(
                "A memory variant needs a case with prior context, such as notes from earlier chats."
                " If this has some, edit its labels."
            )
        )


def checked(original: Case, messages: Sequence[Json]) -> list[Json]:
    """A conversation that no case of the family has already."""
    try:
        whole = Field({"messages": list(messages)}, _("The conversation"))
        whole.check_storable()
        messages = Field(list(messages), _("The conversation")).conversation()
    except FormatError as error:
        raise Refused(*error.problems) from None
    family = families.family_of(original.id).exclude(stage=Stage.WITHDRAWN)
    wordings = versions.current_versions(original.project).filter(case__in=family)
    for id, key, theirs in wordings.values_list("case", "case__key", "messages"):
        if not diff.differ(theirs, messages):
            raise Refused(
                _("The conversation is the same as the original. Change one fact in it.")
                if id == original.id
                else _("The variant %(id)s already has this conversation.") % {"id": key}
            )
    return messages


@action
def make_variant(
    *,
    original: Case,
    change: Change,
    messages: Sequence[Json],
    by: Member,
    fact: str = "",
    labels: Labels | None = None,
) -> tuple[Case, list[str]]:
    """It goes to be drafted like any case. Returns it, with the notices of its loading.

    `labels` are for a fact that changes the acuity, say. Tags, and being a holdout, follow the original.
    """
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=original)
    require_feature(by, Feature.FAMILIES)
    original = lock_case(original.id)
    require_original(original, change)
    fact = " ".join(fact.split()) if change == Change.OWN else ""
    if change == Change.OWN and not 0 < len(fact) <= MAX_FACT:
        raise Refused(_("Name the fact that changes, in at most %(n)d characters.") % {"n": MAX_FACT})
    stem = f"{original.key[:170]}-{'variant' if change == Change.OWN else change}"
    taken = set(Case.objects.filter(project=by.project, key__startswith=stem).values_list("key", flat=True))
    record = CaseRecord(
        next(key for n in count(1) if (key := stem if n == 1 else f"{stem}-{n}") not in taken),
        checked(original, messages),
        labels=replace(
            labels or original.labels,
            prior_context=False if change == Change.ABSENT else original.prior_context,
            tags=tuple(original.tags),
        ),
        canary=original.current_version().canary,
        place=_("The variant"),
        variant_of=original.key,
    )
    loaded = importer.import_cases(records=[record], by=by)
    case = Case.objects.get(id=loaded.added[0].id)
    variant = Variant.objects.create(project=by.project, case=case, change=change, fact=fact, made_by=by)
    MADE.log(by, variant.id, case=case.id, content=fact, original=original.id, change=change)
    return case, loaded.notices
