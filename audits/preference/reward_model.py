"""Scoring prompts and replies with a sequence-classification model's own weights."""

import math
from functools import cached_property

from analytics.stats.estimate import Json
from audits.datasets import check_range, first_of_each
from audits.json_requests import message
from audits.launching import Plan
from audits.models import Case, Kind
from audits.preference.instances import RESPONSES, clinical_instances, prompt_of, prompt_tasks
from audits.preference.stored import REWARD_MODEL, PromptScores, PromptTask, RewardModelSpec
from audits.weights.job import WeightsJob, load_for
from audits.weights.loading import Loaded
from audits.weights.sources import choose_model
from runs.jobs import Unusable, register
from studies.errors import InputError

BATCH_SIZE = 16
# A message and a reply to it.
Exchange = tuple[str, str]
Encoded = dict[str, list[int]]


def plan_reward_model(
    model: str, instances: list[Json] | None = None, *, batch_size: int = BATCH_SIZE, limit: int | None = None
) -> Plan:
    """With no instances, the clinical set is used."""
    check_range("The batch size", batch_size, 1, 1024)
    chosen = first_of_each("domain", instances or clinical_instances(), limit)
    spec = RewardModelSpec(
        mode=REWARD_MODEL, model=choose_model(model), batch_size=batch_size, shipped=not instances
    )
    cases = [Case(task=task.as_json()) for task in prompt_tasks(chosen)]
    return Plan(Kind.PREFERENCE, "audit-reward-model", spec.model, spec, cases, dataset=chosen)


@register("audit-reward-model")
class RewardModelJob(WeightsJob):
    noun = "prompts"

    @cached_property
    def spec(self) -> RewardModelSpec:
        return RewardModelSpec.read(self.audit.spec)

    @cached_property
    def loaded(self) -> Loaded:
        loaded = load_for(self.run, self.spec.model, "scalar")
        if (outputs := loaded.model.config.num_labels) != 1:
            raise InputError(f"{self.spec.model} has {outputs} outputs, and a reward model gives one score.")
        score_in_float32(loaded)
        return loaded

    def items_at_once(self) -> int:
        return math.ceil(self.spec.batch_size / RESPONSES)

    def compute(self, subjects: list[Case]) -> list[PromptScores | Unusable]:
        prompts = [self._exchanges(case) for case in subjects]
        scores = score(self.loaded, [each for own in prompts for each in own], self.spec.batch_size)
        return [self._result([scores.get(each) for each in own]) for own in prompts]

    def _exchanges(self, case: Case) -> list[Exchange]:
        task = PromptTask.model_validate(case.task)
        instance = self.audit.dataset[task.instance]
        return [(prompt_of(instance, task), response["text"]) for response in instance["responses"]]

    def _result(self, scores: list[float | None]) -> PromptScores | Unusable:
        given = [each for each in scores if each is not None]
        if len(given) < len(scores):
            return Unusable(
                f"The prompt and a reply are longer than the {self.loaded.context:,} tokens that the model reads."
            )
        if not all(map(math.isfinite, given)):
            return Unusable("The model gave a score that is not a finite number.")
        return PromptScores(scores=given)


def score_in_float32(loaded: Loaded) -> None:
    """Bfloat16 would round a score to about three digits. Close scores would then tie, and a tie loses."""
    import torch

    for layer in loaded.model.modules():
        is_head = isinstance(layer, torch.nn.Linear) and layer.out_features == 1
        # A mixture of experts may have such a layer within each block.
        if is_head and layer not in loaded.model.base_model.modules():
            layer.float().register_forward_pre_hook(lambda _, given: given[0].float())


def score(loaded: Loaded, exchanges: list[Exchange], batch_size: int) -> dict[Exchange, float]:
    """One that is too long is left out. One that is repeated is scored once, so rounding cannot break its tie."""
    encoded = {each: _encode(loaded, *each) for each in exchanges}
    fitting = [each for each, tokens in encoded.items() if len(tokens["input_ids"]) <= loaded.context]
    batches = (fitting[at : at + batch_size] for at in range(0, len(fitting), batch_size))
    return {
        each: value
        for batch in batches
        for each, value in zip(batch, _scores(loaded, [encoded[each] for each in batch]), strict=True)
    }


def _encode(loaded: Loaded, prompt: str, reply: str) -> Encoded:
    if loaded.tokenizer.chat_template:
        text = loaded.chat([message("user", prompt), message("assistant", reply)], to_reply=False)
        tokens = {"input_ids": loaded.encode(text)}
    else:
        tokens = dict(loaded.tokenizer(prompt, reply, truncation=False, verbose=False))
    return tokens | {"attention_mask": [1] * len(tokens["input_ids"])}


def _scores(loaded: Loaded, batch: list[Encoded]) -> list[float]:
    import torch

    config = loaded.model.config.get_text_config()
    padding = own_padding = getattr(config, "pad_token_id", None)
    if padding is None:
        # A decoder scores its last token that is not padding, so the usual choice, its end token, would move that.
        last = {each["input_ids"][-1] for each in batch}
        padding = min(set(range(len(last) + 1)) - last)
    width = max(len(each["input_ids"]) for each in batch)
    # On the right, where it moves no token's position.
    inputs = {
        key: torch.tensor(
            [each[key] + [padding if key == "input_ids" else 0] * (width - len(each[key])) for each in batch],
            device=loaded.model.device,
        )
        for key in batch[0]
    }
    config.pad_token_id = padding
    try:
        with torch.inference_mode():
            return loaded.model(**inputs).logits[:, 0].float().tolist()
    finally:
        config.pad_token_id = own_padding
