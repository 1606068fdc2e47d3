from django.urls import path

from reviewer.studies.continuations import views

in_project = [
    path("studies/continued/", views.continuations, name="continuations"),
    path("studies/continued/scripts/new/", views.script, name="new_script"),
    path("studies/continued/scripts/<uuid:id>/", views.script, name="edit_script"),
    path("studies/continued/new/", views.new_run, name="new_continued_run"),
    path("studies/continued/<uuid:id>/", views.run, name="continued_run"),
    path("studies/continued/<uuid:id>/calls/", views.operate, name="operate_continued_run"),
]
