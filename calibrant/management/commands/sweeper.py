import signal
import threading
from argparse import ArgumentParser, Namespace

from django.conf import settings
from redis import Redis, RedisError

from calibrant.management.base import CalibrantCommand
from runs.engine.dispatch import sweeping
from studies.errors import InputError, Refusal


class Command(CalibrantCommand):
    help = "Requeue work that a worker or Redis has lost, and do scheduled work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--check", action="store_true", help="only check that the database and Redis answer"
        )

    def run(self, args: Namespace) -> None:
        if settings.EMBEDDED_WORKER:
            raise InputError("REDIS_URL is not set. Without it, `serve` has a sweeper inside it.")
        if args.check:
            # The database has answered already, as it must before any command.
            _ping_redis()
            return
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        with sweeping():
            self.note("The sweeper is watching the ledger. Stop it with Ctrl-C.")
            stop.wait()


def _ping_redis() -> None:
    try:
        Redis.from_url(settings.REDIS_URL, socket_timeout=5).ping()
    except (RedisError, ValueError) as error:
        raise Refusal(f"Redis is not answering: {error}") from None
