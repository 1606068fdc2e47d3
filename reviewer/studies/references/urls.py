from django.urls import path

from reviewer.studies.references import views

in_project = [
    path("studies/references/", views.references, name="references"),
    path("studies/references/new/<uuid:id>/", views.new_reference, name="new_reference"),
    path("studies/references/<uuid:id>/", views.reference, name="reference"),
]
