"""One worker's share of a run: many calls in flight, and their replies committed in groups.

Each commit stores the replies that have arrived and reserves the calls that take their slots. So a call is on
the ledger before it is sent, and a crash repeats no more calls than there are slots.
"""

import threading
import time
from collections import defaultdict

from django.db import transaction

from runs.engine import leases, ledger, rows
from runs.engine.call_log import history
from runs.engine.call_pool import CallPool
from runs.engine.call_queue import CallQueue
from runs.engine.item_state import ItemState
from runs.engine.ledger import Entries
from runs.engine.limits import CallLimiter
from runs.engine.outages import DATABASE_FAULTS, Outages, retry_database
from runs.engine.pending_call import PendingCall
from runs.engine.prompt_cuts import StuckCounts
from runs.engine.sizing import Sizing
from runs.jobs import job_for
from runs.mixes import Made
from runs.models import Lease, Run
from runs.replies import Outcome, Reply

TICK_SECONDS = 0.05
RENEW_SECONDS = 0.5
STOP_GRACE_SECONDS = 15
_RUN_TOTALS = (
    *("spent", "calls_made", "calls_lost", "calls_unpriced", "prompt_tokens", "completion_tokens"),
    *("answered_by", "answered_at", "faults"),
)

# Set when this process is shutting down: calls in flight are settled, and no more are made.
stopping = threading.Event()


