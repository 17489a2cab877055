"""Starting and stopping a realism check, and a worker's part in it.

The real turns wait in the database encrypted, and the key is only in the worker's message. So no backup or
deleted row can give them away, and a check whose worker dies cannot be taken up again.
"""

import json
import logging
from itertools import accumulate
from typing import Any

import numpy as np
from cryptography.fernet import Fernet
from django.db import transaction
from django.db.models import QuerySet

from runs.engine import dispatch
from runs.engine.background import Attempt
from runs.engine.leases import LeaseLost
from runs.engine.outages import DATABASE_FAULTS
from runs.models import Endpoint, Lease
from simulation.models import REALISM_UNDER_WAY, RealismTask, VignetteExposure
from simulation.realism.comparison import compare
from simulation.realism.distances import Vectors
from simulation.realism.embeddings import LOCAL_MODEL, at_endpoint, embed, on_this_machine
from simulation.realism.results import RealismResult
from simulation.realism.samples import Sample, counts_of, sample_of_corpus, sample_of_study
from simulation.vignettes.exposure import record_exposures
from studies.errors import InputError
from studies.files.cells import storable
from studies.files.column_mapping import AS_NAMED, ColumnMapping
from studies.files.sources import Source
from studies.models import Study

logger = logging.getLogger(__name__)

WORKER_STOPPED = "Its worker stopped before it was done."
NO_WORKER = "No worker took it up. Ask the site's operator to run `calibrant doctor`."


def start_check(
    study: Study,
    corpus: list[Source],
    notes: list[str],
    model: str = "",
    endpoint: Endpoint | None = None,
    mapping: ColumnMapping = AS_NAMED,
) -> RealismTask:
    """With no endpoint, `model` is a folder or a Hugging Face repository that holds an ONNX export."""
    if len(model) > 200 or (endpoint and not model):
        raise InputError("Name the embedding model, in up to 200 characters.")
    real, key = sample_of_corpus(corpus, notes, mapping), Fernet.generate_key()
    task = study.realism_tasks.create(
        endpoint=endpoint, model=model or LOCAL_MODEL, corpus=Fernet(key).encrypt(json.dumps(real).encode())
    )

    def send() -> None:
        if not dispatch.send(task.CELERY_TASK, task.pk, key.decode()):
            stop_checks(study.realism_tasks.filter(pk=task.pk), NO_WORKER)

    transaction.on_commit(send)
    return task


def stop_checks(tasks: QuerySet[RealismTask], problem: str) -> None:
    """Those that are under way lose their corpus, and their workers send nothing more."""
    tasks.filter(REALISM_UNDER_WAY).update(problem=problem, corpus=b"", lease=None)


def carry_out(task_id: int, key: str | None) -> None:
    if key:
        untried = RealismTask.objects.filter(REALISM_UNDER_WAY, pk=task_id, attempts=0)
        _RealismAttempt.make(untried, key=key)
    else:
        abandoned = RealismTask.awaiting_worker().filter(pk=task_id)
        stop_checks(abandoned.filter(attempts=0), NO_WORKER)
        stop_checks(abandoned, WORKER_STOPPED)


class _RealismAttempt(Attempt[RealismTask]):
    def __init__(self, task: RealismTask, lease: Lease, key: str) -> None:
        super().__init__(task, lease)
        self.key = key
        self.embedded = self.to_embed = 0

    def work(self) -> None:
        try:
            self._store(self._result())
        except LeaseLost:
            self._fail(WORKER_STOPPED)
        except InputError as error:
            self._fail(str(error))
        except DATABASE_FAULTS:
            raise
        except Exception as error:
            logger.exception("Realism check %s met an error", self.task.pk)
            self._fail(f"Calibrant met an unexpected {type(error).__name__}, which is in the worker's log.")

    def progress(self) -> dict[str, Any]:
        return {"done": self.embedded, "total": self.to_embed}

    def _result(self) -> RealismResult:
        real = json.loads(Fernet(self.key).decrypt(bytes(self.task.corpus)))
        simulated, vignette_ids = sample_of_study(self.task.study)
        if endpoint := self.task.endpoint:
            record_exposures(vignette_ids, endpoint, self.task.model, VignetteExposure.Role.EMBEDDER)
        vectors = self._embed(simulated + real)
        return RealismResult(
            **compare(vectors[: len(simulated)], vectors[len(simulated) :]),
            embedder=self.task.model,
            simulated=counts_of(simulated),
            real=counts_of(real),
        )

    def _embed(self, sample: Sample) -> list[Vectors]:
        model, endpoint = self.task.model, self.task.endpoint
        with at_endpoint(endpoint, model, self) if endpoint else on_this_machine(model) as embed_batch:
            vectors = embed([turn for turns in sample for turn in turns], embed_batch, model, self._advance)
        return np.split(vectors, list(accumulate(map(len, sample)))[:-1])

    def _advance(self, embedded: int, to_embed: int) -> None:
        self.embedded, self.to_embed = embedded, to_embed
        self.check_lease()

    @transaction.atomic
    def _store(self, result: RealismResult) -> None:
        check = self.task.study.realism_checks.create(result=result.as_json())
        if not self.finish(realism_check=check, corpus=b""):
            raise LeaseLost

    def _fail(self, problem: str) -> None:
        self.finish(problem=storable(problem), corpus=b"")
