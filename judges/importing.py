"""Verdicts of a judge that was run elsewhere. Such a judge is known only by its verdicts, and hashed by them."""

from dataclasses import replace

from judges.juries.combining import combine
from judges.juries.freezing import carry_juries
from judges.models import JudgeVersion, Verdict
from judges.verdicts import packed_verdicts
from judges.versions import freeze_version, name_version
from studies.bulk import insert_like
from studies.errors import InputError
from studies.hashing import content_hash
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import FAILED, pack, unpack
from studies.transcripts.answer_files import Sheet, answers_of, overlay
from studies.transcripts.imports import UNDONE, require_not_undone
from studies.transcripts.turns import rubrics_for


class VerdictImport:
    """One judge's sheets. Making it only reads, and so needs no lock."""

    def __init__(self, study: Study, sheets: list[Sheet], name: str, revise: bool) -> None:
        self.study, self.sheets, self.name, self.revise = study, sheets, name, revise
        self._work_out()

    def store(self, result: ImportResult) -> None:
        study, name = self.study, self.name
        with locked(study):
            require_not_undone(study, self.rows)
            if self._earlier() != self.earlier:
                self._work_out()
            result.include(self.counts)
            if self.is_unchanged:
                return
            judge = study.judges.filter(name=name.strip()).first()
            if judge and judge.version.is_jury:
                raise InputError(f"{name!r} is a jury. Import verdicts under the name of one of its members.")
            if judge and not judge.version.run_elsewhere:
                raise InputError(
                    f"The judge {name!r} is run by Calibrant. Give imported verdicts another name."
                )
            version = self._freeze()
            if judge and self.earlier:
                result.notes += carry_juries(study, judge.name, judge.version, version)

    def _earlier(self) -> tuple[JudgeVersion, int] | None:
        """The judge's version, if it is on this rubric, and how many verdicts that has."""
        judge = self.study.judges.filter(name=self.name.strip()).first()
        if not judge or judge.version.rubric_version.hash != self.study.rubric_version.hash:
            return None
        return judge.version, judge.version.verdicts.count()

    def _work_out(self) -> None:
        rubrics = rubrics_for(self.study.rubric, (sheet.transcript_id for sheet in self.sheets))
        self.earlier, self.counts = self._earlier(), ImportResult()
        stored = packed_verdicts(self.earlier[0]) if self.earlier else {}
        rows = dict(stored)
        for sheet in self.sheets:
            before, rubric = rows.get(sheet.transcript_id), rubrics[sheet.transcript_id]
            if before is not None:
                given = answers_of(rubric, unpack(before))
                answers = overlay(sheet, given, revise=self.revise, whose=f"the judge {self.name!r}")
                sheet = replace(sheet, answers=answers, failed=sheet.failed and not answers)
            rows[sheet.transcript_id] = pack(sheet.codes(rubric))
            self.counts.count(before, rows[sheet.transcript_id])
        self.is_unchanged = rows == stored
        # In the order of their indexes, they are stored sooner.
        self.rows = dict(sorted(rows.items()))
        keys = dict(self.study.transcripts.values_list("pk", "key"))
        if rows.keys() - keys.keys():
            raise InputError(UNDONE)
        self.hash = content_hash({keys[pk]: packed for pk, packed in rows.items()})

    def _freeze(self) -> JudgeVersion:
        rows = self.rows
        version, is_new = freeze_version(self.study, {"verdicts": self.hash}, endpoint=None)
        if not is_new:
            # One that came from an earlier edition brought only its verdicts on rated transcripts.
            rows = {pk: rows[pk] for pk in sorted(rows.keys() - packed_verdicts(version).keys())}
        if is_new or rows:
            failure = pack([FAILED])
            insert_like(
                Verdict(version=version),
                ["transcript_id", "packed", "failed", "counts"],
                ((pk, row, failure in row, failure not in row) for pk, row in rows.items()),
            )
            for seat in version.seats_held.all():
                combine(seat.jury, list(rows))
        return name_version(self.study, self.name, version).version
