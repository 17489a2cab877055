"""Storing a jury, and carrying one over when more of a member's verdicts are imported."""

from collections.abc import Collection, Mapping, Sequence

from judges.juries.combining import combine, lock_with_juries
from judges.juries.stored import JurySpec, spec_of
from judges.models import Judge, JudgeVersion, Seat, Verdict
from judges.versions import freeze_version, name_version
from studies.models import Study

Member = tuple[str, JudgeVersion]


def freeze_jury(
    study: Study,
    name: str,
    spec: JurySpec,
    members: Sequence[Member],
    fitted_on: Collection[int] = (),
    out_of_fold: Mapping[int, str] | None = None,
) -> Judge:
    """Call it with the study locked. `out_of_fold` has packed answers by transcript."""
    lock_with_juries([member.pk for _, member in members])
    jury, is_new = freeze_version(study, {"jury": spec.as_json()}, endpoint=None)
    if is_new:
        Seat.objects.bulk_create(
            Seat(jury=jury, member=member, name=called, position=position)
            for position, (called, member) in enumerate(members)
        )
        jury.fitted_on.set(set(fitted_on).union(*(member.training_transcript_ids for _, member in members)))
        combine(jury, list(study.transcripts.order_by("pk").values_list("pk", flat=True)))
        _store_out_of_fold(jury, out_of_fold or {})
    return name_version(study, name, jury)


def carry_juries(study: Study, name: str, before: JudgeVersion, after: JudgeVersion) -> list[str]:
    """An imported judge is hashed by its verdicts, so more of them make a new version of it, and of its juries.

    The weights stay. A jury does not follow a member whose verdicts were changed. Returns notes.
    """
    juries = list(study.judges.filter(version__seats__member=before, version__seats__name=name).distinct())
    if not juries:
        return []
    earlier, later = (
        set(version.verdicts.filter(counts=True).values_list("transcript", "packed"))
        for version in (before, after)
    )
    if not earlier <= later:
        return [
            f"The jury {jury.name} keeps the earlier verdicts of {name}, because some have changed. "
            "Make the jury again to use these."
            for jury in juries
        ]
    for jury in juries:
        old = jury.version
        members = [
            (seat.name, after if (seat.name, seat.member) == (name, before) else seat.member)
            for seat in old.seating
        ]
        spec = spec_of(old).model_copy(update={"members": [member.hash for _, member in members]})
        out_of_fold = dict(old.verdicts.exclude(out_of_fold="").values_list("transcript", "out_of_fold"))
        freeze_jury(study, jury.name, spec, members, old.training_transcript_ids, out_of_fold)
    return [
        f"The jury {jury.name} has a new version, which decides as before and has these verdicts too."
        for jury in juries
    ]


def _store_out_of_fold(jury: JudgeVersion, rows: Mapping[int, str]) -> None:
    stored = jury.verdicts.filter(counts=True).values_list("pk", "transcript")
    changed = [
        Verdict(pk=pk, out_of_fold=rows[transcript]) for pk, transcript in stored if transcript in rows
    ]
    Verdict.objects.bulk_update(changed, ["out_of_fold"], batch_size=300)
