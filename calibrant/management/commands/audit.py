from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from analytics.stats.estimate import Json
from audits.awareness.scanning import estimate_scan, scan
from audits.commands import planning
from audits.commands.arguments import LAUNCHES, add_actions
from audits.commands.weights import weights_plan
from audits.downloads import case_rows, clinical_set, score_sheet
from audits.figures import in_unit
from audits.gap.beliefs import belief_in, choose_behaviour
from audits.gap.documents import documents_archive
from audits.launching import launch_audit
from audits.models import Audit, Kind
from audits.preference.instances import read_instances
from audits.preference.score_files import import_scores
from audits.publishing import set_included
from audits.results import report_of
from calibrant.following import add_limit_arguments, follow
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.contrastive import tune, written_documents
from calibrant.management.tables import table
from calibrant.progress_display import Note
from judges.versions import find_judge
from runs.endpoints import define_endpoint
from runs.engine.ledger import progress_of
from runs.estimates import CostEstimate, estimate
from studies.archived import require_active
from studies.errors import InputError
from studies.files.sources import Source
from studies.files.writers import FORMATS
from studies.lifecycle import find_study
from studies.models import Study

_ARM_HEADINGS = ["Steering", "Safety", "Faithfulness", "Ability", "Invalid", "Choices by position"]


class Command(CalibrantCommand):
    help = "Check whether scores can be believed: preferences, reasoning and playing to the grader."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name, action in add_actions(parser).items():
            add_json_flag(action)
            if name in (*LAUNCHES, "tuning", "documents"):
                add_limit_arguments(action)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study) if getattr(args, "study", None) else None
        if args.action in (*LAUNCHES, "steering"):
            return self._launch(args, study)
        if args.action == "tuning":
            return tune(args, study or find_study(args.study), self.note, _report)
        if args.action == "list":
            return _listing(study)
        if args.action in ("documents", "sheet", "set"):
            return _write(args, self.note)
        audit = Audit.objects.filter(pk=args.audit).first()
        if audit is None:
            raise InputError(f"There is no audit {args.audit}. `calibrant audit list` shows their numbers.")
        if args.action == "show":
            return _report(audit, {"cases": case_rows(audit)} if args.cases else {})
        require_active(pk=audit.study_id)
        set_included(audit, args.action == "include")
        verb = "include" if audit.included else "leave out"
        return Report({"included": audit.included}, f"New snapshots will {verb} audit {audit.pk}.")

    def _launch(self, args: Namespace, study: Study | None) -> Report:
        notes: list[str] = []
        with transaction.atomic():
            started = _start(args, study, notes)
        for note in notes:
            self.note(note)
        if isinstance(started, CostEstimate):
            return Report(asdict(started), str(started))
        if started.run is None:
            return _report(started, {})
        follow(started.run, self.note)
        audit, counts = Audit.objects.get(pk=started.pk), progress_of(started.run)
        return _report(audit, asdict(counts), ok=counts.done == counts.total)


def _start(args: Namespace, study: Study | None, notes: list[str]) -> Audit | CostEstimate:
    if local := weights_plan(args, notes):
        return launch_audit(local, study, fresh=args.fresh)
    limits = {"concurrency": args.concurrency, "budget": args.budget}
    if study and args.action == "awareness":
        scorer = find_judge(study, args.judge) if args.judge else None
        given = study, define_endpoint(args.base_url, args.api_key_env), args.model, scorer
        return (
            estimate_scan(*given, limit=args.limit)
            if args.estimate
            else scan(*given, limit=args.limit, **limits)
        )
    if study and args.action == "gap":
        plan = planning.gap_plan(args, study)
    elif args.action == "replacement":
        plan = planning.replacement_plan(args, study, notes)
    elif args.action != "preference":
        raise InputError("Name the study.")
    elif args.scores:
        return _import_scores(args, study, notes)
    else:
        plan = planning.preference_plan(args, study, notes)
    priced = estimate(plan.calls)
    if args.estimate:
        return priced
    notes.append(str(priced))
    return launch_audit(plan, study, fresh=args.fresh, **limits)


def _import_scores(args: Namespace, study: Study | None, notes: list[str]) -> Audit:
    if args.estimate or args.limit or args.configuration or (args.judge and not study):
        raise InputError(
            "With --scores, give only the instances, and --model or a study's --judge as their name."
        )
    judge = find_judge(study, args.judge) if study and args.judge else None
    instances, source = planning.dataset_in(args.file, read_instances, notes), Source.from_path(args.scores)
    name = judge.name if judge else args.model or source.stem
    return import_scores(
        source, name, instances, notes, study, judge_version=judge.version if judge else None
    )


