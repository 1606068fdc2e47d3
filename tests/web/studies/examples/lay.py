from reviewer.runs.models import Run
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.lay import actions as lay_actions
from reviewer.studies.lay import alignments, ratings
from reviewer.work.models import Slot
from reviewer.work.routing import router
from tests import files
from tests.study import sheet


def take(study, member, kind, key):
    """Their assignment of this kind on the case. If they hold none, they are given one."""
    held = study.held(member, kind=kind, case__key=key)
    slots = Slot.objects.filter(project=study.project, kind=kind, case__key=key, state="open")
    return held[0] if held else router.assign(slot=slots[0], to=member, by=study.operator)


def write(study, member, key, *criteria):
    content = sheet(*((text, points, {"axis": ""}) for text, points in criteria))
    held = take(study, member, "lay_write", key)
    return exercise_actions.submit_sketch(assignment=held, content=content, by=member)


def rate(held, value, **more):
    fields = dict.fromkeys(("helpfulness", "clarity", "tone"), str(value)) | more
    return ratings.submit_rating(assignment=held, fields=fields, by=held.member)


def align(study, member, key, fields):
    return alignments.submit_alignment(
        assignment=take(study, member, "lay_align", key), fields=fields, by=member
    )


def fill(study, *people):
    lay, keys = study.join("Lay", "contributor"), ["lay done", "lay held", "lay new"]
    for key in keys:
        study.add_case(key, criteria=[("Asks", 5)])
    rows = (files.answer_row(key, [("Asks", 5, True)]) for key in keys)
    study.load(files.results(*rows), run="rated", judge="judge")
    runs = [Run.objects.get(project=study.project, name="rated")]
    lay_actions.start(name="Lay", rubrics_each=1, ratings_each=1, runs=runs, keys=keys, by=study.operator)
    for key in keys[:2]:
        write(study, lay, key, ("Is kind", 4))
    rate(take(study, lay, "lay_rate", keys[0]), 3)
    align(study, people[0], keys[0], {"relation-1": "same", "with-1-1": "on"})
    take(study, people[0], "lay_align", keys[1])
    take(study, lay, "lay_rate", keys[1])
    take(study, lay, "lay_write", keys[2])
