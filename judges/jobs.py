"""Judging, as a job for the run engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.db import connection
from django.urls import reverse
from pydantic import Field

from judges.examples import load_names, system_prompt, turns_for
from judges.juries.combining import update_juries
from judges.juries.job import JuryJob
from judges.models import JudgeVersion, Seat, Verdict
from judges.parsing import PARSER_VERSION, ParsedAnswer, checks_out, parse_object, read_answers
from judges.prompt import question_message, response_format
from judges.stages import (
    MORE_TOKENS,
    TOKENS_A_CELL,
    gating_items,
    next_cells,
    reply_allowance,
    rubric_over,
    settled_for,
)
from judges.turn_checks import quotes_own_turn, require_own_turns
from runs.engine import rows
from runs.jobs import Job, Questions, Request, Settled, Steps, Unusable, register
from runs.models import Endpoint, Run
from runs.replies import Reply
from studies.documents import StoredDocument
from studies.errors import InputError
from studies.rubrics.codes import FAILED, UNANSWERED, pack
from studies.rubrics.rubric import Cell
from studies.transcripts.blinding import Turn, view_number
from studies.transcripts.models import Transcript
from studies.transcripts.turns import rubrics_for


class JudgeParams(StoredDocument):
    version: int = Field(description="The id of the judge version.")
    repeat: bool = False


@dataclass(frozen=True)
class Judgement:
    packed: str
    unverified_citations: list[str]


def endpoint_of(version: JudgeVersion) -> Endpoint:
    """Refuses a version that cannot be run with the settings that it was frozen with."""
    if version.is_jury:
        raise InputError(
            "This judge is a jury, and has no model of its own to call. Choose one of its members."
        )
    if version.endpoint is None:
        raise InputError("This judge was run elsewhere. Import its verdicts instead.")
    if version.spec.get("example_erased"):
        raise InputError("One of this judge's worked examples was erased. Define it again to run it.")
    return version.endpoint


@register("judge")
def _job_for(run: Run) -> Job[Any, Any]:
    is_jury = Seat.objects.filter(jury=run.params.get("version")).exists()
    return JuryJob(run, JudgeJob) if is_jury else JudgeJob(run)


# The subject is None for a transcript that was erased, or judged by another run, since this one was launched.
class JudgeJob(Job[list[Turn] | None, Judgement | None]):
    noun = "transcripts"

    @cached_property
    def params(self) -> JudgeParams:
        return JudgeParams.read(self.run.params)

    @cached_property
    def version(self) -> JudgeVersion:
        return JudgeVersion.objects.select_related("endpoint", "rubric_version").get(pk=self.params.version)

    @cached_property
    def instructions(self) -> str:
        return system_prompt(self.version)

    @cached_property
    def views(self) -> dict[int, int]:
        """The view in which each transcript was loaded: the study's names may change before it is stored."""
        return {}

    def models(self) -> list[tuple[Endpoint, str]]:
        return [(endpoint_of(self.version), self.version.model)]

    def page_url(self) -> str:
        return reverse("run", args=[self.version.study.slug, self.run.pk])

    def load(self, subject_ids: list[int]) -> dict[int, list[Turn] | None]:
        # Read here, where a fault of the database is waited out, and not in `steps`.
        self.endpoint, self.system = (
            endpoint_of(self.version),
            {"role": "system", "content": self.instructions},
        )
        judged = set() if self.params.repeat else self._judged(subject_ids)
        transcripts = Transcript.objects.filter(pk__in=subject_ids).select_related("configuration")
        self.names = load_names(self.version)
        self.views |= dict.fromkeys(subject_ids, view_number(self.names))
        return {
            transcript.pk: None
            if transcript.erased_at or transcript.pk in judged
            else turns_for(self.version, transcript)
            for transcript in transcripts.only(
                "messages", "metadata", "configuration", "erased_at", "model_since"
            )
        }

    def steps(self, turns: list[Turn] | None) -> Steps[Judgement | None]:
        if turns is None:
            return None
        if not turns:
            raise Unusable("The transcript has no turns to judge.")
        rubric = rubric_over(self.version.rubric_version.rubric, turns)
        codes, unverified = rubric.filled(UNANSWERED), []
        settled: dict[str, str] = {}
        while cells := next_cells(rubric, codes, self.version.spec.get("max_questions")):
            answers: dict[Cell, ParsedAnswer] = yield self._request(turns, cells, codes, settled)
            gates = gating_items(rubric)
            for cell, answer in answers.items():
                codes[cell.index] = answer.code
                if cell.item.key in gates:
                    settled[cell.key] = cell.answer_key(answer.code)
                if not (checks_out(answer, turns) and quotes_own_turn(cell, answer, turns)):
                    unverified.append(cell.key)
        return Judgement(pack(rubric.resolve(codes)), unverified)

    def store(self, settled: list[Settled[list[Turn] | None, Judgement | None]]) -> None:
        if connection.features.has_select_for_update:
            # Two runs of one version must agree on which verdict came first.
            JudgeVersion.objects.select_for_update(no_key=True).values_list("pk").get(pk=self.version.pk)
        transcript_ids = [item.subject_id for item in settled]
        earlier = rows.select(Verdict, version_id=self.version.pk, transcript_id=transcript_ids)
        judged = {verdict.transcript_id for verdict in earlier if verdict.counts}
        # A failure on a transcript that has since been erased stands, as its verdict would.
        decided = judged | {item.subject_id for item in settled if item.result or item.failure}
        if retried := [
            each.pk for each in earlier if each.run_id == self.run.pk and each.transcript_id in decided
        ]:
            Verdict.objects.filter(pk__in=retried, failed=True).delete()
        failed = rubrics_for(self.version.rubric_version.rubric, (i.subject_id for i in settled if i.failure))
        failures = {pk: Judgement(pack(rubric.filled(FAILED)), []) for pk, rubric in failed.items()}
        rows.insert(
            [
                Verdict(
                    version_id=self.version.pk,
                    run_id=self.run.pk,
                    transcript_id=item.subject_id,
                    packed=judgement.packed,
                    unverified_citations=judgement.unverified_citations,
                    failed=bool(item.failure),
                    repeat=self.params.repeat,
                    counts=not (item.failure or self.params.repeat or item.subject_id in judged),
                    parser_version=PARSER_VERSION,
                    blinding_version=self.views[item.subject_id],
                )
                for item in settled
                if (judgement := item.result or failures.get(item.subject_id))
            ]
        )
        if not self.params.repeat and rows.select(Seat, member_id=self.version.pk):
            update_juries(self.version, transcript_ids)

    def _judged(self, transcript_ids: list[int]) -> set[int]:
        earlier = rows.select(Verdict, version_id=self.version.pk, transcript_id=transcript_ids)
        return {verdict.transcript_id for verdict in earlier if verdict.counts}

    def _request(
        self, turns: list[Turn], cells: tuple[Cell, ...], codes: list[int], settled: dict[str, str]
    ) -> Request:
        spec, rubric = self.version.spec, rubric_over(self.version.rubric_version.rubric, turns)
        question = question_message(turns, cells, settled_for(rubric, cells, settled))

        def only(count: int) -> Request:
            return self._request(turns, next_cells(rubric, codes, count), codes, settled)

        return Request(
            self.endpoint,
            spec["model"],
            [self.system, {"role": "user", "content": question}],
            spec.get("max_tokens") or reply_allowance(cells),
            options={"response_format": response_format(cells), **spec["sampling"]},
            read=partial(_read, cells, turns),
            extras=spec.get("extras", {}),
            questions=Questions(len(cells), TOKENS_A_CELL, only),
            more_tokens=0 if spec.get("max_tokens") else MORE_TOKENS,
        )


def _read(cells: Sequence[Cell], turns: list[Turn], reply: Reply) -> dict[Cell, ParsedAnswer]:
    answers = read_answers(reply.content, cells)
    if any(cell.turn for cell in cells):
        require_own_turns(answers, parse_object(reply.content), turns)
    return answers
