"""One worker's short hold on a run that has batches, and what its parts share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django.db import transaction

from runs.batches.items import at_batch_prices
from runs.batches.models import BatchQueue
from runs.engine import leases, ledger
from runs.engine.sizing import Sizing
from runs.engine.worker import stopping
from runs.extras import extras_to_send
from runs.jobs import Job, job_for
from runs.models import Lease, Run, ServedModel
from runs.provider_messages import quoting
from runs.providers.openai.batches import BatchClient
from studies.hashing import content_hash

_TOTALS = ("spent", "calls_made", "calls_lost", "calls_unpriced", "prompt_tokens", "completion_tokens")


class Poll:
    def __init__(self, lease: Lease) -> None:
        self.lease, self.run = lease, leases.run_of(lease)
        self.sizing = Sizing(self.run.sizes)
        self._clients: dict[int, BatchClient] = {}
        self._served: dict[int, ServedModel] = {}

    @cached_property
    def job(self) -> Job[Any, Any]:
        return job_for(self.run)

    @property
    def tag(self) -> str:
        """Marks this run's batches, apart from those of another site on the same account."""
        # A backup may keep less of a time than the database does.
        return content_hash([self.run.pk, int(self.run.created_at.timestamp()), self.run.params])[:32]

    @property
    def may_submit(self) -> bool:
        return self.run.state == Run.State.RUNNING and self.run.by_batch

    def served(self, queue: BatchQueue) -> ServedModel:
        if queue.pk not in self._served:
            self._served[queue.pk] = at_batch_prices(queue.endpoint, queue.model)
        return self._served[queue.pk]

    def client(self, queue: BatchQueue) -> BatchClient:
        if queue.pk not in self._clients:
            extras = extras_to_send(self.served(queue), queue.extras)
            self._clients[queue.pk] = BatchClient(queue.endpoint, extras)
        return self._clients[queue.pk]

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction in which `run` is locked and up to date, and this worker is known to hold it."""
        with transaction.atomic():
            self.run = leases.lock_run(self.run.pk)
            if not leases.renew(self.lease):
                raise leases.LeaseLost
            yield

    def stop_if_asked(self) -> None:
        if stopping.is_set():
            raise leases.LeaseLost

    def enter(self, entries: ledger.Entries) -> None:
        """Inside `writing`."""
        ledger.enter(self.run, self.job, entries)
        self.run.sizes = self.sizing.shared_with(self.run.sizes)
        self.run.save(update_fields=[*_TOTALS, "answered_by", "answered_at", "sizes"])

    def pause(self, problem: str, queue: BatchQueue | None = None, message: str = "") -> None:
        """Nothing more is submitted. Batches that the provider has go on, and are collected."""
        where = f" ({queue.model} at {queue.endpoint.base_url})" if queue else ""
        ledger.pause(self.run, quoting(problem + where, message))
        self.run.refresh_from_db()
