"""Taking a project out of the site as an archive, and bringing it back."""

import io
from fractions import Fraction

from reviewer.audits.rulings import actions as ruling_actions
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.archive.importer import import_archive
from reviewer.projects.models import ChainHead, Project
from reviewer.work.assignments import clinician_actions
from tests.study import sheet

BOTH = ("Asks about sleep, أرق", 5)


def finish(study):
    """A rubric by consensus, a run, and a closed audit with a ruling."""
    (first, second, third), case = study.trio(), study.add_case()
    study.agree((first, second, third), case, BOTH)
    audit = study.draw(study.add_run(4), double=Fraction(0))
    for n, held in enumerate(study.held(kind="regrade")):
        study.grade(held, {"Asks": "yes"}, failure="" if n else "other")
    study.route()
    ruling_actions.submit_ruling(
        assignment=study.held(third)[0], fields={"failure": "other", "comment": "So"}, by=third
    )
    sampling_actions.close_audit(audit=audit, by=study.operator)
    return first


def start_typing(study, member):
    held = study.work(member, study.add_case("open"))
    clinician_actions.autosave(
        assignment=held, content=sheet(("UNFINISHED", 3)), revision=0, tab="t", by=member
    )
    return held


def packed(study):
    file = io.BytesIO()
    write_archive(file=file, by=study.operator)
    return file.getvalue()


def leave(study):
    """Its archive. The project is then gone, as on a site that never had it."""
    data = packed(study)
    Project.objects.filter(id=study.project.id).update(marked_for_erasure=True)
    Project.with_hidden.filter(id=study.project.id).delete()
    ChainHead.objects.filter(id=study.project.id).delete()
    return data


def arrive(data, **options):
    return import_archive(file=io.BytesIO(data), by=None, **options)
