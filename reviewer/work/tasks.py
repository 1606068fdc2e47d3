from uuid import UUID

from reviewer.celery import app
from reviewer.projects.db import bulk
from reviewer.projects.db.journal import clear_journal
from reviewer.projects.models import Project
from reviewer.work import jobs
from reviewer.work import sweep as work_sweep
from reviewer.work.models import Slot
from reviewer.work.people import daily_email
from reviewer.work.routing import router


@app.task(name="route")
def route(project: str) -> None:
    for found in Project.objects.filter(id=project):
        router.route(found)


@app.task(name="reconsider")
def reconsider(project: str) -> None:
    for found in Project.objects.filter(id=project):
        work_sweep.reconsider(found)


@app.task(name="sweep_project")
def sweep_project(project: str) -> None:
    for found in Project.objects.filter(id=project):
        work_sweep.sweep(found)
        daily_email.schedule(found)


@app.task(name="run_job")
def run_job(job: str) -> None:
    jobs.run_if_free(UUID(job))


@app.task(name="sweep")
def sweep() -> None:
    """One task a project, so that a fault in one holds up no other."""
    jobs.sweep()
    bulk.refresh_statistics()
    clear_journal()
    for project in Project.objects.values_list("id", flat=True):
        if Slot.objects.filter(project=project, state__in=[Slot.State.OPEN, Slot.State.HELD]).exists():
            sweep_project.delay(str(project))
