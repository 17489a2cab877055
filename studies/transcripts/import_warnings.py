"""What an admin would want to catch in transcripts that can be stored as they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from studies.advice import Advice
from studies.files.damage import damage_in
from studies.files.headings import fold
from studies.files.notes import listed
from studies.files.records import TranscriptRecord
from studies.models import Study

_SIDES = {"user": "person", "assistant": "chatbot"}
_NAMES = ("model", "provider", "prompt", "reasoning", "release")
_MOST_SPELLINGS = 10
# Of transcripts that each have a prompt to themselves.
_FEWEST_PROMPTS = 5

_Configuration = tuple[str, ...]


def watched(
    study: Study, records: Iterable[TranscriptRecord], warnings: list[str], *, is_ranked: bool
) -> Iterator[TranscriptRecord]:
    """The records as they come. After the last, the warnings are added."""
    silent: dict[str, list[str]] = {role: [] for role in _SIDES}
    unnamed, prompted, configurations = [], 0, set[_Configuration]()
    damaged: dict[str, list[str]] = defaultdict(list)
    backwards, total = [], 0
    for record in records:
        heard = [
            message["role"]
            for message in record.messages
            if message["role"] in _SIDES and message["content"].strip()
        ]
        for role in _SIDES.keys() - heard:
            silent[role].append(record.id)
        if heard[:1] + heard[-1:] == ["assistant", "user"]:
            backwards.append(record.id)
        total += 1
        for damage in damage_in(record.messages):
            damaged[damage].append(record.id)
        if record.model:
            configurations.add(tuple(getattr(record, name) for name in _NAMES))
        else:
            unnamed.append(record.id)
        prompted += bool(record.prompt)
        yield record
    warnings += [
        f"The {_SIDES[role]} never speaks in {_counted(ids)}. Check the speakers, and which column is the id."
        for role, ids in silent.items()
        if ids
    ]
    # A few are to be expected: a chatbot may greet, and a person may leave.
    if len(backwards) > total / 2:
        warnings.append(
            f"The chatbot speaks first and the person last in {_counted(backwards)}. Check that the turns are "
            "not newest first, nor the speakers swapped. A column that orders the turns can be read as `turn`."
        )
    warnings += [
        f"{damage} in {_counted(ids)}. Go back to the original file." for damage, ids in damaged.items()
    ]
    if not is_ranked:
        return
    if unnamed:
        warnings.append(
            Advice(
                f"No model is named for {_counted(unnamed)}. Without one, a transcript is on no leaderboard.",
                preview="Fill in “Model” below.",
                command="Name it with --model.",
            )
        )
    warnings += _spellings(configurations, set(study.configurations.values_list(*_NAMES)))
    if _FEWEST_PROMPTS <= prompted == len({each[_NAMES.index("prompt")] for each in configurations} - {""}):
        warnings.append(
            f"Each of {prompted:,} transcripts has a `prompt` of its own. Each would be ranked apart, with its "
            "prompt published in its name. Leave that column out, unless it names the chatbot's system prompts."
        )


def _counted(ids: list[str]) -> str:
    return f"{len(ids):,} transcript{'s' * (len(ids) != 1)}: {listed(ids)}"


def _spellings(given: set[_Configuration], stored: set[_Configuration]) -> list[str]:
    found: list[str] = []
    for position, name in enumerate(_NAMES):
        spellings = defaultdict(set)
        for value in {each[position] for each in given | stored} - {""}:
            # Gateways put the maker before a model's name.
            spellings[fold(value.rpartition("/")[2]) if name == "model" else _loose(value)].add(value)
        new = {each[position] for each in given}
        found += [
            _spelt_many_ways(name, sorted(alike))
            for _, alike in sorted(spellings.items())
            if len(alike) > 1 and alike & new
        ]
    return found[:_MOST_SPELLINGS]


def _spelt_many_ways(name: str, spellings: list[str]) -> Advice:
    return Advice(
        f"{listed(spellings)} may be one {name}, spelt in {len(spellings)} ways, and would be ranked apart.",
        "If so, spell it one way.",
        command=f"If so, spell it one way with --value '{name}:FROM=TO'.",
        preview=f"If so, write {name}:FROM=TO in “Values to read as others”.",
    )


def _loose(name: str) -> str:
    """Points are kept, since release 1.11 is not 11.1."""
    return ".".join(map(fold, name.split(".")))
