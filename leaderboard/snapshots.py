"""Reading what has been published."""

from django.db.models import Exists, F, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.dateformat import format as format_date
from pydantic import BaseModel, Field

from leaderboard.content import SnapshotContent, Timestamp
from leaderboard.models import Notice, Snapshot, Standing


class PublishedNotice(BaseModel):
    at: Timestamp
    kind: str = Field(json_schema_extra={"enum": list(Notice.Kind.values)})
    text: str


class PublishedWithdrawal(BaseModel):
    at: Timestamp
    reason: str


class LeaderboardSummary(BaseModel):
    snapshot: int | None = Field(description="Null for a draft.")
    study: str
    title: str
    standing: str = Field(
        description="How it stands now. `out_of_date` and `drifted` were published as validated, and no longer are.",
        json_schema_extra={"enum": list(Standing.values)},
    )
    status: str = Field(
        description="What it was published as. This never changes, so go by `standing`.",
        json_schema_extra={"enum": [*Snapshot.Status.values, Snapshot.DRAFT]},
    )
    synthetic: bool
    private: bool
    published_at: Timestamp
    withdrawn: PublishedWithdrawal | None
    notices: list[PublishedNotice] = Field(
        description="What came to light later, such as that the judge's pass is out of date (`lapsed`)."
    )


class Leaderboard(SnapshotContent, LeaderboardSummary):
    """A whole snapshot."""


def every_snapshot() -> QuerySet[Snapshot]:
    """Private and withdrawn ones too, newest first."""
    noticed = Exists(Notice.objects.filter(snapshot=OuterRef("pk")))
    snapshots = Snapshot.objects.select_related("withdrawal").annotate(
        has_notices=noticed,
        series=F("study__series"),
        crisis_line=F("study__crisis_line"),
        crisis_link=F("study__crisis_link"),
    )
    return snapshots.defer("details").order_by("-pk")


def ever_public() -> QuerySet[Snapshot]:
    return every_snapshot().filter(partner=None)


def history(slug: str) -> QuerySet[Snapshot]:
    """A study's public snapshots that have not been withdrawn, newest first."""
    return ever_public().filter(slug=slug, withdrawal=None)


def latest_of_each_study() -> QuerySet[Snapshot]:
    live = Snapshot.objects.filter(partner=None, withdrawal=None)
    latest = live.values("slug").annotate(latest=Max("pk")).values("latest")
    return every_snapshot().filter(pk__in=latest).defer("content").order_by("slug")


def latest_among(snapshots: QuerySet[Snapshot]) -> Snapshot | None:
    """The newest that is not withdrawn or, if all are withdrawn, the newest of those."""
    return snapshots.filter(withdrawal=None).first() or snapshots.first()


def is_withdrawn(snapshot: Snapshot) -> bool:
    return hasattr(snapshot, "withdrawal")


def notices_of(snapshot: Snapshot) -> list[Notice]:
    # A snapshot that is known to have none costs no query.
    return list(snapshot.notices.all()) if snapshot.pk and getattr(snapshot, "has_notices", True) else []


def summary(snapshot: Snapshot) -> LeaderboardSummary:
    withdrawn = None
    if is_withdrawn(snapshot):
        withdrawn = PublishedWithdrawal(
            at=snapshot.withdrawal.at.isoformat(), reason=snapshot.withdrawal.reason
        )
    return LeaderboardSummary(
        snapshot=snapshot.pk,
        study=snapshot.slug,
        title=snapshot.title,
        standing=snapshot.standing.value,
        status=snapshot.status,
        synthetic=snapshot.synthetic,
        private=snapshot.partner_id is not None,
        published_at=snapshot.published_at.isoformat(),
        withdrawn=withdrawn,
        notices=[
            PublishedNotice(at=notice.at.isoformat(), kind=notice.kind, text=notice.text)
            for notice in notices_of(snapshot)
        ],
    )


def document(snapshot: Snapshot) -> Leaderboard:
    return Leaderboard(**dict(summary(snapshot)), **dict(snapshot.results))


def standing_in_words(snapshot: Snapshot) -> str:
    words = snapshot.standing.label.capitalize()
    if snapshot.is_no_longer_validated:
        return f"{words}: no longer validated"
    return f"{words}: not validated" if snapshot.standing == Standing.PROVISIONAL else words


def caption(snapshot: Snapshot) -> str:
    """What must travel with any figure that is taken off the page."""
    day = format_date(timezone.localtime(snapshot.published_at), "j F Y")
    parts = [
        standing_in_words(snapshot),
        "Corrected scores" if snapshot.results.correction else "",
        "See its notices" if getattr(snapshot, "has_notices", False) else "",
        "Private" if snapshot.partner_id else "",
        "Synthetic data" if snapshot.synthetic else "",
        f"Snapshot {snapshot.pk}, {day}" if snapshot.pk else day,
    ]
    return " · ".join(filter(None, parts))
