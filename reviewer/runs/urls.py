from django.urls import path

from reviewer.runs import views

in_project = [
    path("runs/", views.runs, name="runs"),
    path("runs/<uuid:id>/", views.run, name="run"),
    path("runs/<uuid:id>/answers/", views.answers, name="answers"),
    path("answers/<uuid:id>/", views.answer, name="answer"),
]
