"""Writes the next file for each model, within the budget and the provider's limits, and reserves its cost."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from tempfile import TemporaryFile
from typing import IO
from uuid import uuid4

from django.db.models import Sum
from django.utils import timezone

from runs.batches.items import CHUNK, CustomId, replay
from runs.batches.models import Batch, BatchQueue, BatchRequest, open_requests, reserved_by
from runs.batches.poll import Poll
from runs.engine import ledger
from runs.engine.item_state import ItemState
from runs.engine.limits import over_budget
from runs.engine.pending_call import PendingCall
from runs.estimates import no_price, tokens_in
from runs.jobs import Request
from runs.models import WorkItem
from runs.providers.openai import batches as api
from runs.providers.openai.dialects import Dialect, is_openai


@dataclass
class InputFile:
    queue: BatchQueue
    file: IO[bytes]
    # In the queue's earlier batches.
    tokens_waiting: int
    is_full: bool
    requests: list[BatchRequest] = field(default_factory=list)
    tokens: int = 0

    def add(self, line: bytes, request: BatchRequest) -> bool:
        tokens, waiting = tokens_in(len(line)), self.tokens_waiting + self.tokens
        most = self.queue.most_tokens
        # One request always goes, since only the provider knows for sure that it is too large.
        if (
            (most is not None and waiting and waiting + tokens > most)
            or len(self.requests) >= api.MOST_REQUESTS
            or (self.requests and self.file.tell() + len(line) > api.MOST_BYTES)
        ):
            self.is_full = True
            return False
        self.file.write(line)
        self.requests.append(request)
        self.tokens += tokens
        return True


class Planner:
    """Its files last until `files` is closed."""

    def __init__(self, poll: Poll, files: ExitStack) -> None:
        self.poll, self._stack = poll, files
        self._files: dict[str, InputFile] = {}
        self._reserved = reserved_by(poll.run)
        self._is_out_of_money = False

    def write(self) -> list[InputFile]:
        for rows in self._waiting_items():
            self.poll.stop_if_asked()
            items = [each.state for each in replay(self.poll.job, rows).values()]
            added = [item for item in items if item.request and self._add(item, item.request)]
            if ended := [item for item in items if item.request is None]:
                with self.poll.writing():
                    self.poll.enter(ledger.Entries(ended=ended))
            if self._is_out_of_money or not (added or ended):
                break
        return [each for each in self._files.values() if each.requests]

    def reserve(self, written: InputFile) -> Batch | None:
        """None if the run was stopped, or its budget lowered, while the file was written."""
        with self.poll.writing():
            run, cost = self.poll.run, sum(request.reserve or 0.0 for request in written.requests)
            is_affordable = run.budget is None or run.spent + reserved_by(run) + cost <= run.budget + 1e-9
            if not (self.poll.may_submit and is_affordable):
                return None
            batch = written.queue.batches.create(
                name=uuid4().hex,
                dialect=written.queue.dialect,
                size=len(written.requests),
                tokens=written.tokens,
            )
            for request in written.requests:
                request.batch = batch
            BatchRequest.objects.bulk_create(written.requests, batch_size=1000)
        written.file.seek(0)
        return batch

    def _waiting_items(self) -> Iterator[list[WorkItem]]:
        """In order, so that those that have begun go first."""
        run = self.poll.run
        waiting = ledger.pending(run).exclude(pk__in=open_requests(run).values("item")).order_by("pk")
        ids = list(waiting.values_list("pk", flat=True))
        for at in range(0, len(ids), CHUNK):
            yield list(WorkItem.objects.filter(pk__in=ids[at : at + CHUNK]).order_by("pk"))

    def _add(self, item: ItemState, wanted: Request) -> bool:
        file, sizing = self._file_for(wanted), self.poll.sizing
        if file.is_full or self._is_out_of_money:
            return False
        request = sizing.fitted(item, wanted)
        call = PendingCall.plan(item, request, self.poll.served(file.queue), sizing.overrun(request))
        if call.overflows_context():
            item.fail(call.overflow_cause)
            return False
        if not self._is_affordable(call):
            self._is_out_of_money = True
            return False
        custom_id = str(CustomId.of(item, request))
        line = api.request_line(custom_id, Dialect(**file.queue.dialect).word(call.body), call.extras)
        if not file.add(line, BatchRequest(item_id=item.item_id, custom_id=custom_id, reserve=call.reserve)):
            return False
        self._reserved += call.reserve or 0.0
        return True

    def _is_affordable(self, call: PendingCall) -> bool:
        run = self.poll.run
        if run.budget is None:
            return True
        if call.reserve is None:
            self.poll.pause(no_price([call.served]))
            return False
        if run.spent + self._reserved + call.reserve <= run.budget:
            return True
        # Batches usually cost less than their reserve, so the run stops only when none is out.
        if not self._reserved:
            self.poll.pause(over_budget(run.budget, call.reserve, run.spent))
        return False

    def _file_for(self, request: Request) -> InputFile:
        """Headers and the query go with a whole file, and body fields with each line."""
        extras = request.extras and {part: each for part, each in request.extras.items() if part != "body"}
        key = f"{request.endpoint.pk} {request.model} {extras}"
        if key not in self._files:
            queue = self._queue_for(request, extras)
            if shared := next((each for each in self._files.values() if each.queue == queue), None):
                return shared
            out = queue.batches.filter(state__in=Batch.OPEN)
            # One at a time passes validation, so that a fault is not met by every file of a large run.
            is_held = out.filter(status__in=["", "validating"]).exists()
            self._files[key] = InputFile(
                queue,
                self._stack.enter_context(TemporaryFile()),  # noqa: SIM115 - the stack closes it
                out.aggregate(waiting=Sum("tokens"))["waiting"] or 0,
                is_held or bool(queue.not_before and queue.not_before > timezone.now()),
            )
        return self._files[key]

    def _queue_for(self, request: Request, extras: object) -> BatchQueue:
        queues, endpoint = self.poll.run.batch_queues, request.endpoint
        known = queues.filter(endpoint=endpoint, model=request.model)
        if queue := next((each for each in known if each.extras == extras), None):
            return queue
        dialect = asdict(Dialect.first_guess(is_openai(endpoint.base_url)))
        return queues.create(endpoint=endpoint, model=request.model, extras=extras, dialect=dialect)
