from django.urls import path

from reviewer.studies.exercises import views as exercises
from reviewer.studies.onboarding import manager_views, views

in_project = [
    path("welcome/", views.first_visit, name="first_visit"),
    path("studies/onboarding/", manager_views.onboarding, name="onboarding"),
    path("studies/onboarding/terms/", manager_views.edit_terms, name="edit_terms"),
    path("studies/onboarding/assessment/", manager_views.edit_programme, name="edit_programme"),
    path("work/<uuid:id>/practice/", exercises.grade, name="practice"),
    path("work/<uuid:id>/assessment/", exercises.grade, name="assessment"),
    path("work/<uuid:id>/practice-rubric/", exercises.write, name="practice_rubric"),
    path("work/<uuid:id>/feedback/", views.feedback, name="onboarding_feedback"),
    path("work/<uuid:id>/appraise/", views.appraise, name="appraise"),
    path("work/<uuid:id>/appraised/", views.appraised, name="appraised"),
]
