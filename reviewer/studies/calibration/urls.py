from django.urls import path

from reviewer.studies.calibration import views
from reviewer.studies.exercises import views as exercises

in_project = [
    path("studies/calibration/", views.calibration, name="calibration"),
    path("studies/calibration/<uuid:id>/", views.meeting_page, name="meeting"),
    path("studies/calibration/<uuid:id>/close/", views.close, name="close_calibration"),
    path("work/<uuid:id>/calibration/grade/", exercises.grade, name="calibrate_grades"),
    path("work/<uuid:id>/calibration/write/", exercises.write, name="calibrate_rubric"),
]
