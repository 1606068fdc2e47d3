from django.urls import path

from reviewer.studies import views
from reviewer.studies.exercises import urls as exercises

in_project = [
    path("studies/", views.studies, name="studies"),
    path("settings/studies/", views.switches, name="switches"),
    *exercises.in_project,
]
