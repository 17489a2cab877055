"""The flags that say what a file's columns, speakers and values mean, for each command that reads files."""

from argparse import ArgumentParser, Namespace

from studies.files.value_mapping import read_pairs

_FLAGS = {
    "column": ("HEADING=FIELD", "what a column holds, such as 'Case no=id', or 'Notes=ignore'"),
    "speaker": ("LABEL=ROLE", "who a speaker is, such as 'Caller=user', or 'Plan=text' for no speaker"),
    "value": ("FROM=TO", "what a value means, such as 'Sim=yes', or 'warmth:1=5' for one item or field"),
}


def add_mapping_flags(parser: ArgumentParser, *, speakers: bool = True) -> None:
    for flag, (metavar, text) in _FLAGS.items():
        if speakers or flag != "speaker":
            parser.add_argument(
                f"--{flag}", action="append", default=[], metavar=metavar, help=f"{text}; may be repeated"
            )


def given_mapping(args: Namespace) -> dict[str, dict[str, str]]:
    """The arguments of `ColumnMapping`."""
    return {f"{flag}s": read_pairs(getattr(args, flag, []), f"--{flag}") for flag in _FLAGS}
