from django.urls import path

from reviewer.studies.exercises import views

in_project = [
    path("work/<uuid:id>/exercise/check/", views.check, name="check_sketch"),
    path("work/<uuid:id>/exercise/done/", views.done, name="exercise_done"),
]
