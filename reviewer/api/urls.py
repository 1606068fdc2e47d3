from django.urls import path

from reviewer.api import views

site = [
    path("api/v1/", views.documentation, name="api_docs"),
    path("api/v1/openapi.json", views.openapi, name="api_schema"),
    path("api/v1/<path:path>", views.call, name="api"),
]
in_project = [
    path("tokens/", views.listed, name="tokens"),
    path("tokens/<uuid:id>/revoke/", views.revoke, name="revoke_token"),
]
