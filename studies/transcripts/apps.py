from django.apps import AppConfig
from django.core.signals import request_finished, request_started


class TranscriptsConfig(AppConfig):
    name = "studies.transcripts"

    def ready(self) -> None:
        from studies.transcripts.names import begin_request, end_request

        request_started.connect(begin_request)
        request_finished.connect(end_request)
