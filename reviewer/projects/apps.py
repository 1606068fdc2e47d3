from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ProjectsConfig(AppConfig):
    name = "reviewer.projects"

    def ready(self) -> None:
        from reviewer.projects import guards
        from reviewer.projects.signing_in import sessions  # noqa: F401 (it listens for sign-ins)

        pre_migrate.connect(guards.remove, sender=self)
        post_migrate.connect(guards.install, sender=self)
