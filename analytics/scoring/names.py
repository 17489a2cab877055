"""What each configuration is called on a leaderboard."""

from collections import Counter

from django.utils.text import slugify

from analytics.stats.estimate import Json
from studies.hashing import content_hash
from studies.models import Study
from studies.transcripts.models import Configuration

UNNAMED = "Model not named"
FIELDS = ("model", "provider", "prompt", "reasoning", "release")


def describe_configurations(study: Study, ids: list[int]) -> list[Json]:
    configurations = study.configurations.in_bulk()
    rows = [_describe(configurations.get(pk)) for pk in ids]
    uses = Counter(row["configuration"] for row in rows)
    for row in rows:
        if uses[row["configuration"]] > 1 and row["provider"]:
            row["configuration"] += f" at {row['provider']}"
    return rows


def configuration_key(configuration: Configuration | None) -> str:
    """For addresses. It is the same in every snapshot, and differs where two names would slug alike."""
    if configuration is None:
        return "unnamed"
    mark = content_hash(configuration.hashed_names)[:8]
    return f"{slugify(configuration.name)[:60]}-{mark}".lstrip("-")


def _describe(configuration: Configuration | None) -> Json:
    return {
        "key": configuration_key(configuration),
        "configuration": configuration.name if configuration else UNNAMED,
    } | {field: getattr(configuration, field, "") or None for field in FIELDS}