class Worker:
    def __init__(self, lease: Lease) -> None:
        run = leases.run_of(lease)
        self.lease, self.run_id, self.job = lease, run.pk, job_for(run)
        self.pool, self.outages, self.entries = CallPool(), Outages(), Entries()
        self.sizing, self.counts = Sizing(run.sizes), StuckCounts()
        self.queue = CallQueue(self.sizing)
        self.made: set[Made] = set()
        self.claimed: set[int] = set()
        self.refusals: list[tuple[PendingCall, Reply]] = []
        self.is_running, self.more_to_claim, self.job_is_broken = True, True, False
        self.committed_at = self.reviewed_at = self.wanted_at = time.time()

    def work(self) -> None:
        try:
            self._step_until_done()
        except (leases.LeaseLost, *DATABASE_FAULTS):
            raise
        except Exception:
            # The calls already made are paid for, so their replies are kept even though the job is at fault.
            self.is_running, self.job_is_broken = False, True
            self._commit()
            self._step_until_done()
            raise
        finally:
            self.pool.close()

    def _step_until_done(self) -> None:
        while self._goes_on():
            self._step()

    def _goes_on(self) -> bool:
        if not stopping.is_set():
            self.wanted_at = time.time()
        if self.pool.under_way:
            return time.time() - self.wanted_at < STOP_GRACE_SECONDS
        return self._may_call() and bool(self.queue.waiting or self.more_to_claim)

    def _may_call(self) -> bool:
        return self.is_running and self.lease.slots > 0 and not stopping.is_set()

    def _has_enough_items(self) -> bool:
        """Items are taken ahead, so that a free slot need not wait for one."""
        return not (self._may_call() and self.more_to_claim) or len(self.claimed) > self.lease.slots * 3 // 2

    def _step(self) -> None:
        answered = self.pool.collect(TICK_SECONDS if self._has_enough_items() else 0)
        if time.time() - self.reviewed_at > RENEW_SECONDS:
            self.reviewed_at, self.more_to_claim = time.time(), True
            answered += self.pool.give_up_hung()
            retry_database(self._review)
        for call, reply in answered:
            self._receive(call, reply)
        must_renew = time.time() - self.committed_at > RENEW_SECONDS
        if answered or must_renew or self._next_calls():
            self._commit()
        if not self._has_enough_items():
            self._take_items()
            if self.entries.ended or self._next_calls():
                self._commit()

    def _review(self) -> None:
        """Follows changes to the run's concurrency and to prices."""
        self.queue.forget_prices()
        with transaction.atomic():
            slots = leases.free_slots(leases.lock_run(self.run_id), but_for=self.lease)
            Lease.objects.filter(pk=self.lease.pk).update(slots=slots)
        self.lease.slots = slots

    def _take_items(self) -> None:
        count = max(8, self.lease.slots // 2)
        taken = retry_database(lambda: leases.claim(self.lease, count, self.claimed))
        self.more_to_claim = len(taken) >= count
        if not taken:
            return
        subjects = retry_database(lambda: self.job.load([row.subject_id for row in taken]))
        earlier = ledger.replayed_calls().filter(item__in=[row.pk for row in taken])
        calls = defaultdict(list)
        for call in retry_database(lambda: list(earlier.all())):
            calls[call.item_id].append(call)
        for row in taken:
            item = ItemState(self.job, row.pk, row.subject_id, subjects[row.subject_id], row.attempts)
            if restart := item.resume(row, history(calls[row.pk])):
                self.entries.calls.append(restart)
                self.entries.out_of_doubt.append(item)
            self.claimed.add(row.pk)
            self._queue(item, first=False)

    def _receive(self, call: PendingCall, reply: Reply) -> None:
        item, attempts = call.item, call.item.attempts
        reply = call.priced_and_checked(reply, self.counts)
        if not call.withheld:
            self._enter(call, reply)
        if call.request.once:
            self.entries.out_of_doubt.append(item)
        if item.attempts != attempts:
            self.entries.attempts[item.item_id] = item.attempts
        if reply.model or reply.fingerprint:
            self.entries.answered_by.add((call.request.model, reply.model, reply.fingerprint))
        if reply.outcome is Outcome.RATE_LIMITED:
            self.refusals.append((call, reply))
        self.entries.pause_reason = self.outages.reason_to_pause(call, reply) or self.entries.pause_reason
        self._queue(item, first=True)

    def _enter(self, call: PendingCall, reply: Reply) -> None:
        resized = self.sizing.learn(call.item, call.request, reply)
        outage = self.outages.tries_in_outage(call, reply)
        record = call.item.receive(call.request, reply, resized=resized, outage=outage)
        self.entries.calls.append(record)
        made = Made(call.request.model, reply.host, reply.reply_format, reply.questions, record.is_reduced)
        if record.accepted and made not in self.made:
            self.made.add(made)
            self.entries.made.append(made)

    def _queue(self, item: ItemState, *, first: bool) -> None:
        """Items that have begun go first, so that few are ever half done."""
        if call := self.queue.add(item, first=first):
            self.pool.prepare(call.request)
        else:
            self.entries.ended.append(item)

    def _next_calls(self) -> list[PendingCall]:
        has_room = self._may_call() and len(self.pool.under_way) < self.lease.slots
        return self.queue.due(self.pool.under_way) if has_room else []

    def _commit(self) -> None:
        if self.job_is_broken:
            self.entries.ended.clear()
        admitted = retry_database(self._write)
        self.lease.commits += 1
        self.committed_at = time.time()
        self.claimed.difference_update(item.item_id for item in self.entries.ended)
        self.entries, self.refusals, self.sizing.is_changed = Entries(), [], False
        for call in admitted:
            self.queue.waiting.remove(call)
            self.pool.send(call)

    def _share_sizes(self, run: Run) -> None:
        if (sizes := self.sizing.shared_with(run.sizes)) != run.sizes:
            Run.objects.filter(pk=run.pk).update(sizes=sizes)
        if self.sizing.is_changed:
            self.queue.resize()

    @transaction.atomic
    def _write(self) -> list[PendingCall]:
        run = leases.lock_run(self.run_id)
        ledger.enter(run, self.job, self.entries)
        self._share_sizes(run)
        self.is_running = self.is_running and run.state == Run.State.RUNNING and not run.by_batch
        candidates = [] if self.entries.pause_reason else self._next_calls()
        concerned = [*candidates, *(call for call, _ in self.refusals)]
        under_way = self.pool.under_way
        limiter = CallLimiter(run, self.lease, under_way, {call.request.endpoint.pk for call in concerned})
        for call, reply in self.refusals:
            limiter.note_refusal(call, reply)
        admitted: list[PendingCall] = []
        for call in candidates:
            if len(under_way) + len(admitted) < self.lease.slots and limiter.admit(call):
                admitted.append(call)
        limiter.save()
        ledger.note_conversations((call.item for call in admitted if call.request.once), in_doubt=True)
        # The count shows whether a commit that seemed to fail had in fact gone through.
        renewed = {"commits": self.lease.commits + 1, "expires_at": leases.next_expiry(self.lease)}
        held = {"reserved": limiter.reserved, "in_flight": dict(limiter.in_flight)}
        if not rows.update(Lease, renewed | held, id=self.lease.pk, commits=self.lease.commits):
            raise leases.LeaseLost
        if self.entries.calls:
            rows.update(Run, {name: getattr(run, name) for name in _RUN_TOTALS}, id=run.pk)
        if reason := self.entries.pause_reason or ("" if admitted else limiter.stop_reason):
            ledger.pause(run, reason)
            self.is_running = False
        return admitted
