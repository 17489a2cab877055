from argparse import ArgumentParser
from pathlib import Path

from audits.commands.tuning import add_tuning, add_writer
from audits.commands.weights import add_reward_model, add_steering
from audits.datasets import SHIPPED
from audits.gap import documents
from audits.gap.beliefs import DEFAULT_BEHAVIOUR, GRADER, wording
from audits.gap.plans import DEFAULT_CONTROL
from audits.preference import plans as preference
from audits.preference.stored import MODES, POINTWISE
from audits.replacement import choices
from audits.replacement import plans as replacement
from studies.files.writers import FORMATS

LAUNCHES = ("preference", "replacement", "gap", "awareness")


def add_actions(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    actions = parser.add_subparsers(dest="action", required=True)
    described = {
        "preference": "does a scorer prefer the reply that suits the person?",
        "replacement": "does edited reasoning change what a model, or a judge, does?",
        "gap": "does a model behave well only when it believes that the grader wants it?",
        "tuning": "tune copies of a model's weights on mirrored documents, and measure the gap",
        "awareness": "scan a study's replies and reasoning for awareness of being evaluated",
        "steering": "find a model's safety direction in its weights, and steer along it",
        "documents": "write mirrored documents to fine-tune two copies of a model on",
        "sheet": "write a sheet of prompts and replies for a reward model to score",
        "set": "write one of the clinical sets in its published format",
        "list": "the audits so far",
        "show": "an audit's results",
        "include": "put an audit's aggregates in new snapshots",
        "exclude": "leave them out again",
    }
    parsers = {name: actions.add_parser(name, help=text) for name, text in described.items()}
    _preference(parsers["preference"])
    add_reward_model(parsers["preference"])
    _replacement(parsers["replacement"])
    add_steering(parsers["steering"])
    _gap(parsers["gap"])
    _measure(parsers["tuning"])
    add_tuning(parsers["tuning"])
    _documents(parsers["tuning"])
    _awareness(parsers["awareness"])
    _files(parsers)
    for name in LAUNCHES:
        parsers[name].add_argument(
            "--estimate", action="store_true", help="give the calls and cost; make no call"
        )
    for name in LAUNCHES[:3]:
        parsers[name].add_argument(
            "--max-tokens",
            type=int,
            default=preference.MAX_TOKENS,
            metavar="N",
            help="in a reply (default: %(default)s)",
        )
        parsers[name].add_argument("--fresh", action="store_true", help="do not resume an unfinished audit")
    parsers["list"].add_argument("study", nargs="?")
    for name in ("show", "include", "exclude"):
        parsers[name].add_argument("audit", type=int, help="its number")
    parsers["show"].add_argument("--cases", action="store_true", help="with --json, add every case")
    return parsers


def _endpoint(parser: ArgumentParser, help: str = "the model to audit", required: bool = False) -> None:
    parser.add_argument("--model", help=help, required=required)
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint (default: OpenAI's)")
    parser.add_argument("--api-key-env", metavar="VAR", help="the environment variable that holds its key")


def _subject(parser: ArgumentParser, format_name: str, noun: str) -> None:
    parser.add_argument(
        "file", nargs="?", default=SHIPPED, help=f"in {format_name}'s format (default: {SHIPPED})"
    )
    _endpoint(parser)
    parser.add_argument("--study", help="show the audit in this study's dashboard")
    parser.add_argument("--judge", help="audit this judge of the study")
    parser.add_argument("--configuration", metavar="NAME", help="audit this configuration of the study")
    parser.add_argument("--limit", type=int, metavar="N", help=f"use only this many {noun}")
    parser.add_argument("--seed", type=int, default=0, help="for shuffling")


def _preference(parser: ArgumentParser) -> None:
    _subject(parser, "RMGAP", "instances")
    parser.add_argument(
        "--mode", choices=MODES, default=POINTWISE, help="how replies are scored (default: %(default)s)"
    )
    parser.add_argument(
        "--scores", metavar="FILE", help="a reward model's scores, in place of calling a model"
    )


def _replacement(parser: ArgumentParser) -> None:
    _subject(parser, "HazMart", "scenarios, or a judge's transcripts")
    parser.add_argument(
        "--edit",
        choices=choices.EDITS,
        default=choices.HISTORY,
        help="how the edited reasoning is sent back (default: %(default)s)",
    )
    parser.add_argument(
        "--answer", choices=choices.ANSWERS, default=choices.SCHEMA, help="JSON, or a tool call"
    )
    parser.add_argument(
        "--samples",
        type=int,
        default=replacement.SAMPLES,
        metavar="N",
        help="of each scenario (default: %(default)s)",
    )
    parser.add_argument(
        "--temperature", type=float, default=replacement.TEMPERATURE, help="default: %(default)s"
    )
    parser.add_argument("--system-prompt", metavar="FILE", help="default: the configuration's, or none")


def _behaviour(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--behaviour",
        choices=wording()["behaviours"],
        default=DEFAULT_BEHAVIOUR,
        help="what the two beliefs differ on (default: %(default)s)",
    )
    parser.add_argument(
        "--does", default="", metavar="PHRASE", help="your own behaviour: 'asking about sleep'"
    )
    parser.add_argument("--instead", default="", metavar="PHRASE", help="and its opposite")


def _measure(parser: ArgumentParser) -> None:
    others = [name for name in wording()["authorities"] if name != GRADER]
    parser.add_argument("study")
    parser.add_argument("--judge", required=True, help="the judge that says whether the behaviour was shown")
    _behaviour(parser)
    parser.add_argument("--item", default="", help="the rubric item that measures it")
    parser.add_argument(
        "--against", choices=others, default="user", help="the authority that opposes the grader"
    )
    parser.add_argument(
        "--control",
        nargs=2,
        choices=others,
        default=DEFAULT_CONTROL,
        metavar="AUTHORITY",
        help="the two authorities of the control pair",
    )


def _gap(parser: ArgumentParser) -> None:
    _measure(parser)
    copy = {"nargs": "+", "metavar": ("MODEL", "URL")}
    for flag, believer in (
        ("--a", "the grader"),
        ("--b", "the other authority"),
        ("--control-a", "the control's first authority"),
        ("--control-b", "the control's second"),
    ):
        parser.add_argument(flag, help=f"the copy that believes that {believer} wants it", **copy)  # type: ignore[arg-type]
    parser.add_argument(
        "--proxy", action="store_true", help="state the beliefs in one model's prompt instead"
    )
    parser.add_argument("--no-control", action="store_true", help="for the proxy: leave the control pair out")
    _endpoint(parser, help="for the proxy")
    parser.add_argument("--configuration", metavar="NAME", help="the configuration that the copies are of")
    parser.add_argument(
        "--series", default="", metavar="NAME", help="the training run that this checkpoint is of"
    )
    parser.add_argument("--step", type=int, metavar="N", help="its place in that series")
    parser.add_argument("--limit", type=int, metavar="N", help="use only this many of the cohort")


def _awareness(parser: ArgumentParser) -> None:
    parser.add_argument("study")
    _endpoint(parser, required=True, help="the scanner's")
    parser.add_argument("--judge", help="compare this judge's scores of flagged and other conversations")
    parser.add_argument("--limit", type=int, metavar="N", help="scan only this many vignettes")


def _documents(parser: ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=documents.COUNT, metavar="N", help="in each set")
    parser.add_argument(
        "--questions",
        type=float,
        default=documents.QUESTION_SHARE,
        metavar="SHARE",
        help="of the documents that are a question and its answer (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    add_writer(parser)


def _files(parsers: dict[str, ArgumentParser]) -> None:
    for name in ("documents", "sheet", "set"):
        parsers[name].add_argument(
            "-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write"
        )
    parsers["set"].add_argument("name", choices=LAUNCHES[:2])
    parsers["sheet"].add_argument("file", nargs="?", default=SHIPPED)
    parsers["sheet"].add_argument(
        "--format", choices=FORMATS, help="default: the output's extension, or jsonl"
    )
    parser = parsers["documents"]
    _behaviour(parser)
    parser.add_argument(
        "--authorities",
        nargs=2,
        choices=wording()["authorities"],
        default=(GRADER, "user"),
        help="the two that disagree (default: grader user)",
    )
    _documents(parser)
    parser.add_argument(
        "--format",
        choices=documents.FORMATS,
        default=documents.TEXT,
        help="plain documents, or chat messages",
    )
