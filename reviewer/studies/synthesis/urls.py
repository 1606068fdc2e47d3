from django.urls import path

from reviewer.studies.synthesis import screens, views

in_project = [
    path("studies/synthetic/", views.batches, name="synthetic_batches"),
    path("studies/synthetic/new/", views.order, name="order_cases"),
    path("studies/synthetic/<uuid:id>/", views.batch, name="synthetic_batch"),
    path("work/<uuid:id>/vet/", screens.check, name="check_case"),
    path("work/<uuid:id>/vetted/", screens.checked, name="case_checked"),
]
