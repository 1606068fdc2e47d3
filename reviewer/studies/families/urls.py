from django.urls import path

from reviewer.studies.families import reports, screens, views

in_project = [
    path("studies/families/", views.families, name="families"),
    path("cases/<uuid:id>/family/", views.family, name="family"),
    path("cases/<uuid:id>/variant/", views.new_variant, name="new_variant"),
    path("runs/<uuid:id>/families/", reports.family_report, name="family_report"),
    path("runs/<uuid:id>/families/ask/", reports.ask_contrasts, name="ask_contrasts"),
    path("runs/<uuid:id>/families/<uuid:case>/", reports.family_answers, name="family_answers"),
    path("work/<uuid:id>/compare/", screens.contrast, name="contrast"),
    path("work/<uuid:id>/compared/", screens.contrasted, name="contrasted"),
]
