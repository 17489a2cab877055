from calibrant.uploads.lifecycle import delete_expired, revive
from calibrant.uploads.models import Upload


def run_due() -> None:
    delete_expired()
    revive(Upload.objects.all())
