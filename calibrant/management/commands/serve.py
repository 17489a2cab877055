from argparse import ArgumentParser, Namespace

from django.conf import settings

from calibrant.management.base import CalibrantCommand
from calibrant.server import WebServer, add_address_arguments
from calibrant.serving.worker_process import worker_process
from runs.engine.dispatch import sweeping
from studies.accounts.first_run import needs_first_operator, setup_path


class Command(CalibrantCommand):
    help = "Run the site. Without REDIS_URL, it starts a worker of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def run(self, args: Namespace) -> None:
        server = WebServer(args.host, args.port)
        self.stdout.write(f"Calibrant is at {server.url}/")
        if needs_first_operator():
            self.stdout.write(f"Create the first admin at {server.url}{setup_path()}")
        self.stdout.flush()
        with worker_process() if settings.EMBEDDED_WORKER else sweeping():
            server.run()
