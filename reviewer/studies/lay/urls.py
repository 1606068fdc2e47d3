from django.urls import path

from reviewer.studies.exercises import views as exercises
from reviewer.studies.lay import screens, views

in_project = [
    path("studies/lay/", views.studies, name="lay_studies"),
    path("studies/lay/new/", views.start, name="lay_start"),
    path("studies/lay/<uuid:id>/", views.report, name="lay_report"),
    path("studies/lay/<uuid:id>/words/", views.words, name="lay_words"),
    path("work/<uuid:id>/describe/", exercises.write, name="lay_write"),
    path("work/<uuid:id>/rate/", screens.rate, name="lay_rate"),
    path("work/<uuid:id>/rated/", screens.rated, name="lay_rated"),
    path("work/<uuid:id>/align/", screens.align, name="lay_align"),
    path("work/<uuid:id>/aligned/", screens.aligned, name="lay_aligned"),
]
