from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ProjectsConfig(AppConfig):
    name = "reviewer.projects"

    def ready(self) -> None:
        from reviewer.projects.auth import sessions  # noqa: F401 (it listens for sign-ins)
        from reviewer.projects.db import triggers
        from reviewer.projects.web import markdown  # noqa: F401 (it gives each request its budget)

        pre_migrate.connect(triggers.remove, sender=self)
        post_migrate.connect(triggers.install, sender=self)
