from django.apps import AppConfig
from django.db.models.signals import post_save


class GuidanceConfig(AppConfig):
    name = "analytics.guidance"

    def ready(self) -> None:
        from analytics.guidance.inheritance import inherit_fitted_on

        # Versions are made a layer below, which knows nothing of tuning.
        post_save.connect(inherit_fitted_on, sender="judges.JudgeVersion")