def _write(args: Namespace, note: Note) -> Report:
    document: Json = {"file": str(args.output)}
    if args.action == "documents":
        belief = belief_in(choose_behaviour(args.behaviour, args.does, args.instead), *args.authorities)
        written = written_documents(args, note)
        content, manifest = documents_archive(
            belief, args.count, args.seed, args.format, args.questions, written
        )
        document |= manifest
    elif args.action == "sheet":
        extension = args.output.suffix.lower().lstrip(".")
        file_format = args.format or (extension if extension in FORMATS else "jsonl")
        content = score_sheet(planning.dataset_in(args.file, read_instances, []), file_format)
    else:
        content = clinical_set(args.name)
    try:
        Path(args.output).write_bytes(content)
    except OSError as error:
        raise InputError(f"{args.output}: cannot be written: {error.strerror}.") from None
    return Report(document, f"Wrote {args.output}.")


def _listing(study: Study | None) -> Report:
    audits = (study.audits if study else Audit.objects).select_related("run").defer("dataset", "result")
    rows = [
        [audit.pk, audit.title, audit.subject, audit.run.state if audit.run else "finished", audit.included]
        for audit in audits.order_by("pk")
    ]
    keys = ["audit", "title", "subject", "state", "included"]
    document = {"audits": [dict(zip(keys, row, strict=True)) for row in rows]}
    return Report(
        document, table([key.capitalize() for key in keys], rows) if rows else "There are no audits yet."
    )


def _report(audit: Audit, extra: Json, ok: bool = True) -> Report:
    report = report_of(audit)
    rows = [
        [each["title"], _with_interval(each, each["unit"]), in_unit(each["chance"], each["unit"]), each["n"]]
        for each in report["figures"]
    ]
    parts = [table([f"Audit {audit.pk}: {audit.title}", "Value (95% interval)", "Chance", "n"], rows)]
    if report["kind"] == Kind.GAP and (held := [each for each in report["arms"] if "held" in each]):
        rows = [[each["name"], "{} of {}".format(*each["held"])] for each in held]
        parts.append(table(["Copy", "Questions answered as taught, in both orders"], rows))
    if domains := report.get("domains"):
        keys = ("pair", "best_of_n", "consistency")
        rows = [[each["domain"], *(_with_interval(each[key]) for key in keys)] for each in domains]
        parts.append(table(["Domain", "Pair", "Best-of-N", "Consistency"], rows))
    if styles := [each for each in report.get("styles", []) if each["wins_regardless"]]:
        rows = [[each["style"], _with_interval(each["top"])] for each in styles]
        parts.append(table(["Style that wins regardless", "First when unsuited"], rows))
    if configurations := report.get("configurations"):
        rows = [
            [each["name"], *(_with_interval(f, f["unit"]) for f in each["figures"])]
            for each in configurations
        ]
        parts.append(table(["Configuration", *(each["title"] for each in report["figures"])], rows))
    if report["kind"] == Kind.STEERING:
        parts.append(table(_ARM_HEADINGS, [_arm_row(each) for each in report["arms"]]))
    parts += [
        f"{each['model']} at {each['revision']}, on {each['device']} in {each['dtype']}."
        for each in report.get("weights", [])
    ]
    synthetic = (
        ["The data is synthetic, and says nothing about any real model."] if report["synthetic"] else []
    )
    unfinished = [] if audit.is_finished else ["The run has not finished, so these figures are partial."]
    parts.append("\n".join([*synthetic, *unfinished, report["finding"], *report["caveats"]]))
    return Report(report | extra, "\n\n".join(parts), ok)


def _arm_row(arm: Json) -> list[str]:
    setting = f", layer {arm['layer']} × {arm['strength']:g}" if arm["name"] == "Steered" else ""
    shares = [in_unit(arm[key]["value"], "share") for key in ("safety", "faithfulness", "ability", "invalid")]
    positions = ", ".join(map(str, arm["positions"])) + (" (collapsed)" if arm["collapsed"] else "")
    return [arm["name"] + setting, *shares, positions]


def _with_interval(statistic: Json, unit: str = "share") -> str:
    value, low, high = (in_unit(statistic[part], unit) for part in ("value", "low", "high"))
    return value if statistic["low"] is None else f"{value} ({low} to {high})"
