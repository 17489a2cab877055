from analytics.reviews.models import Review
from analytics.reviews.sending import catch_up
from studies.models import Study


def run_due() -> None:
    active = Review.objects.exclude(round__assigned_at=None).values("round__study")
    for study in Study.objects.filter(pk__in=active):
        catch_up(study)
