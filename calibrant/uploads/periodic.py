from calibrant.uploads.lifecycle import delete_expired
from calibrant.uploads.waiting_exports import delete_expired_exports
from studies.files.scratch import delete_abandoned_folders


def run_due() -> None:
    delete_expired()
    delete_expired_exports()
    delete_abandoned_folders()
