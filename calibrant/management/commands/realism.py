from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_encoding_flag, add_json_flag
from calibrant.management.mapping_flags import add_mapping_flags, given_mapping
from calibrant.management.tables import estimate, table
from calibrant.progress_display import progress_display
from calibrant.workers import embedded_worker
from runs.endpoints import define_endpoint
from runs.engine.dispatch import sweep_while
from simulation.models import RealismTask
from simulation.realism.checks import start_check, stop_checks
from simulation.realism.embeddings import LOCAL_MODEL
from simulation.realism.results import MEASURE_WORDING, RealismResult
from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from studies.files.sources import sources_from_paths
from studies.files.text import with_encoding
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
        add_mapping_flags(parser)
        add_encoding_flag(parser)
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.api_key_env and not args.base_url:
            raise InputError("--api-key-env needs --base-url.")
        endpoint = define_endpoint(args.base_url, args.api_key_env) if args.base_url else None
        notes: list[str] = []
        corpus = with_encoding(sources_from_paths(args.paths), args.encoding)
        mapping = ColumnMapping(**given_mapping(args))
        task = start_check(study, corpus, notes, args.model or "", endpoint, mapping)
        for note in notes:
            self.note(note)
        self._wait_for(task)
        if task.realism_check is None:
            raise InputError(task.problem)
        result = RealismResult.read(task.realism_check.result)
        figures = result.measures.model_dump()
        rows = [
            [title, *map(estimate, figures[key].values()), explanation]
            for key, (title, explanation) in MEASURE_WORDING.items()
        ]
        return Report(
            result.as_json(),
            f"{table(['', 'Simulated against real', 'Real against real', ''], rows)}\n"
            f"Means, with their ranges, over {result.splits} halvings of the real corpus, each comparing about "
            f"{result.sample_size:,} turns. The plot is on the study's Simulation page.",
        )

    def _wait_for(self, task: RealismTask) -> None:
        def is_under_way() -> bool:
            task.refresh_from_db(fields=["lease", "progress", "problem", "realism_check"])
            return task.is_under_way

        with embedded_worker(), progress_display(self.note) as show:
            try:
                for _ in sweep_while(task, is_under_way):
                    show(task.progress.get("done", 0), task.progress.get("total", 0), task.stage)
            except KeyboardInterrupt:
                stop_checks(RealismTask.objects.filter(pk=task.pk), "It was stopped from the command line.")
                raise
