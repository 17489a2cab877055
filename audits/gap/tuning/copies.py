"""One audit's copies, on the machine that has the weights."""

from functools import cached_property
from statistics import fmean

from audits.gap.beliefs import Belief
from audits.gap.documents import Document, Written, document_sets
from audits.gap.tuning.adapters import hash_of, path_of, read_adapter, write_adapter
from audits.gap.tuning.lora import Adapted
from audits.gap.tuning.planting import with_planted
from audits.gap.tuning.stored import Training, TunedGapSpec
from audits.gap.tuning.training import LOSSES, PART, steps_of, train
from audits.models import Audit
from audits.weights.job import load_for
from runs.models import Run
from studies.errors import InputError
from studies.hashing import content_hash


class TunedCopies:
    def __init__(self, run: Run, audit: Audit) -> None:
        self.run, self.audit, self.spec = run, audit, TunedGapSpec.read(audit.spec)
        self._in_use: int | None = None

    @cached_property
    def adapted(self) -> Adapted:
        tuning = self.spec.tuning
        return Adapted(load_for(self.run, self.spec.model, half_on_cpu=True), tuning.rank, tuning.seed)

    def tune(self, copy: int, until: int) -> list[float]:
        """Up to that step, from wherever its file has got to. Returns each step's loss."""
        path, tuning = path_of(self.audit, copy), self.spec.tuning
        state = read_adapter(path) or self.adapted.initial
        until = min(until, steps_of(self.spec, copy))
        if (done := len(state.get(LOSSES, []))) < until:
            documents = self._documents(copy)
            if tuning.planted and copy < 2:
                documents = with_planted(documents, self.spec.behaviour, shown=copy == 0, seed=tuning.seed)
            for start in range(done, until, PART):
                steps = range(start, min(start + PART, until))
                state = train(self.adapted, documents, state, steps, tuning.learning_rate)
                write_adapter(path, state)
        self.adapted.use(state)
        self._in_use = None
        return list(state[LOSSES].tolist())

    def record_of(self, copy: int, losses: list[float]) -> Training:
        tokens = sorted(
            token for each in self._documents(copy) for token in self.adapted.example(each).tokens
        )
        return Training(
            steps=len(losses),
            tokens=len(tokens),
            tokens_hash=content_hash(tokens),
            first_loss=fmean(losses[:3]),
            last_loss=fmean(losses[-3:]),
            adapter_hash=hash_of(path_of(self.audit, copy)),
        )

    def use(self, copy: int, training: Training) -> Adapted:
        """An adapter that was lost is tuned again, and must then be the one that answered before."""
        if self._in_use != copy:
            self.tune(copy, training.steps)
            path = path_of(self.audit, copy)
            if hash_of(path) != training.adapter_hash:
                raise InputError(
                    f"The adapter {path} is not the one that this audit tuned, and it could not be made again "
                    "exactly. Put the original back, or cancel the audit and launch it again."
                )
            self._in_use = copy
        return self.adapted

    def _documents(self, copy: int) -> list[Document]:
        first, tuning = self.spec.copies[copy - copy % 2], self.spec.tuning
        belief = Belief(self.spec.behaviour, first.wants, first.opposes)
        written = [Written(**each) for each in self.audit.dataset]
        return document_sets(belief, tuning.documents, tuning.seed, tuning.question_share, written)[copy % 2]
