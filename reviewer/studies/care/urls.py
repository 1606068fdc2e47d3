from django.urls import path

from reviewer.studies.care import pay_views, views

in_project = [
    path("studies/well-being/", views.care, name="care"),
    path("break/", views.take_a_break, name="take_a_break"),
    path("work/<uuid:id>/time/", pay_views.add_time, name="add_time"),
    path("studies/pay/", pay_views.payroll, name="payroll"),
    path("studies/pay/mine/", pay_views.statement, name="own_statement"),
    path("studies/pay/<uuid:id>/", pay_views.statement, name="statement"),
]
