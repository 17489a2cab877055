from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import estimate, table
from runs.endpoints import define_endpoint
from simulation.realism.checks import MAPPING, check_realism
from simulation.realism.embeddings import LOCAL_MODEL, Embedder
from studies.errors import InputError
from studies.files.sources import sources_from_paths
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Compare the simulated patients' turns with those of real people, by embedding."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("paths", nargs="+", metavar="PATH", help="real conversations, as for an import")
        parser.add_argument("--base-url", help="embed at this endpoint (default: on this machine)")
        parser.add_argument(
            "--api-key-env", metavar="VAR", help="the environment variable that holds its key"
        )
        parser.add_argument(
            "--model", help=f"the endpoint's model, or a local folder or repository (default {LOCAL_MODEL})"
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.api_key_env and not args.base_url:
            raise InputError("--api-key-env needs --base-url.")
        endpoint = define_endpoint(args.base_url, args.api_key_env) if args.base_url else None
        notes: list[str] = []
        result = check_realism(
            study, sources_from_paths(args.paths), Embedder(args.model or "", endpoint), notes
        ).result
        for note in notes:
            self.note(note)
        rows = [
            [title, *(estimate(result["measures"][key][side]) for side in ("simulated", "real")), meaning]
            for key, (title, meaning) in MAPPING.items()
        ]
        return Report(
            result,
            f"{table(['', 'Simulated against real', 'Real against real', ''], rows)}\n"
            f"Means, with their ranges, over {result['splits']} halvings of the real corpus, each comparing about "
            f"{result['sample_size']:,} turns. The plot is on the study's Simulation page.",
        )
