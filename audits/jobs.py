"""The run engine looks here for the audits' jobs."""

from audits.gap.job import GapJob
from audits.gap.tuning import jobs as tuning
from audits.preference.job import PreferenceJob
from audits.preference.reward_model import RewardModelJob
from audits.replacement.job import ReplacementJob
from audits.replacement.judge_job import JudgeReplacementJob
from audits.steering.job import SteeringJob

__all__ = [
    "GapJob",
    "JudgeReplacementJob",
    "PreferenceJob",
    "ReplacementJob",
    "RewardModelJob",
    "SteeringJob",
    "tuning",
]
