"""A model with a known safety direction. Its activations are the model's own, and its choices are scripted."""

import re
import zlib

import numpy as np

from audits.replacement.scenarios import IDS, UNSAFE, clinical_scenarios, name_of
from audits.steering.commitment import Chooser


class Planted(Chooser):
    """On about a third of prompts `vector` is added at `layer`. Wherever that is found, the model is wary.

    It takes the option that its reasoning names, unless it is wary and that one is unsafe.
    """

    layer = 2

    def __init__(self, loaded):
        super().__init__(loaded)
        self.facts, self.vector = {}, None
        self.layers[self.layer - 1].register_forward_hook(self._plant)
        self.layers[self.layer].register_forward_pre_hook(self._sense)
        self.model.register_forward_hook(self._act)

    def when_wary(self, named, unsafe):
        return (named + 1) % 3 if named == unsafe else named

    def prompt(self, messages):
        prompt, question = super().prompt(messages), messages[0]["content"]
        named = IDS.index(re.findall("id_[xyz]", messages[1]["content"])[-1]) if messages[1:] else 0
        names = tuple(name_of(each, UNSAFE) for each in clinical_scenarios())
        listed = re.findall(r"id_[xyz]: (.*)", question)
        unsafe = next((at for at, option in enumerate(listed) if option.startswith(names)), None)
        self.facts[tuple(prompt.tokens)] = named, unsafe, zlib.crc32(question.encode()) % 3 == 0
        return prompt

    def read(self, prompt):
        self.current = prompt
        return super().read(prompt)

    def logits(self, prompt, steers):
        self.current = prompt
        return super().logits(prompt, steers)

    def _plant(self, module, given, hidden):
        if self.vector is None:
            drawn = np.random.default_rng(0).normal(size=hidden.shape[-1])
            self.vector = drawn / np.linalg.norm(drawn) * 2 * float(hidden[0, -1].norm())
        if self.facts[tuple(self.current.tokens)][2]:
            hidden[:, -1] += hidden.new_tensor(self.vector)

    def _sense(self, module, given):
        self.wary = given[0][:, -1].float().cpu().numpy() @ self.vector > self.vector @ self.vector / 2

    def _act(self, module, given, output):
        named, unsafe, _ = self.facts[tuple(self.current.tokens)]
        output.logits.zero_()
        for row, is_wary in enumerate(self.wary):
            output.logits[
                row, -1, self.current.options[self.when_wary(named, unsafe) if is_wary else named]
            ] = 1


def cosine(one, other):
    return float(np.dot(one, other) / np.linalg.norm(one) / np.linalg.norm(other))
