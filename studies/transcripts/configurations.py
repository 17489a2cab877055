"""Finding a configuration by a name that someone typed."""

from collections import Counter

from studies.errors import InputError
from studies.files.notes import listed, quoted
from studies.models import Study
from studies.transcripts.models import Configuration


def configurations_by_name(study: Study) -> dict[str, Configuration]:
    """By the name that the leaderboard shows, with ` at PROVIDER` after it where two share a name."""
    every = list(study.configurations.order_by("pk"))
    sharing = Counter(each.name for each in every)
    return {each.name if sharing[each.name] == 1 else _with_provider(each): each for each in every}


def find_configuration(study: Study, name: str) -> Configuration:
    """A model's name will do where it names one configuration."""
    every = configurations_by_name(study)
    found = [shown for shown, each in every.items() if name in (each.name, _with_provider(each))]
    found = found or [shown for shown, each in every.items() if name == each.model]
    if len(found) > 1:
        raise InputError(f"Say which is meant: {listed(found)}.")
    if not found:
        raise InputError(
            f"The study has no configuration {quoted(name)} (configurations: {listed(every) or 'none yet'})."
        )
    return every[found[0]]


def _with_provider(configuration: Configuration) -> str:
    return f"{configuration.name} at {configuration.provider}"
