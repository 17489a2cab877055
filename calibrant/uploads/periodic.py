from calibrant.uploads.lifecycle import delete_expired


def run_due() -> None:
    delete_expired()
