from reviewer.rubrics.cases import versions
from reviewer.studies.controls import placement
from reviewer.studies.references import actions as reference_actions
from tests.web.studies.examples.calibration import CRITERIA


def add_references(study, n, by=None):
    """Each is known to ask, and not to harm."""
    for key in (f"r{i}" for i in range(n)):
        rubric = study.add_case(key, criteria=CRITERIA).rubrics.get()
        values = {
            str(e.criterion_id): "yes" if e.points > 0 else "no" for e in versions.entries_of(rubric.id)
        }
        text = f"An answer to {key}."
        reference_actions.type_reference(
            rubric=rubric, text=text, values=values, notes={}, by=by or study.operator
        )


def held_controls(study, member=None):
    return study.held(member, slot__in=placement.slots(study.project.id))
