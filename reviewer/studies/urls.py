from django.urls import path

from reviewer.studies import views
from reviewer.studies.care import urls as care
from reviewer.studies.exercises import urls as exercises
from reviewer.studies.own_answers import urls as own_answers

in_project = [
    path("studies/", views.studies, name="studies"),
    path("settings/studies/", views.switches, name="switches"),
    *exercises.in_project,
    *care.in_project,
    *own_answers.in_project,
]
