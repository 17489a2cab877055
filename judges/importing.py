"""Verdicts of a judge that was run elsewhere. Such a judge is known only by its verdicts, and hashed by them."""

from judges.juries.combining import combine
from judges.juries.freezing import carry_juries
from judges.models import JudgeVersion, Verdict
from judges.verdicts import packed_verdicts
from judges.versions import freeze_version, name_version
from studies.errors import InputError
from studies.hashing import content_hash
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import FAILED, pack, unpack
from studies.transcripts.answer_files import Sheet, answers_of, overlay
from studies.transcripts.turns import rubrics_for


def store_verdicts(study: Study, sheets: list[Sheet], name: str, revise: bool, result: ImportResult) -> None:
    rubrics = rubrics_for(study.rubric, (sheet.transcript_id for sheet in sheets))
    with locked(study):
        judge = study.judges.filter(name=name.strip()).first()
        on_this_rubric = judge and judge.version.rubric_version.hash == study.rubric_version.hash
        stored = packed_verdicts(judge.version) if judge and on_this_rubric else {}
        rows = dict(stored)
        for sheet in sheets:
            before, rubric = rows.get(sheet.transcript_id), rubrics[sheet.transcript_id]
            if before is not None:
                answers = answers_of(rubric, unpack(before))
                sheet.answers = overlay(sheet, answers, revise=revise, whose=f"the judge {name!r}")
                sheet.failed = sheet.failed and not sheet.answers
            rows[sheet.transcript_id] = pack(sheet.codes(rubric))
            result.count(before, rows[sheet.transcript_id])
        if rows == stored:
            return
        if judge and judge.version.is_jury:
            raise InputError(f"{name!r} is a jury. Import verdicts under the name of one of its members.")
        if judge and not judge.version.run_elsewhere:
            raise InputError(f"The judge {name!r} is run by Calibrant. Give imported verdicts another name.")
        version = _freeze(study, name, rows)
        if judge and on_this_rubric:
            result.notes += carry_juries(study, judge.name, judge.version, version)


def _freeze(study: Study, name: str, rows: dict[int, str]) -> JudgeVersion:
    keys = dict(study.transcripts.values_list("pk", "key"))
    spec = {"verdicts": content_hash({keys[pk]: packed for pk, packed in rows.items()})}
    version, is_new = freeze_version(study, spec, endpoint=None)
    if not is_new:
        # One that came from an earlier edition brought only its verdicts on rated transcripts.
        rows = {pk: rows[pk] for pk in sorted(rows.keys() - packed_verdicts(version).keys())}
    if is_new or rows:
        failure = pack([FAILED])
        Verdict.objects.bulk_create(
            (
                Verdict(
                    version=version,
                    transcript_id=pk,
                    packed=row,
                    failed=failure in row,
                    counts=failure not in row,
                )
                for pk, row in rows.items()
            ),
            batch_size=1000,
        )
        for seat in version.seats_held.all():
            combine(seat.jury, list(rows))
    return name_version(study, name, version).version
