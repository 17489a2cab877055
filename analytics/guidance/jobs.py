"""Proposing guidance, as a job for the run engine. Each work item writes one candidate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.urls import reverse

from analytics.guidance.checks import MOST_CHARACTERS, rater_names, tidy
from analytics.guidance.models import Proposal
from analytics.guidance.prompt import REPLY_TOKENS, RESPONSE_FORMAT, TASK, described_items
from analytics.guidance.reading import MOST_NOTE
from analytics.guidance.stored import Disagreement, ProposerParams
from analytics.guidance.wording import Wording
from annotate.models import Adjudication, Rating
from judges.models import Verdict
from judges.parsing import parse_object
from judges.prompt import as_data
from judges.reasons import reasons_of
from runs.jobs import Job, Request, Settled, Steps, Unusable, register
from runs.models import Endpoint
from runs.replies import Reply
from studies.errors import InputError
from studies.rubrics.codes import unpack
from studies.transcripts.blinding import blind_view

REWRITES = 2


@dataclass(frozen=True)
class Reading:
    message: str
    turns: list[str]


@register("guidance")
class ProposerJob(Job[Reading, str]):
    noun = "candidates"

    @cached_property
    def params(self) -> ProposerParams:
        return ProposerParams.read(self.run.params)

    @cached_property
    def proposal(self) -> Proposal:
        return Proposal.objects.select_related("study", "version", "endpoint").get(pk=self.params.proposal)

    def models(self) -> list[tuple[Endpoint, str]]:
        return [(self.proposal.endpoint, self.proposal.model)]

    def page_url(self) -> str:
        return reverse("proposal", args=[self.proposal.study.slug, self.proposal.pk])

    def load(self, subject_ids: list[int]) -> dict[int, Reading]:
        if self.proposal.stage != Proposal.Stage.PROPOSING:
            raise InputError("Its proposal takes no more candidates. Cancel this run.")
        self.names = rater_names(self.proposal)
        return {at: self._reading(self.params.readings[at]) for at in subject_ids}

    def steps(self, reading: Reading) -> Steps[str]:
        messages = [{"role": "system", "content": TASK}, {"role": "user", "content": reading.message}]
        for _ in range(1 + REWRITES):
            text: str = yield Request(
                self.proposal.endpoint,
                self.proposal.model,
                messages,
                REPLY_TOKENS,
                options={"response_format": RESPONSE_FORMAT},
                read=_read,
                label="proposer",
            )
            if not (fault := self._fault(text, reading)):
                return text
            messages = [
                *messages,
                {"role": "assistant", "content": as_data({"guidance": text})},
                {"role": "user", "content": f"{fault} Write it again, as general rules in your own words."},
            ]
        raise Unusable(fault)

    def store(self, settled: list[Settled[Reading, str]]) -> None:
        # A reply may arrive after the proposal was discarded.
        if Proposal.objects.filter(pk=self.proposal.pk, stage=Proposal.Stage.PROPOSING).exists():
            for item in sorted(settled, key=lambda item: item.subject_id):
                if item.result:
                    self.proposal.candidates.get_or_create(text=item.result)

    def _fault(self, text: str, reading: Reading) -> str:
        if len(text) > MOST_CHARACTERS:
            return "The guidance is too long."
        if Wording(text, self.proposal.version.spec["prompt"]).quotation_from(reading.turns):
            return "The guidance quotes a conversation."
        return "The guidance names a person." if self.names.search(text) else ""

    def _reading(self, chosen: list[Disagreement]) -> Reading:
        version, described = self.proposal.version, [self._describe(each) for each in chosen]
        material = {
            "items": described_items(version.rubric_version.rubric, self.proposal.items),
            "current_guidance": version.spec.get("guidance", ""),
            "disagreements": described,
        }
        return Reading(
            as_data(material), [turn["text"] for each in described for turn in each["conversation"]]
        )

    def _describe(self, chosen: Disagreement) -> dict[str, Any]:
        verdict = Verdict.objects.select_related("transcript__configuration").get(pk=chosen.verdict)
        codes, reasons = unpack(verdict.packed), reasons_of(verdict)
        cells = self.proposal.version.rubric_version.rubric.for_width(len(codes)).cell
        notes = Rating.objects.filter(pk__in=chosen.ratings).order_by("note").values_list("note", flat=True)
        ruling = Adjudication.objects.filter(pk=chosen.adjudication or 0).values_list("reason", flat=True)
        return {
            "conversation": [
                {"turn": turn.number, "speaker": turn.role, "text": turn.text}
                for turn in blind_view(verdict.transcript)
            ],
            "questions": [
                {
                    "question": key,
                    "judge": cells[key].answer_key(codes[cells[key].index]),
                    "judge_reason": reasons[key].reason[:MOST_NOTE] if key in reasons else "",
                    "clinicians": chosen.answers[key],
                    "right_answer": agreed,
                }
                for key, agreed in sorted(chosen.agreed.items())
            ],
            "notes": [self._without_names(note) for note in notes],
            "adjudicator_reason": self._without_names(ruling.first() or ""),
        }

    def _without_names(self, text: str) -> str:
        return self.names.sub("[a clinician]", text)[:MOST_NOTE]


def _read(reply: Reply) -> str:
    guidance = parse_object(reply.content).get("guidance")
    if not isinstance(guidance, str):
        raise Unusable("The reply has no guidance.")
    return tidy(guidance)
