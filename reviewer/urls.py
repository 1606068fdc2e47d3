from django.urls import include, path

from reviewer.api import urls as api
from reviewer.audits import urls as audits
from reviewer.demo import urls as demo
from reviewer.inbox import urls as inbox
from reviewer.portal import urls as portal
from reviewer.projects import urls as projects
from reviewer.rubrics import urls as rubrics
from reviewer.runs import urls as runs
from reviewer.studies import urls as studies
from reviewer.work import urls as work

in_project = [
    pattern
    for app in (portal, projects, work, rubrics, runs, audits, studies, inbox, api)
    for pattern in app.in_project
]
# Routes are tried one by one, and nearly every request is for a piece of work.
in_project.sort(key=lambda route: not str(route.pattern).startswith("work/"))

urlpatterns = [
    path("p/<slug:slug>/", include(in_project)),
    *portal.site,
    *projects.site,
    *runs.site,
    *api.site,
    *demo.site,
]
handler400 = "reviewer.projects.db.outages.bad_request"
handler500 = "reviewer.projects.db.outages.server_error"
