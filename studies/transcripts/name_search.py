"""Where a study's transcripts mention the names that the blind view looks for, for an admin to check."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, Q, QuerySet, Sum

from studies.computed.cache import computed_once
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.blinding import read_mentions, view_number
from studies.transcripts.known_names import Name
from studies.transcripts.models import NameCount, NameSearch, Transcript
from studies.transcripts.names import names_of, read_names

_BATCH = 500
_CONTEXT = 70


@dataclass(frozen=True)
class Passage:
    turn: int
    role: str
    before: str
    name: str
    after: str


def search(study: Study, seconds: float | None = None) -> int:
    """Counts the names in transcripts that have not been read under this view. Returns how many are left."""
    deadline = None if seconds is None else time.monotonic() + seconds
    while True:
        names = read_names(study.pk)
        view = view_number(names)
        progress = NameSearch.objects.filter(study=study, view=view).values_list("last_transcript", flat=True)
        last = progress.first()
        if last is not None and last >= _newest_transcript(study):
            return 0
        waiting = study.transcripts.filter(pk__gt=last or 0)
        if deadline is not None and last is not None and time.monotonic() > deadline:
            return waiting.count()
        ids = list(waiting.order_by("pk").values_list("pk", flat=True)[:_BATCH])
        if not ids:
            return 0
        # Read outside the lock, so that raters' saves do not wait for it.
        counts = []
        for transcript in Transcript.objects.filter(pk__in=ids).select_related("configuration"):
            found = Counter(
                (title(each.name), each.is_hidden) for each in read_mentions(transcript, names)[2]
            )
            counts += [
                NameCount(
                    study=study,
                    transcript_id=transcript.pk,
                    name=name,
                    hidden=found[name, True],
                    shown=found[name, False],
                )
                for name in {name for name, _ in found}
            ]
        with locked(study):
            is_whole = waiting.filter(pk__lte=ids[-1]).count() == len(ids)
            if is_whole and progress.first() == last and read_names(study.pk) == names:
                if last is None:
                    study.name_counts.all().delete()
                NameCount.objects.bulk_create(counts)
                NameSearch.objects.update_or_create(
                    study=study, defaults={"view": view, "last_transcript": ids[-1]}
                )


@computed_once
def _newest_transcript(study: Study) -> int:
    """To find that none is newer, PostgreSQL reads every later transcript of the other studies."""
    return study.transcripts.aggregate(newest=Max("pk"))["newest"] or 0


def read_again_from(study: Study, first_id: int) -> None:
    """Under the lock, when transcripts arrive with lower ids than some that may have been read."""
    if NameSearch.objects.filter(study=study, last_transcript__gte=first_id).update(
        last_transcript=first_id - 1
    ):
        study.name_counts.filter(transcript__gte=first_id).delete()


def title(name: Name) -> str:
    """The heading under which a name's mentions are listed."""
    joined = {"Chat GPT", "Open AI", "Deep Seek", "Deep Mind", "Chat GLM"}
    spelling = name.spelling.replace(" ", "") if name.spelling in joined else name.spelling
    return (spelling.capitalize() if spelling.islower() and spelling.isalpha() else spelling)[:200]


def _counts(study: Study) -> QuerySet[NameCount]:
    return study.name_counts.filter(transcript__erased_at=None)


@computed_once
def totals(study: Study) -> list[dict[str, Any]]:
    rows = _counts(study).values_list("name")
    summed = rows.annotate(
        times_hidden=Sum("hidden"), times_shown=Sum("shown"), having=Count("pk", filter=Q(hidden__gt=0))
    )
    fields = ("name", "hidden", "shown", "transcripts")
    return [dict(zip(fields, row, strict=True)) for row in summed.order_by("-times_hidden", "name")]


def transcripts_with(study: Study, name: str, *, hidden: bool) -> QuerySet[NameCount, int]:
    """Their ids, in an order that says nothing of their models."""
    counts = _counts(study).filter(Q(hidden__gt=0) if hidden else Q(shown__gt=0), name=name)
    return counts.order_by("transcript__shuffle", "transcript").values_list("transcript", flat=True)


def passages(
    study: Study, ids: Iterable[int], name: str, *, hidden: bool
) -> list[tuple[Transcript, list[Passage]]]:
    names, found = names_of(study.pk), []
    for transcript in (
        study.transcripts.filter(pk__in=ids).select_related("configuration").order_by("shuffle")
    ):
        roles, _, mentions = read_mentions(transcript, names)
        chosen = [
            Passage(
                each.turn + 1,
                roles[each.turn],
                "…" * (each.start > _CONTEXT) + each.text[max(0, each.start - _CONTEXT) : each.start],
                each.written,
                each.text[each.end : each.end + _CONTEXT] + "…" * (len(each.text) > each.end + _CONTEXT),
            )
            for each in mentions
            if title(each.name) == name and each.is_hidden == hidden
        ]
        found.append((transcript, chosen))
    return found
