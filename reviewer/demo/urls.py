from django.urls import path

from reviewer.demo import views

site = [path("demo/", views.tour, name="tour"), path("demo/enter/", views.enter, name="demo_enter")]
