from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from calibrant.following import add_limit_arguments, follow
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from judges.estimates import estimate_judging
from judges.launch import launch, to_judge
from judges.models import Judge
from judges.verdicts import coverage_of, mixed_verdicts_warning, runs_of
from judges.versions import define_judge, find_judge
from runs.endpoints import amend_model, define_endpoint
from runs.engine.ledger import progress_of
from studies.lifecycle import find_study, locked
from studies.models import Study


class Command(CalibrantCommand):
    help = "Define an LLM judge, or run it over a study's transcripts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="freeze a judge; changed settings make a new version")
        estimate = actions.add_parser("estimate", help="the calls, tokens and cost of a run; makes no call")
        run = actions.add_parser("run", help="judge what is not yet judged, and wait; run it again to resume")
        for action in (create, estimate, run):
            action.add_argument("study")
            action.add_argument("judge")
            add_json_flag(action)
        create.add_argument("--model", required=True, help="its name at the endpoint")
        create.add_argument("--base-url", help="an OpenAI-compatible endpoint (default: OpenAI's)")
        create.add_argument(
            "--api-key-env", metavar="VAR", help="the environment variable that holds its key"
        )
        create.add_argument("--temperature", type=float, help="default: the endpoint's own")
        create.add_argument("--seed", type=int, help="sent to the model, for repeatable sampling")
        create.add_argument("--reasoning-effort", default="", metavar="LEVEL", help="such as low or high")
        create.add_argument(
            "--max-tokens", type=int, metavar="N", help="in a reply (default: by its questions)"
        )
        create.add_argument("--guidance", default="", metavar="TEXT", help="added after the rubric's own")
        for side in ("input", "output"):
            create.add_argument(f"--{side}-price", type=float, metavar="USD", help="for a million tokens")
        add_limit_arguments(run)
        for action in (estimate, run):
            action.add_argument(
                "--repeat", action="store_true", help="judge all again; the verdicts do not count"
            )

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "create":
            return self._create(study, args)
        judge = find_judge(study, args.judge)
        if args.action == "run":
            return self._judge(study, judge, args)
        estimate = estimate_judging(judge.version, to_judge(judge.version, repeat=args.repeat))
        return Report(asdict(estimate), str(estimate))

    def _create(self, study: Study, args: Namespace) -> Report:
        names = ("temperature", "seed", "reasoning_effort", "max_tokens", "guidance")
        with locked(study):
            endpoint = define_endpoint(args.base_url, args.api_key_env)
            settings = {name: getattr(args, name) for name in names}
            judge = define_judge(study, args.judge, endpoint, args.model, **settings)
            amend_model(endpoint, args.model, input_price=args.input_price, output_price=args.output_price)
        return Report(
            {"version": judge.version.hash}, f"The judge {judge.name} is at version {judge.version.hash}."
        )

    def _judge(self, study: Study, judge: Judge, args: Namespace) -> Report:
        version = judge.version
        estimate = estimate_judging(version, to_judge(version, repeat=args.repeat))
        run = launch(study, judge, concurrency=args.concurrency, budget=args.budget, repeat=args.repeat)
        if run:
            self.note(str(estimate))
            follow(run, self.note, runs_of(version))
        counts = progress_of(run) if run and args.repeat else coverage_of(version)
        spent = None if run and run.calls_unpriced else run.spent if run else 0.0
        if mixed := mixed_verdicts_warning(version):
            self.note(mixed)
        return Report(
            asdict(counts)
            | {"run": run and run.pk, "spent": spent, "paused": (run and run.pause_reason) or None}
            | {"mixed_verdicts": mixed},
            f"Transcripts: {counts.done:,} judged, {counts.failed:,} failed, {counts.pending:,} pending.",
            ok=counts.done == counts.total,
        )
