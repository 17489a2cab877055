"""What a run is likely to take, worked out before it is launched."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from runs.endpoints import served_model
from runs.models import Endpoint, ServedModel
from studies.advice import Advice

# The usual figure for English. Tokenisers differ, so an estimate is no bound; a budget is.
CHARACTERS_PER_TOKEN = 4
# Of the list price, for a call through a Batch API.
BATCH_SHARE = 0.5


@dataclass(frozen=True)
class PlannedCalls:
    """Calls to one model, with the tokens of all of them together."""

    endpoint: Endpoint
    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class CostEstimate:
    calls: int
    prompt_tokens: int
    completion_tokens: int
    # In US dollars. None if any model has no price.
    cost: float | None
    unpriced: list[str]

    def by_batch(self) -> "CostEstimate":
        return replace(self, cost=self.cost and self.cost * BATCH_SHARE)

    def __str__(self) -> str:
        calls = "1 call" if self.calls == 1 else f"{self.calls:,} calls"
        size = f"About {calls}, {self.prompt_tokens:,} tokens in and {self.completion_tokens:,} out"
        if self.cost is None:
            verb = "has" if len(self.unpriced) == 1 else "have"
            return f"{size}. The cost is unknown, because {', '.join(self.unpriced)} {verb} no price."
        return f"{size}, costing about {dollars(self.cost)}."


def tokens_in(characters: float) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


def estimate(plans: Iterable[PlannedCalls]) -> CostEstimate:
    plans = list(plans)
    costs = [
        served_model(plan.endpoint, plan.model).cost(plan.prompt_tokens, plan.completion_tokens)
        for plan in plans
    ]
    unpriced = sorted({plan.model for plan, cost in zip(plans, costs, strict=True) if cost is None})
    return CostEstimate(
        sum(plan.calls for plan in plans),
        sum(plan.prompt_tokens for plan in plans),
        sum(plan.completion_tokens for plan in plans),
        None if unpriced else sum(cost or 0.0 for cost in costs),
        unpriced,
    )


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def no_price(models: list[ServedModel]) -> str:
    names = ", ".join(sorted({f"{model.name} at {model.endpoint.base_url}" for model in models}))
    return Advice(
        f"A budget needs prices, and none is known for {names}.",
        "A site operator can give them on the Endpoints page. Or go on without a budget.",
        command="Give them with `calibrant endpoint model MODEL --base-url URL --input-price USD --output-price USD`.",
    )
