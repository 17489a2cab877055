from argparse import ArgumentParser, Namespace

from django.conf import settings

from audits.weights.extra import require_extra
from calibrant.management.base import CalibrantCommand
from calibrant.workers import run_worker
from studies.errors import InputError


class Command(CalibrantCommand):
    help = "Run a Celery worker on Redis. Start as many as you like."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--weights", action="store_true", help="do only the audits of open weights, one at a time"
        )

    def run(self, args: Namespace) -> None:
        if settings.EMBEDDED_WORKER:
            raise InputError(
                "REDIS_URL is not set. Without it, `serve` and `judge run` have a worker inside them."
            )
        if args.weights:
            require_extra()
        self.note("The worker is waiting for runs. Stop it with Ctrl-C.")
        run_worker(args.weights)
