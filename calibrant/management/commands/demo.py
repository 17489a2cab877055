from argparse import ArgumentParser, Namespace

from django.conf import settings
from django.urls import reverse

from calibrant.demo.lenient import corrected_snapshot
from calibrant.demo.sandbox import sandbox
from calibrant.demo.study import build_study, build_timing_study, earlier_sandbox_port, fresh_logins
from calibrant.management.base import CalibrantCommand
from calibrant.server import WebServer, add_address_arguments
from calibrant.workers import embedded_worker
from runs.engine.dispatch import sweeping
from studies.errors import InputError


class Command(CalibrantCommand):
    help = "Take a synthetic study through the whole chain, and serve it. Needs no key and no services."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def run(self, args: Namespace) -> None:
        if not settings.EMBEDDED_WORKER:
            raise InputError("The demo's sandbox is on this machine alone, so run it without REDIS_URL.")
        settings.SERVING_DEMO = True
        server = WebServer(args.host, args.port)
        with sandbox(earlier_sandbox_port()) as sandbox_url, embedded_worker():
            study = build_study(sandbox_url, self.note)
            timed = build_timing_study(sandbox_url, self.note)
            compared = [("c", row.key) for row in timed.snapshots.earliest("pk").results.rows]
            turns = reverse("leaderboard-compare", args=[timed.slug], query=compared, fragment="turns")
            logins = [f"  {name:<15} {password}" for name, password in fresh_logins(study, timed).items()]
            corrected = corrected_snapshot(study)
            pages = [reverse("snapshot", args=[study.slug, corrected.pk])] if corrected else []
            lines = [
                f"\nThe demo is at {server.url}/ (all of its data is synthetic)",
                f"Leaderboard:   {server.url}{reverse('leaderboard', args=[study.slug])}",
                *(f"Corrected, from a judge that failed: {server.url}{page}" for page in pages),
                f"Turn by turn:  {server.url}{turns}",
                "To try a run, add the model sandbox-checklist under Simulation.",
                "\nSign in with one of these accounts and passwords:",
                *logins,
                f"\nIts data is in {settings.HOME}. Stop it with Ctrl-C.",
            ]
            self.stdout.write("\n".join(lines))
            self.stdout.flush()
            with sweeping():
                server.run()
