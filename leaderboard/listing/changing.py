"""Lists or unlists transcripts. Whatever could flatter a judge or a configuration is made public, with a reason."""

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from analytics.calibration import PASS, current_calibration
from analytics.explorer.matching import transcripts_with_ids
from analytics.panels import load_panel
from analytics.scoring.names import describe_configurations
from judges.models import Verdict
from leaderboard.listing.effects import BoardRow, Effects, GateState
from leaderboard.omissions import rated_transcripts
from leaderboard.statements import public_text
from simulation.conversations.pending import simulation_locked, targets_of
from studies.accounts.models import User
from studies.bulk import insert_rows
from studies.errors import InputError, Refusal
from studies.holdings import delete_rows
from studies.holdout import split_new_clusters, stop_waiting
from studies.models import HoldoutEvent, Split, Study
from studies.transcripts.models import Omission, Purpose, Transcript


def effects_of(study: Study, transcripts: QuerySet[Transcript], *, unlisted: bool) -> Effects:
    """Found by making the change and taking it back, so that what is said is what would happen."""
    with simulation_locked(study):
        effects = _change(study, transcripts, unlisted, "", None)
        transaction.set_rollback(True)
    return effects


def change_listing(
    study: Study,
    transcripts: QuerySet[Transcript],
    *,
    unlisted: bool,
    reason: str = "",
    actor: User | None = None,
) -> Effects:
    with simulation_locked(study):
        effects = _change(study, transcripts, unlisted, public_text(reason), actor)
        effects.check_reason(reason)
    return effects


def _change(
    study: Study, transcripts: QuerySet[Transcript], unlisted: bool, reason: str, actor: User | None
) -> Effects:
    ids = list(
        transcripts.filter(purpose=Purpose.BENCHMARK, unlisted=not unlisted).values_list("pk", flat=True)
    )
    if not ids:
        raise InputError(
            f"None of these transcripts is {'listed' if unlisted else 'unlisted'}, so there is nothing to change."
        )
    moved = transcripts_with_ids(study, ids)
    rated = moved.filter(pk__in=rated_transcripts(study))
    before = _gate(study) if rated.exists() else None
    moved.update(unlisted=unlisted)
    kin = _of_the_same_configurations(study, moved)
    _keep_random_samples_whole(kin)
    if not unlisted:
        split_new_clusters(
            study, stop_waiting(study.clusters.filter(pk__in=moved.values("cluster"))).values()
        )
    _record_omissions(moved, kin, unlisted, reason)
    rows = _board_rows(study, moved, kin)
    for pk, row in rows.items():
        # The rest of a simulation follows, once all of its transcripts are on one side.
        if not (row.listed and row.unlisted):
            targets_of(study).filter(configuration=pk).update(unlisted=unlisted)
    logged = _log(study, moved, rated, unlisted, reason, actor)
    return Effects(
        unlisted, len(ids), rated.count(), list(rows.values()), before, before and _gate(study), logged
    )


def _gate(study: Study) -> GateState:
    """It holds no figure of a judge's, so it is no holdout test."""
    results = (
        (judge.name, current_calibration(study, judge)) for judge in study.judges.select_related("version")
    )
    passing = {name for name, result in results if result and result.decision == PASS}
    return GateState(len(load_panel(study, Split.HOLDOUT).transcript_ids), passing)


def _of_the_same_configurations(study: Study, moved: QuerySet[Transcript]) -> QuerySet[Transcript]:
    ids = set(moved.values_list("configuration", flat=True).distinct())
    same = Q(configuration__in=ids - {None})
    return study.transcripts.benchmark().filter(same | Q(configuration=None) if None in ids else same)


def _keep_random_samples_whole(kin: QuerySet[Transcript]) -> None:
    dropped = kin.filter(unlisted=True, rounds__random_draw__isnull=False)
    shown = kin.filter(unlisted=False)
    if set(dropped.values_list("configuration").distinct()) & set(
        shown.values_list("configuration").distinct()
    ):
        raise Refusal(
            "That would leave part of a random sample unlisted, and what is left would not be random. "
            "Keep the drawn transcripts listed, or unlist their whole configuration."
        )


def _record_omissions(
    moved: QuerySet[Transcript], kin: QuerySet[Transcript], unlisted: bool, reason: str
) -> None:
    """Listing a configuration's best transcripts comes to the same as unlisting its worst."""
    if not unlisted:
        delete_rows(Omission.objects.filter(transcript__in=moved))
    left_out = (moved if unlisted else kin.filter(unlisted=True)).filter(omission=None)
    ids = list(left_out.values_list("pk", flat=True))
    insert_rows(Omission._meta.db_table, ["transcript_id", "reason"], ((pk, reason) for pk in ids))


def _board_rows(study: Study, moved: QuerySet[Transcript], kin: QuerySet[Transcript]) -> dict[int, BoardRow]:
    changed = dict(moved.values_list("configuration").annotate(Count("pk")))
    counts = list(
        kin.values_list("configuration")
        .annotate(Count("pk"), hidden=Count("pk", filter=Q(unlisted=True)), omitted=Count("omission"))
        .order_by("configuration")
    )
    names = describe_configurations(study, [pk or 0 for pk, *_ in counts])
    return {
        pk or 0: BoardRow(name["configuration"], changed[pk], total - hidden, hidden, omitted)
        for name, (pk, total, hidden, omitted) in zip(names, counts, strict=True)
    }


def _log(
    study: Study,
    moved: QuerySet[Transcript],
    rated: QuerySet[Transcript],
    unlisted: bool,
    reason: str,
    actor: User | None,
) -> int:
    """Returns how many holdout transcripts the entry is about, or 0 if none is needed.

    Verdicts on unrated holdout transcripts can be read, so taking out a judged one counts as well as a rated one.
    """
    chosen = Q(pk__in=rated)
    if unlisted:
        chosen |= Q(pk__in=Verdict.objects.filter(version__study=study).values("transcript"))
    if count := moved.filter(chosen, cluster__split=Split.HOLDOUT).count():
        detail = {
            "unlisted": unlisted,
            "transcripts": count,
            "rated": rated.filter(cluster__split=Split.HOLDOUT).count(),
            "reason": reason,
        }
        study.holdout_events.create(kind=HoldoutEvent.Kind.LISTING, actor=actor, detail=detail)
    return count
