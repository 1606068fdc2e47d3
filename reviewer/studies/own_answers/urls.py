from django.urls import path

from reviewer.studies.own_answers import views

in_project = [
    path("studies/answers/", views.own_answers, name="own_answers"),
    path("work/<uuid:id>/answer/", views.own_answer, name="own_answer"),
    path("work/<uuid:id>/answered/", views.done, name="own_answer_done"),
]
