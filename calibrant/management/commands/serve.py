from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand
from calibrant.server import WebServer, add_address_arguments
from calibrant.workers import embedded_worker
from runs.engine.dispatch import sweeping
from studies.accounts.first_run import needs_first_operator, setup_path


class Command(CalibrantCommand):
    help = "Run the site. Without REDIS_URL, a worker runs inside it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def run(self, args: Namespace) -> None:
        server = WebServer(args.host, args.port)
        self.stdout.write(f"Calibrant is at {server.url}/")
        if needs_first_operator():
            self.stdout.write(f"Create the first admin at {server.url}{setup_path()}")
        self.stdout.flush()
        with embedded_worker(), sweeping():
            server.run()
