from importlib import import_module

from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "reviewer.api"

    def ready(self) -> None:
        import_module("reviewer.api.tokens")  # ends tokens with their owner's access
