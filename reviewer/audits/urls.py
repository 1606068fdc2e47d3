from django.urls import path

from reviewer.audits.views import auditing, details, flags, regrading

in_project = [
    path("work/<uuid:id>/grade/", regrading.regrade, name="regrade"),
    path("work/<uuid:id>/graded/", regrading.graded, name="graded"),
    path("work/<uuid:id>/correct/", regrading.correct, name="correct"),
    path("runs/<uuid:id>/audit/", auditing.draw, name="draw"),
    path("cases/flagged/", flags.flagged_criteria, name="flagged_criteria"),
    path("audits/", auditing.audits, name="audits"),
    path("audits/<uuid:id>/", auditing.audit, name="audit"),
    path("audits/<uuid:id>/parts/", details.details, name="audit_details"),
    path("audits/<uuid:id>/top-up/", auditing.top_up, name="top_up"),
    path("audits/<uuid:id>/sample/", auditing.sample, name="sample"),
    path("audits/<uuid:id>/sample.csv", auditing.sample_csv, name="sample_csv"),
    path("audits/<uuid:id>/close/", auditing.close, name="close_audit"),
    path("audits/answers/<uuid:id>/", auditing.selection, name="selection"),
]
