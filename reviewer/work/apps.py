from importlib import import_module

from django.apps import AppConfig


class WorkConfig(AppConfig):
    name = "reviewer.work"

    def ready(self) -> None:
        import_module("reviewer.work.people.daily_email")  # makes its job known
