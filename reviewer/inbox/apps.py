from importlib import import_module

from django.apps import AppConfig


class InboxConfig(AppConfig):
    name = "reviewer.inbox"

    def ready(self) -> None:
        import_module(f"{self.name}.retention")  # makes its job known
