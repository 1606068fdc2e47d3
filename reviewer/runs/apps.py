from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "reviewer.runs"

    def ready(self) -> None:
        import_module("reviewer.runs.lanes")  # makes its job known
