from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from calibrant.management.base import CalibrantCommand, Report, add_encoding_flag, add_json_flag
from calibrant.management.mapping_flags import add_mapping_flags, given_mapping
from simulation.vignettes.generation import DEFAULT_COUNT, generate_vignettes
from simulation.vignettes.importing import import_vignettes
from simulation.vignettes.schema_files import replace_schema, schema_of, schema_source
from studies.files.column_mapping import ColumnMapping
from studies.files.sources import Source, sources_from_paths
from studies.files.text import read_text, with_encoding
from studies.lifecycle import find_study
from studies.models import Study


class Command(CalibrantCommand):
    help = "Generate or import a study's vignettes, or replace their schema."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        generate = actions.add_parser(
            "generate", help="draw vignettes from the schema, evenly over its cells"
        )
        importing = actions.add_parser("import", help="add your own, from JSON Lines, CSV or xlsx")
        schema = actions.add_parser("schema", help="print the study's schema, or replace it with FILE")
        for action in (generate, importing, schema):
            action.add_argument("study")
            add_json_flag(action)
        generate.add_argument(
            "--count", type=int, default=DEFAULT_COUNT, metavar="N", help="default: %(default)s"
        )
        generate.add_argument("--seed", type=int, metavar="S", help="default: a secret random one")
        generate.add_argument(
            "--declining-help", action="store_true", help="have many of those at risk turn help down"
        )
        importing.add_argument("paths", nargs="+", metavar="PATH")
        add_mapping_flags(importing, speakers=False)
        add_encoding_flag(importing)
        schema.add_argument("file", nargs="?", type=Path, metavar="FILE")

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "schema":
            return self._schema(study, args.file)
        if args.action == "generate":
            result = generate_vignettes(study, args.count, args.seed, args.declining_help)
        else:
            sources = with_encoding(sources_from_paths(args.paths), args.encoding)
            result = import_vignettes(study, sources, ColumnMapping(**given_mapping(args)))
        for note in result.notes:
            self.note(note)
        count = result.added + result.unchanged + result.revised
        return Report({"count": count, **asdict(result)}, result.summary("vignettes"))

    def _schema(self, study: Study, file: Path | None) -> Report:
        if file:
            replace_schema(study, read_text(Source.from_path(file)), str(file))
        schema = schema_of(study)
        return Report(
            {
                "hash": schema.hash,
                "variables": len(schema.variables),
                "conditional": schema.conditional_count,
            },
            f"The schema now has {len(schema.variables)} variables." if file else schema_source(study),
        )
