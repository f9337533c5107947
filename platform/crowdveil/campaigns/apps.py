from importlib import import_module

from django.apps import AppConfig


class CampaignsConfig(AppConfig):
    name = "crowdveil.campaigns"

    def ready(self) -> None:
        import_module("crowdveil.celery")  # so that every process queues jobs on our broker
