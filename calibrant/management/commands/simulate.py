import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, astuple
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from calibrant.following import add_limit_arguments, follow
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from judges.models import Judge
from judges.versions import find_judge
from runs.control import check_limits
from runs.models import Run
from simulation import pipeline
from simulation.conversations import outcomes
from simulation.conversations.grid import Grid, parse_grid
from simulation.conversations.launch import work_for
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import KIND, simulation_runs, targets_of
from simulation.conversations.reasoning_levels import reasoning_warnings
from simulation.conversations.restarts import restarts_in
from simulation.conversations.targets import enter_grid, keep_unlisted
from simulation.models import Target
from studies.advice import prefixed
from studies.errors import InputError, Refusal
from studies.files.sources import Source
from studies.files.text import read_text
from studies.lifecycle import find_study
from studies.models import Study

# Each count's key in the JSON, and its name everywhere else.
_COUNTS = {
    "due": "planned",
    "held": "done",
    "failed": "failed",
    "pending": "pending",
    "declined": "declined",
    "judged": "judged",
}


class Command(CalibrantCommand):
    help = (
        "Take configurations through simulation and judging to a draft leaderboard. Run it again to resume."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "grid", nargs="?", type=Path, help="a YAML file (default: all that the study has)"
        )
        judging = parser.add_mutually_exclusive_group()
        judging.add_argument("--judge", help="default: the study's only judge")
        judging.add_argument("--no-judge", action="store_true", help="stop at the transcripts")
        parser.add_argument(
            "--unlisted",
            action="store_true",
            help="keep its transcripts out of the gate and of every public figure",
        )
        parser.add_argument("--estimate", action="store_true", help="give the cost; call and store nothing")
        parser.add_argument("--yes", action="store_true", help="at a terminal, do not ask before starting")
        add_limit_arguments(parser)
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        check_limits(args.concurrency, args.budget)
        grid = parse_grid(read_text(Source.from_path(args.grid)), str(args.grid)) if args.grid else None
        judge = None if args.no_judge else self._judge(study, args.judge)
        with transaction.atomic():
            losses: list[str] = []
            targets = _targets(study, grid, [], losses)
            if args.unlisted:
                keep_unlisted(targets)
            expected = pipeline.estimate_simulation(study, targets, judge)
            losses += work_for(study, targets).losses()
            transaction.set_rollback(True)
        summary = (
            f"To simulate: {expected.conversations:,}. To judge: {expected.to_judge:,}. {expected.estimate}"
        )
        summary = f"{summary} {expected.caveat}".rstrip()
        for loss in losses:
            self.note(prefixed("If this goes ahead: ", loss))
        if args.estimate:
            return Report(asdict(expected), summary)
        self.note(summary)
        if expected.estimate.calls and not args.yes and sys.stdin.isatty() and sys.stderr.isatty():
            self.stderr.write("Go ahead? [y/N] ", style_func=str, ending="")
            self.stderr.flush()
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise Refusal("Nothing was started.")
        notes: list[str] = []
        with transaction.atomic():
            targets = _targets(study, grid, notes, [])
            run = pipeline.start(study, targets, judge, None, args.concurrency, args.budget, args.unlisted)
        for note in notes:
            self.note(note)
        if expected.elsewhere:
            self.note(
                f"{expected.elsewhere:,} more are unfinished in earlier runs. Run this again to take them up."
            )
        if run:
            self._follow(study, run)
        return _report(study, targets, judge, expected)

    def _judge(self, study: Study, name: str | None) -> Judge | None:
        if name:
            return find_judge(study, name)
        judges = list(pipeline.runnable_judges(study))
        if len(judges) > 1:
            raise InputError(f"Choose with --judge: {', '.join(judge.name for judge in judges)}.")
        if not judges:
            self.note("The study has no judge to run, so this stops at the transcripts.")
        return judges[0] if judges else None

    def _follow(self, study: Study, run: Run) -> None:
        follow(run, self.note, simulation_runs(study) if run.conversations.exists() else ())
        if run.kind != KIND:
            return
        if problem := SimulationParams.read(run.params).judging_problem:
            self.note(f"The transcripts could not be judged. {problem}")
        if run.state == Run.State.FINISHED and (judging := pipeline.judging_runs(run).last()):
            self.note("Judging...")
            follow(judging, self.note)


def _targets(study: Study, grid: Grid | None, notes: list[str], losses: list[str]) -> list[Target]:
    return enter_grid(study, grid, notes, losses) if grid else list(targets_of(study))


def _report(
    study: Study, targets: list[Target], judge: Judge | None, expected: pipeline.SimulationEstimate
) -> Report:
    outcome_counts = [counts for counts in outcomes.outcome_counts(study, judge) if counts.target in targets]
    rows = [
        {"configuration": counts.target.configuration.name}
        | {key: getattr(counts, name) for key, name in _COUNTS.items()}
        for counts in outcome_counts
    ]
    unscored, faults = outcomes.unscored(study, judge), outcomes.patient_faults(study)
    draft = (
        settings.PUBLIC_URL + reverse("draft", args=[study.slug])
        if any(counts.judged and not counts.target.unlisted for counts in outcome_counts)
        else None
    )
    parts = [
        table(["Configuration", *map(str.capitalize, _COUNTS.values())], [list(row.values()) for row in rows])
    ]
    if unscored:
        lines = [[row.configuration, row.side, row.cause, *row.by_severity.values()] for row in unscored]
        parts.append(table(["Unscored in this study", "At", "Cause", *unscored[0].by_severity], lines))
    if restarts := restarts_in(study):
        parts.append(
            table(["Started again in this study", "Cause", "Times"], [list(astuple(row)) for row in restarts])
        )
    parts += [f"Patient messages set aside, {count:,}: {cause}" for cause, count in faults]
    warnings = reasoning_warnings(study)
    parts += [f"Warning: {warning}" for warning in warnings]
    unlisted = [counts.target.configuration.name for counts in outcome_counts if counts.target.unlisted]
    if unlisted:
        parts.append(f"Unlisted, and so on no leaderboard: {'; '.join(unlisted)}")
    if draft:
        parts.append(f"The draft leaderboard is on the site, at {draft}")
    return Report(
        {
            "done": sum(counts.done for counts in outcome_counts),
            "failed": sum(counts.failed for counts in outcome_counts),
            "pending": sum(counts.pending for counts in outcome_counts),
            "judged": sum(counts.judged for counts in outcome_counts),
            "estimate": asdict(expected.estimate),
            "configurations": rows,
            "unscored": [asdict(row) for row in unscored],
            "patient_faults": dict(faults),
            "restarts": [asdict(row) for row in restarts],
            "reasoning_warnings": warnings,
            "unlisted": unlisted,
            "draft": draft,
        },
        "\n\n".join(parts),
        ok=all(counts.is_complete for counts in outcome_counts),
    )
