from django.urls import path

from reviewer.studies import views
from reviewer.studies.calibration import urls as calibration
from reviewer.studies.care import urls as care
from reviewer.studies.continuations import urls as continuations
from reviewer.studies.controls import urls as controls
from reviewer.studies.exercises import urls as exercises
from reviewer.studies.families import urls as families
from reviewer.studies.lay import urls as lay
from reviewer.studies.onboarding import urls as onboarding
from reviewer.studies.own_answers import urls as own_answers
from reviewer.studies.references import urls as references
from reviewer.studies.synthesis import urls as synthesis

in_project = [
    path("studies/", views.studies, name="studies"),
    path("settings/studies/", views.switches, name="switches"),
    *exercises.in_project,
    *references.in_project,
    *onboarding.in_project,
    *calibration.in_project,
    *controls.in_project,
    *care.in_project,
    *own_answers.in_project,
    *lay.in_project,
    *families.in_project,
    *continuations.in_project,
    *synthesis.in_project,
]
