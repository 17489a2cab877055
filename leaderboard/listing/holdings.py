"""How many transcripts of each configuration, and of each import, are unlisted."""

from dataclasses import dataclass

from django.utils.dateformat import format as format_date
from django.utils.timezone import localtime

from analytics.explorer.catalogue import catalogue_of, unlisted_in
from analytics.explorer.selection import Selection
from analytics.stats.estimate import Mask
from studies.models import Study


@dataclass(frozen=True)
class Holding:
    name: str
    listed: int
    unlisted: int
    selection: Selection


def holdings_of(study: Study) -> tuple[list[Holding], list[Holding]]:
    """By configuration, and by import."""
    if (catalogue := catalogue_of(study)) is None:
        return [], []
    unlisted = unlisted_in(study, catalogue)

    def holding(name: str, own: Mask, selection: Selection) -> Holding:
        return Holding(name, int((own & ~unlisted).sum()), int((own & unlisted).sum()), selection)

    configurations = [
        holding(name, catalogue.sample.owner == position, Selection(configuration=key))
        for position, (key, name) in enumerate(catalogue.configurations.items())
    ]
    imports = [
        holding(format_date(localtime(each.at), "j M Y, H:i"), catalogue.of_import(key), Selection(added=key))
        for key, each in catalogue.imports.items()
    ]
    return sorted(configurations, key=lambda each: each.name.casefold()), imports
