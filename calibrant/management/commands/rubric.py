from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from studies.rubrics.library import NAMES, read_rubric_source
from studies.rubrics.parsing import parse_rubric


class Command(CalibrantCommand):
    help = "Check a rubric, or print one to start your own from."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser("check", help="check a rubric and count its parts")
        add_json_flag(check)
        for action in (check, actions.add_parser("show", help="print a rubric's YAML")):
            action.add_argument("rubric", help=f"a YAML file, or one of: {', '.join(NAMES)}")

    def run(self, args: Namespace) -> Report:
        source = read_rubric_source(args.rubric)
        rubric = parse_rubric(source, args.rubric)
        if args.action == "show":
            return Report({}, source)
        counts = {
            "items": len(rubric.definition.items),
            "cells": len(rubric.flat.cells),
            "dimensions": len(rubric.dimensions),
        }
        text = ", ".join(f"{name}: {count}" for name, count in counts.items())
        return Report(
            {"name": rubric.name, "hash": rubric.hash} | counts, f"{rubric.name} is valid ({text})."
        )
