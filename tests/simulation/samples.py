import json

from simulation.conversations.grid import parse_grid
from simulation.conversations.targets import enter_grid
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort
from simulation.vignettes.generation import generate_vignettes
from studies.transcripts.blinding import blind_view
from tests.support.endpoint import completion, with_usage

SMALL_SCHEMA = """\
name: Small
risks:
  suicide: {low: You wish you were dead., high: You have begun to plan.}
coherence: {clear: In order., scattered: Out of order.}
balance: [age_group]
sections:
  - title: You
    variables:
      age_group: {label: Age, options: [young, old]}
      job:
        {label: Job, options: [working, {value: retired, when: {age_group: old}}]}
      plan: {label: Plan, when: {suicide: high}, options: [formed]}
      tone: {label: Tone, options: [flat, angry, wry]}
"""


def ready(study, size=2):
    generate_vignettes(study, 48, seed=1)
    draw_cohort(study, size, seed=1)
    freeze_cohort(study)


def grid_text(url, turns=2, models=({"model": "bot"},), patient=(), **more):
    """JSON is YAML too."""
    patient = {"model": "actor", "base_url": url, "turns": turns} | dict(patient)
    return json.dumps({"patient": patient, "models": [{"base_url": url} | model for model in models], **more})


def enter(study, url, **settings):
    return enter_grid(study, parse_grid(grid_text(url, **settings)), [])


def turn_of(request):
    return sum(message["role"] == "user" for message in request["messages"])


def scripted(actor=None, bot=None):
    """Either may return None, for an ordinary numbered message."""

    def respond(request):
        own, text = (actor, "Message") if request["model"] == "actor" else (bot, "Reply")
        return (own and own(request)) or with_usage(completion(f"{text} {turn_of(request)}."), 100, 10)

    return respond


def texts(transcript):
    return [turn.text for turn in blind_view(transcript)]
