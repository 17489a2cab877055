from calibrant.uploads.lifecycle import delete_expired
from calibrant.uploads.waiting_exports import delete_expired_exports


def run_due() -> None:
    delete_expired()
    delete_expired_exports()
