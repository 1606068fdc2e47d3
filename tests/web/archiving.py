"""Taking a project out of the site as an archive, and bringing it back."""

import io

from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.archive.importer import import_archive
from reviewer.projects.models import ChainHead, Project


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
