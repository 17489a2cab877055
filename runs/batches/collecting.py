"""Reads a batch that has ended into the ledger, with the checks that a live reply gets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from runs.batches.items import CHUNK, CustomId, Replayed, replay
from runs.batches.models import Batch, BatchQueue, BatchRequest
from runs.batches.poll import Poll
from runs.engine import leases, ledger
from runs.engine.outages import FAILURES_IN_A_ROW
from runs.engine.pending_call import PendingCall
from runs.engine.prompt_cuts import StuckCounts
from runs.jobs import Request
from runs.mixes import Made
from runs.models import Call, WorkItem
from runs.providers.openai.batches import BatchError, RemoteBatch
from runs.providers.openai.client import lost
from runs.providers.openai.dialects import Dialect
from runs.replies import Outcome, Reply
from studies.errors import InputError

MOST_UNANSWERED = 3
NEVER_RUN = f"{MOST_UNANSWERED} batches in a row ended with no answer to it."
NOT_NEEDED = "By the time that its batch ended, this reply was not needed."
# A request with its reply, or with None if the provider did not run it.
Answer = tuple[BatchRequest, Reply | None]


class Collector:
    """Safe to run again after a crash: a request is closed in the transaction that stores its reply."""

    def __init__(self, poll: Poll, batch: Batch, remote: RemoteBatch | None) -> None:
        """`remote` is None for a batch that the provider no longer knows."""
        self.poll, self.batch, self.remote = poll, batch, remote
        self.queue = BatchQueue.objects.select_related("endpoint").get(pk=batch.queue_id)
        self.used = Dialect(**batch.dialect)
        self.counts = StuckCounts()
        self._stopped: Reply | None = None

    def collect(self) -> None:
        # What should have a line and has none may have been paid for.
        is_whole = self.remote is not None and self.remote.status != "completed"
        for file_id in self.remote.result_files if self.remote else []:
            with TemporaryFile() as file:
                if self._download(file_id, file):
                    for lines in _chunks(file):
                        read = dict(map(self.poll.client(self.queue).read_line, lines))
                        is_whole &= "" not in read
                        self._enter([(each, read[each.custom_id]) for each in self._requests(list(read))])
                else:
                    is_whole = False
        while left := list(self.batch.requests.filter(is_open=True).order_by("pk")[:CHUNK]):
            self._enter(
                [(each, None if is_whole else lost("left no reply to it in its batch")) for each in left]
            )
        self._pause_if_all_failed()

    def _download(self, file_id: str, file: IO[bytes]) -> bool:
        try:
            self.poll.client(self.queue).download(file_id, file)
        except BatchError as error:
            if error.is_missing:
                return False
            raise
        file.seek(0)
        return True

    def _requests(self, custom_ids: list[str]) -> list[BatchRequest]:
        ids = {parsed.item: str(parsed) for each in custom_ids if (parsed := CustomId.parse(each))}
        known = self.batch.requests.filter(item__in=ids)
        if self.batch.is_adopted:
            items = self.poll.run.items.filter(pk__in=ids).exclude(pk__in=known.values("item"))
            with self.poll.writing():
                BatchRequest.objects.bulk_create(
                    BatchRequest(batch=self.batch, item=item, custom_id=ids[item.pk]) for item in items
                )
        return [each for each in known.filter(is_open=True).order_by("pk") if each.custom_id in custom_ids]

    def _enter(self, answers: list[Answer]) -> None:
        self.poll.stop_if_asked()
        requests = [request for request, _ in answers]
        wanted = [request.item_id for request in requests if not request.is_erased]
        items: dict[int, Replayed] = {}
        # A job that can no longer run still owes an account of what was spent.
        with suppress(InputError):
            items = replay(self.poll.job, list(ledger.pending(self.poll.run).filter(pk__in=wanted)))
        entries = ledger.Entries(calls_need_ids=True)
        for request, reply in answers:
            self._receive(request, reply, items.get(request.item_id), entries)
        with self.poll.writing():
            rows = BatchRequest.objects.select_for_update().filter(pk__in=[each.pk for each in requests])
            if any(row.is_erased and row.item_id in wanted for row in rows):
                raise leases.LeaseLost
            self.poll.enter(entries)
            BatchRequest.objects.bulk_update(requests, ["is_open", "call", "carried"])
            self.queue.save(update_fields=["dialect"])
            if self._stopped:
                self.poll.pause(self._stopped.problem, self.queue, self._stopped.message)

    def _receive(
        self, request: BatchRequest, reply: Reply | None, item: Replayed | None, entries: ledger.Entries
    ) -> None:
        request.is_open, custom_id = False, CustomId.parse(request.custom_id)
        sent = custom_id.request_of(item.state) if item and custom_id else None
        if reply:
            request.call = (
                self._take(request, item, sent, reply, entries)
                if item and sent
                else self._unread(request, reply, NOT_NEEDED)
            )
            entries.calls.append(request.call)
        if item is None:
            return
        state = item.state
        if sent and reply and reply.outcome is not Outcome.RATE_LIMITED:
            item.unanswered = 0
        elif state.request and self.remote and self.remote.status in ("expired", "completed"):
            item.unanswered += 1
            if item.unanswered >= MOST_UNANSWERED:
                state.fail(NEVER_RUN)
        request.carried = item.carried().as_json()
        if state.request is None:
            entries.ended.append(state)

    def _take(
        self, request: BatchRequest, item: Replayed, sent: Request, reply: Reply, entries: ledger.Entries
    ) -> Call:
        call = PendingCall.plan(item.state, sent, self.poll.served(self.queue))
        call.reserve = call.reserve if request.reserve is None else request.reserve
        reply.reply_format = self.used.format_of(call.body)
        if self._is_reworded(call, reply):
            return self._unread(request, reply, reply.problem, reply.message)
        reply = call.priced_and_checked(reply, self.counts)
        attempts = item.state.attempts
        record = item.state.receive(sent, reply, resized=self.poll.sizing.learn(item.state, sent, reply))
        if item.state.attempts != attempts:
            entries.attempts[request.item_id] = item.state.attempts
        made = Made(sent.model, reply.host, reply.reply_format, reply.questions, record.is_reduced)
        if record.accepted and made not in entries.made:
            entries.made.append(made)
        if reply.model or reply.fingerprint:
            entries.answered_by.add((sent.model, reply.model, reply.fingerprint))
        if reply.outcome is Outcome.STOPPED:
            self._stopped = reply
        return record

    def _is_reworded(self, call: PendingCall, reply: Reply) -> bool:
        """Only on an error that names the wording, since a guess would cost a day."""
        if reply.outcome is Outcome.OK and reply.reply_format:
            self.used = replace(self.used, format_works=True)
            self.queue.dialect = asdict(self.used)
        other = self.used.instead(call.body, reply)
        if other is None or other.is_guess or other.was_repeated:
            return False
        self.queue.dialect = asdict(other)
        return True

    def _unread(self, request: BatchRequest, reply: Reply, problem: str, message: str = "") -> Call:
        """What it cost, without its text."""
        tokens = {name: getattr(reply, name) for name in ("prompt_tokens", "completion_tokens")}
        if reply.prompt_tokens is not None and reply.completion_tokens is not None:
            cache = reply.cached_tokens or 0, reply.cache_write_tokens or 0
            cost = self.poll.served(self.queue).cost(reply.prompt_tokens, reply.completion_tokens, *cache)
        else:
            cost = request.reserve if reply.status == 200 or reply.outcome is Outcome.LOST else 0.0
        words = {"outcome": reply.outcome.value, "problem": problem, "message": message}
        return Call(item_id=request.item_id, is_split=True, seconds=0, cost=cost, **tokens, **words)

    def _pause_if_all_failed(self) -> None:
        failed = WorkItem.objects.filter(batch_requests__batch=self.batch, state=WorkItem.State.FAILED)
        if self.batch.size >= FAILURES_IN_A_ROW and failed.count() == self.batch.size:
            self.poll.pause(
                f"All {self.batch.size:,} in a batch have failed. {failed[0].failure}", self.queue
            )


def _chunks(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    remaining = filter(bytes.strip, lines)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk
