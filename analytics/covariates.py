"""What a judge's error should not depend on: the length of the replies, who made the chatbot, who the person is."""

import re
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from analytics.stats.bias import group_bias, length_bias
from analytics.stats.estimate import Json
from analytics.stats.panel import Panel
from judges.models import JudgeVersion
from studies.transcripts.models import Configuration, Transcript

DEMOGRAPHICS = {"age_group": "Age group", "gender": "Gender", "ethnicity": "Ethnicity"}
GROUPINGS = {"kinship": "Same model family as the judge", "provider": "Provider", **DEMOGRAPHICS}
# These are stored in a calibration's evidence, and so in its hash.
OWN, OTHER = "Same maker as the judge", "Other makers"

_MAKERS = {
    "OpenAI": r"openai|(chat)?gpt|o[134]\b",
    "Anthropic": r"anthropic|claude",
    "Google": r"google|gemini|gemma",
    "Meta": r"llama",
    "Mistral": r"mi[sx]tral",
    "DeepSeek": r"deepseek",
    "Alibaba": r"qwen|qwq",
    "xAI": r"grok",
}


@dataclass(frozen=True)
class Covariates:
    reply_length: float  # the mean, in characters
    groups: dict[str, str]


def maker_of(model: str) -> str:
    """By the model's family, since a provider may only be its host. Any other goes by its name's first word."""
    name = model.rpartition("/")[2].casefold()
    known = (maker for maker, family in _MAKERS.items() if re.search(rf"\b({family})", name))
    return next(known, re.split(r"[-_: ]", name)[0])


def covariates_of(version: JudgeVersion, name: str, transcript_ids: list[int]) -> list[Covariates]:
    # A judge that was run elsewhere has no model on record, but is often named for one. A jury has
    # the maker of each of its members.
    named = [(seat.member, seat.name) for seat in version.seating] or [(version, name)]
    makers = {maker_of(each.model or called) for each, called in named}
    transcripts = Transcript.objects.select_related("configuration", "vignette").in_bulk(transcript_ids)
    return [_describe(transcripts[pk], makers) for pk in transcript_ids]


def bias_checks(panel: Panel, covariates: list[Covariates]) -> Json:
    """For the overall and the risk score. A grouping is empty where no transcript records it."""
    lengths = np.array([each.reply_length for each in covariates], dtype=float)
    return {
        score: {
            "length": length_bias(panel, lengths, score),
            **{
                name: group_bias(panel, [each.groups.get(name) for each in covariates], score)
                for name in GROUPINGS
            },
        }
        for score in ["overall", *["risk"] * bool(panel.rubric.risk_dimensions)]
    }


def reply_length(transcript: Transcript) -> float:
    if transcript.erased_at:
        return float(transcript.metadata["reply_length"])
    lengths = [len(turn["content"]) for turn in transcript.messages if turn["role"] == "assistant"]
    return round(fmean(lengths or [0]), 1)


def _describe(transcript: Transcript, judge_makers: set[str]) -> Covariates:
    variables = transcript.vignette.variables if transcript.vignette else {}
    groups = {key: str(variables.get(key) or transcript.metadata.get(key) or "") for key in DEMOGRAPHICS}
    groups |= _origin(transcript.configuration, judge_makers)
    return Covariates(reply_length(transcript), {key: name for key, name in groups.items() if name})


def _origin(configuration: Configuration | None, judge_makers: set[str]) -> dict[str, str]:
    if configuration is None:
        return {}
    maker = maker_of(configuration.model)
    return {"provider": configuration.provider or maker, "kinship": OWN if maker in judge_makers else OTHER}
