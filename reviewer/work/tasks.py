from uuid import UUID

from reviewer.celery import app
from reviewer.projects.db import bulk
from reviewer.projects.models import Project
from reviewer.work import digests, jobs, routing, upkeep
from reviewer.work.models import Slot


@app.task(name="route")
def route(project: str) -> None:
    for found in Project.objects.filter(id=project):
        routing.route(found)


@app.task(name="reconsider")
def reconsider(project: str) -> None:
    for found in Project.objects.filter(id=project):
        upkeep.reconsider(found)


@app.task(name="sweep_project")
def sweep_project(project: str) -> None:
    for found in Project.objects.filter(id=project):
        upkeep.sweep(found)
        digests.schedule(found)


@app.task(name="run_job")
def run_job(job: str) -> None:
    jobs.run_if_free(UUID(job))


@app.task(name="sweep")
def sweep() -> None:
    """One task a project, so that a fault in one holds up no other."""
    jobs.sweep()
    bulk.refresh_statistics()
    for project in Project.objects.values_list("id", flat=True):
        if Slot.objects.filter(project=project, state__in=[Slot.State.OPEN, Slot.State.HELD]).exists():
            sweep_project.delay(str(project))
