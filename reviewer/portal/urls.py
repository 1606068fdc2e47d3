from django.urls import path

from reviewer.portal.archive import views as archive
from reviewer.portal.erasure import views as erasure
from reviewer.portal.exports import downloads
from reviewer.portal.exports import views as exports
from reviewer.portal.ops import probes
from reviewer.portal.ops import views as operating
from reviewer.portal.views import budget, home, imports, log, progress, start

site = [
    path("", start.start, name="start"),
    path("health", probes.ready, name="health"),
    path("health/live", probes.live, name="health_live"),
    path("health/work", probes.work, name="health_work"),
    path("site/operations/", operating.operations, name="operations"),
    path("projects/", start.projects, name="projects"),
    path("projects/new/", start.new_project, name="new_project"),
    path("accounts/<uuid:id>/erase/", erasure.erase_account, name="erase_account"),
    path("archives/", archive.archives, name="archives"),
    path("archives/<uuid:id>/connect/", archive.connect_people, name="connect_people"),
]

in_project = [
    path("", home.home, name="home"),
    path("upload/", imports.upload, name="upload"),
    path("upload/<uuid:id>/", imports.uploaded, name="uploaded"),
    path("upload/<slug:kind>.<slug:format>", imports.table_template, name="table_template"),
    path("progress/", progress.progress, name="progress"),
    path("runs/budget/", budget.budget, name="budget"),
    path("settings/keeping/", erasure.keeping, name="keeping"),
    path("settings/erase/", erasure.erase_project, name="erase_project"),
    path("cases/<uuid:id>/erase/", erasure.erase_case, name="erase_case"),
    path("people/<uuid:id>/erase/", erasure.erase_member, name="erase_member"),
    path("log/", log.events, name="events"),
    path("export/", exports.export, name="export"),
    path("export/archive.zip", downloads.archive, name="archive"),
    path("export/<slug:what>/", exports.download, name="export_file"),
    # Exports that are downloaded from the page of their subject.
    path("cases/<slug:format>.jsonl", downloads.cases, name="export_cases"),
    path("editions/provenance.jsonl", downloads.provenance, name="provenance"),
    path("editions/<int:number>/provenance.jsonl", downloads.provenance, name="edition_provenance"),
    path("editions/<int:number>/<slug:format>.jsonl", downloads.cases, name="export_edition"),
    path("audits/<uuid:id>/sample.csv", downloads.sample, name="sample_csv"),
    path("audits/<uuid:id>/report.html", downloads.audit_report, name="audit_report"),
    path("audits/<uuid:id>/bundle.zip", downloads.bundle, name="bundle"),
    path("audits/<uuid:id>/paper.zip", downloads.paper, name="paper"),
    path("audits/<uuid:id>/worksheet.xlsx", downloads.worksheet, name="outside_worksheet"),
    path("gates/<uuid:id>/<uuid:run>/", downloads.decision_or_report, name="decision"),
]
