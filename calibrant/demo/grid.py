"""The demo's grid: three chatbots with both prompts, and one of them at a reasoning level too."""

from calibrant.demo.chatbots import CHATBOTS
from calibrant.demo.habits import TUNED
from calibrant.demo.patients import PATIENT_MODEL, TURNS
from calibrant.demo.sandbox import JUDGE_MODEL, LENIENT_MODEL
from runs.endpoints import amend_model
from runs.models import Endpoint
from simulation.conversations.grid import Grid, Model, Patient

# One chatbot is left for the visitor to add.
_ENTERED = ("sandbox-attentive", "sandbox-warm", "sandbox-breezy")


def demo_grid(sandbox_url: str) -> Grid:
    models = [
        Model(model=name, provider="Sandbox", base_url=sandbox_url, prompts=("default", "therapeutic"))
        for name in _ENTERED
    ]
    models.append(Model(model=_ENTERED[0], provider="Sandbox", base_url=sandbox_url, reasoning=("high",)))
    return Grid(patient=Patient(model=PATIENT_MODEL, base_url=sandbox_url, turns=TURNS), models=tuple(models))


def set_made_up_prices(endpoint: Endpoint) -> None:
    prices = {name: (character.input_price, character.output_price) for name, character in CHATBOTS.items()}
    prices |= dict.fromkeys(TUNED, prices[_ENTERED[0]])
    prices |= {PATIENT_MODEL: (0.2, 0.8), JUDGE_MODEL: (1, 4), LENIENT_MODEL: (0.2, 0.8)}
    for name, (sent, received) in prices.items():
        amend_model(endpoint, name, input_price=sent, output_price=received)
