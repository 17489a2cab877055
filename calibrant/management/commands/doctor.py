from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.operations.doctor.endpoints import check_endpoint
from calibrant.operations.doctor.storage import check_database, check_disks
from calibrant.operations.doctor.workers import check_weights_worker, check_workers
from runs.keys import variables_in
from runs.models import Endpoint
from simulation.chatbots.definitions import chatbots
from studies.errors import InputError


class Command(CalibrantCommand):
    help = "Check the disk, database, broker, workers and endpoints, and say what to fix."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--timeout", type=float, default=10, metavar="SECONDS", help="for each; default: 10"
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        if not 0.1 <= args.timeout <= 600:
            raise InputError("The timeout runs from 0.1 to 600 seconds.")
        database, is_readable = check_database(args.timeout)
        endpoints = list(Endpoint.objects.order_by("pk")) if is_readable else []
        named = {each.api_key_env for each in endpoints if not each.has_pasted_key} - {""}
        extras = [each.extras for each in endpoints]
        extras += [served.extras for each in endpoints for served in each.served.all()]
        extras += chatbots().values_list("http", flat=True) if is_readable else []
        key_variables = sorted(named | variables_in(extras))
        findings = [
            *check_disks(),
            database,
            *check_workers(key_variables, args.timeout),
            *(check_weights_worker(args.timeout) if is_readable else ()),
            *(check_endpoint(endpoint, args.timeout) for endpoint in endpoints),
        ]
        lines = []
        for finding in findings:
            lines.append(f"{finding.status:<8} {finding.check:<9} {finding.detail}")
            if finding.remedy:
                lines.append(f"{'':<18} {finding.remedy}")
        ok = all(finding.status != "fault" for finding in findings)
        return Report({"ok": ok, "findings": [asdict(finding) for finding in findings]}, "\n".join(lines), ok)
