"""What the core's pages show of a case's family."""

from collections.abc import Sequence
from typing import Any

from django import template

from benchmark.formats.records import Json
from benchmark.rubrics import diff
from reviewer.projects.models import Case, Feature, Stage
from reviewer.studies.families import pairing
from reviewer.studies.families.models import Variant
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment
from reviewer.work.routing.eligibility import Bar, unmet

register = template.Library()


@register.inclusion_tag("studies/families/difference_note.html")
def difference_note(assignment: Assignment, conversation: Sequence[Json]) -> dict[str, Any]:
    """For those who make a variant's rubric. Of the original, it has nothing but the conversation."""
    member, case = assignment.member, assignment.case
    if not member.project.uses(Feature.FAMILIES) or not (original := case.family) or original.erased_at:
        return {}
    changed = [m for m in diff.marked(original.current_version().messages, conversation) if m.differs]
    # They agreed to read this case, and were warned of it. The original may be heavier.
    is_avoided = Bar.OWN_CHOICE in unmet(member, original, KINDS[assignment.kind], member.project)
    if spares := is_avoided or (original.may_be_emergent and not case.may_be_emergent):
        kept = (diff.Marked(m.role, [p for p in m.pieces if p.state != "removed"]) for m in changed)
        changed = [message for message in kept if message.differs]
    # A broken pair differs in more than the fact that names it.
    variant = Variant.objects.filter(case=case).exclude(case__in=pairing.broken(case.project_id)).first()
    return {"is_variant": True, "marked": changed, "spares": spares, "change": variant and variant.label}


@register.inclusion_tag("studies/families/rewording_warning.html")
def rewording_warning(case: Case) -> dict[str, Any]:
    """For whoever is about to change a conversation: the cases that it is paired with."""
    paired = Case.objects.filter(id=case.family_id) if case.family_id else case.variants.all()
    return {"case": case, "paired": paired.exclude(stage=Stage.WITHDRAWN).order_by("position")}
