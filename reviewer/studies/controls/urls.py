from django.urls import path

from reviewer.studies.controls import views

in_project = [path("studies/controls/", views.controls, name="controls")]
