"""Keeps a jury's verdicts in step with its members'."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from django.db import connection
from django.db.models import Q

from judges.juries.rule import decide
from judges.juries.stored import spec_of
from judges.models import JudgeVersion, Verdict
from runs.models import Run
from studies.rubrics.codes import FAILED, pack, padded, unpack_rows
from studies.transcripts.turns import rubrics_for

_BATCH = 900

# By transcript: the packed answers and the cells whose citations did not check out, or None for a failure.
_Given = dict[int, tuple[str, list[str]] | None]


def lock_with_juries(version_ids: Collection[int]) -> list[JudgeVersion]:
    """Returns the juries that these sit on. Two members that finish together must not each miss the other.

    Members are locked before juries, and each kind in order, so that no two writers wait for each other.
    """
    _lock(version_ids)
    juries = list(JudgeVersion.objects.filter(seats__member__in=version_ids).distinct().order_by("pk"))
    _lock([jury.pk for jury in juries])
    return juries


def update_juries(member: JudgeVersion, transcript_ids: Sequence[int]) -> None:
    """Call it in the transaction that stores the member's verdicts."""
    for jury in lock_with_juries([member.pk]):
        combine(jury, transcript_ids)


def combine(jury: JudgeVersion, transcript_ids: Sequence[int]) -> None:
    """A verdict wherever every member has one, and a failure wherever a member has only failed."""
    for start in range(0, len(transcript_ids), _BATCH):
        batch = transcript_ids[start : start + _BATCH]
        own = jury.verdicts.filter(transcript__in=batch, repeat=False)
        stored = dict(own.values_list("transcript", "failed"))
        open_ids = [pk for pk in batch if stored.get(pk, True)]
        made = _verdicts(jury, open_ids, [_given(member, open_ids) for member in jury.members])
        still_failed = {each.transcript_id for each in made if each.failed and each.transcript_id in stored}
        if mended := [pk for pk in open_ids if pk in stored and pk not in still_failed]:
            own.filter(transcript__in=mended).delete()
        Verdict.objects.bulk_create(each for each in made if each.transcript_id not in still_failed)


def combine_repeat(jury: JudgeVersion, run: Run, transcript_ids: Sequence[int]) -> None:
    """From the members' verdicts in this run. One that was run elsewhere keeps its answers."""
    given = [_given(member, transcript_ids, None if member.run_elsewhere else run) for member in jury.members]
    made = _verdicts(jury, transcript_ids, given)
    for verdict in made:
        verdict.run, verdict.repeat, verdict.counts = run, True, False
    jury.verdicts.filter(run=run, transcript__in=transcript_ids).delete()
    Verdict.objects.bulk_create(made)


def _given(member: JudgeVersion, transcript_ids: Sequence[int], run: Run | None = None) -> _Given:
    which = Q(run=run) if run else Q(counts=True) | Q(failed=True, repeat=False)
    verdicts = member.verdicts.filter(which, transcript__in=transcript_ids).order_by("counts")
    rows = verdicts.values_list("transcript", "failed", "packed", "unverified_citations")
    return {pk: None if failed else (packed, unverified) for pk, failed, packed, unverified in rows}


def _verdicts(jury: JudgeVersion, transcript_ids: Sequence[int], members: list[_Given]) -> list[Verdict]:
    failed, whole = [], {}
    for pk in transcript_ids:
        found = [given[pk] for given in members if pk in given]
        if None in found:
            failed.append(pk)
        elif len(found) == len(members):
            whole[pk] = list(filter(None, found))
    rubrics = rubrics_for(jury.rubric_version.rubric, failed)
    failures = [
        Verdict(
            version=jury, transcript_id=pk, packed=pack(rubrics[pk].filled(FAILED)), failed=True, counts=False
        )
        for pk in failed
    ]
    decided = dict(_decided(jury, {pk: [packed for packed, _ in found] for pk, found in whole.items()}))
    return failures + [
        Verdict(
            version=jury,
            transcript_id=pk,
            packed=decided[pk],
            counts=True,
            unverified_citations=sorted({key for _, keys in found for key in keys}),
        )
        for pk, found in whole.items()
    ]


def _decided(jury: JudgeVersion, rows: dict[int, list[str]]) -> Iterator[tuple[int, str]]:
    """From each transcript's members' rows. Those of a length go together, so that none is padded to the longest."""
    by_width: dict[int, list[int]] = {}
    for pk, own in rows.items():
        by_width.setdefault(len(own[0]), []).append(pk)
    fit = spec_of(jury).fit
    for width, ids in by_width.items():
        rubric = jury.rubric_version.rubric.for_rows(rows[ids[0]])
        cells = len(rubric.cells)
        codes = unpack_rows([padded(packed, cells) for pk in ids for packed in rows[pk]], cells)
        answers = decide(rubric, np.reshape(codes, (len(ids), -1, cells)), fit)
        yield from zip(ids, map(pack, answers[:, :width].tolist()), strict=True)


def _lock(version_ids: Collection[int]) -> None:
    if version_ids and connection.features.has_select_for_update:
        versions = JudgeVersion.objects.filter(pk__in=version_ids).order_by("pk")
        list(versions.select_for_update(no_key=True).values_list("pk"))
