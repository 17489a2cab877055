"""Hands batches to the provider, each once, and finds those that a crash or a restore lost track of."""

from contextlib import ExitStack
from datetime import timedelta
from typing import IO

from django.utils import timezone

from runs.batches.models import Batch, BatchQueue, batches_of
from runs.batches.planning import Planner
from runs.batches.poll import Poll
from runs.keys import UnusableVariable
from runs.providers.openai.batches import BatchError, RemoteBatch, queue_limit
from runs.replies import Outcome, Reply

NO_BATCH_API = "The endpoint has no Batch API. Launch the judge again with live calls."
# How long a batch that was asked for, with no answer, may take to show in the provider's list.
CREATION_TIME = timedelta(minutes=1)
QUEUE_WAIT = timedelta(minutes=10)
# With the waits between them, a little over the day that others' batches can hold the queue for.
MOST_QUEUE_REFUSALS = 150
_CLOCK_MARGIN = timedelta(days=1)
# Tokens are estimated, so the queue is not filled to the top.
_QUEUE_SHARE = 0.9


def submit(poll: Poll) -> None:
    if batches_of(poll.run).filter(is_adopted=True, state__in=Batch.OPEN).exists():
        return  # what it holds is not known until it ends
    with ExitStack() as files:
        planner = Planner(poll, files)
        try:
            written = planner.write()
        except UnusableVariable as error:
            poll.pause(str(error))
            return
        # Before any transcript leaves, this also shows that each endpoint has a Batch API.
        if any([adopt_unknown(poll, each.queue) for each in written]):  # noqa: C419 - each must be asked
            return
        for each in written:
            if batch := planner.reserve(each):
                _upload(poll, batch, each.file)


def recover(poll: Poll, batch: Batch) -> None:
    """For a batch whose submission has no outcome on record."""
    for remote in _listed(poll, batch.queue):
        has_its_file = batch.input_file and remote.input_file == batch.input_file
        if has_its_file or remote.metadata.get("calibrant_batch") == batch.name:
            note(poll, batch, remote)
            return
    if batch.asked_at and timezone.now() < batch.asked_at + CREATION_TIME:
        return
    if batch.input_file and poll.may_submit and not batch.must_stop:
        _create(poll, batch)
        return
    files = [batch.input_file]
    if not batch.input_file:
        try:
            files = poll.client(batch.queue).files_named(batch.file_name)
        except BatchError as error:
            if not error.is_missing:
                raise
    release(poll, batch, files)


def adopt_unknown(poll: Poll, queue: BatchQueue) -> bool:
    """Puts on record this run's batches that only the provider knows of, as after a restore."""
    listed, batches = _listed(poll, queue), batches_of(poll.run)
    known = set(batches.values_list("provider_id", flat=True))
    awaited = set(batches.filter(state=Batch.State.PREPARED).values_list("name", flat=True))
    unknown = [
        remote
        for remote in reversed(listed)
        if remote.metadata.get("calibrant_run") == poll.tag
        and remote.metadata.get("calibrant_model") == queue.model
        and remote.metadata.get("calibrant_batch") not in awaited
        and remote.id not in known
    ]
    for remote in unknown:
        wording = {name: remote.metadata[f"calibrant_{name}"] for name in ("limit_name", "reply_format")}
        batch = Batch(
            queue=queue,
            name=remote.metadata["calibrant_batch"],
            dialect=queue.dialect | wording,
            size=remote.size,
            is_adopted=True,
            must_stop=not poll.may_submit,
        )
        note(poll, batch, remote)
    return bool(unknown)


def note(poll: Poll, batch: Batch, remote: RemoteBatch) -> None:
    fields = {
        "state": Batch.State.SUBMITTED,
        "provider_id": remote.id,
        "input_file": batch.input_file or remote.input_file,
        "status": remote.status,
        "answered": remote.answered,
        "expires_at": remote.expires_at,
    }
    for name, value in fields.items():
        setattr(batch, name, value)
    with poll.writing():
        batch.save(update_fields=list(fields) if batch.pk else None)


def release(poll: Poll, batch: Batch, files: list[str]) -> None:
    """Any request that is still open was not run, and its item waits for another batch."""
    batch.state, batch.files = Batch.State.COLLECTED, list(filter(None, files))
    with poll.writing():
        batch.requests.filter(is_open=True).delete()
        batch.save(update_fields=["state", "files", "status"])


def refused(poll: Poll, batch: Batch, reply: Reply, files: list[str]) -> None:
    """The provider would not take the batch, or failed it."""
    queue, limit = batch.queue, queue_limit(f"{reply.message} {reply.content}")
    with poll.writing():
        batch.status = "failed"
        release(poll, batch, files)
        if limit is not None:
            _wait_for_room(poll, batch, limit, reply.message)
        elif not (batch.must_stop or batch.is_adopted):
            poll.pause(f"The provider refused a batch. {reply.problem}".strip(), queue, reply.message)


def _wait_for_room(poll: Poll, batch: Batch, limit: int, message: str) -> None:
    """The limit is the account's, so other work may be what fills it."""
    queue = BatchQueue.objects.get(pk=batch.queue_id)
    waiting = batch.tokens + sum(queue.batches.filter(state__in=Batch.OPEN).values_list("tokens", flat=True))
    room = int(limit * _QUEUE_SHARE)
    is_over = 0 < room < waiting
    # No text has more than four times its estimate, so a smaller batch than that would gain nothing.
    queue.most_tokens = room if is_over else max(waiting // 2, room // 4)
    queue.refusals += 1
    is_first_or_explained = queue.refusals == 1 or (is_over and batch.size > 1)
    queue.not_before = None if is_first_or_explained else timezone.now() + QUEUE_WAIT
    queue.save()
    if queue.refusals >= MOST_QUEUE_REFUSALS or (batch.size == 1 and 0 < limit < batch.tokens):
        problem = "The account's queue of batches has no room. Have the provider raise its limit on tokens."
        poll.pause(problem, queue, message)


def _upload(poll: Poll, batch: Batch, file: IO[bytes]) -> None:
    try:
        batch.input_file = poll.client(batch.queue).upload(batch.file_name, file)
    except BatchError as error:
        _after_error(poll, batch, error)
        return
    with poll.writing():
        batch.save(update_fields=["input_file"])
    _create(poll, batch)


def _create(poll: Poll, batch: Batch) -> None:
    client = poll.client(batch.queue)
    marks = {"run": poll.tag, "batch": batch.name, "model": batch.queue.model}
    marks |= {name: batch.dialect[name] for name in ("limit_name", "reply_format")}
    try:
        if not client.is_ready(batch.input_file):
            return
        with poll.writing():
            if not poll.may_submit:
                release(poll, batch, [batch.input_file])
                return
            batch.asked_at = timezone.now()
            batch.save(update_fields=["asked_at"])
        remote = client.create(batch.input_file, {f"calibrant_{name}": each for name, each in marks.items()})
    except BatchError as error:
        _after_error(poll, batch, error)
        return
    note(poll, batch, remote)


def _after_error(poll: Poll, batch: Batch, error: BatchError) -> None:
    reply = error.reply
    if not error.is_refusal and queue_limit(f"{reply.message} {reply.content}") is None:
        raise error
    refused(poll, batch, reply, [batch.input_file])


def _listed(poll: Poll, queue: BatchQueue) -> list[RemoteBatch]:
    try:
        return poll.client(queue).batches_since(poll.run.created_at - _CLOCK_MARGIN)
    except BatchError as error:
        if error.reply.status in (200, 404, 405, 501) and not queue.batches.exists():
            error.reply.problem, error.reply.outcome = NO_BATCH_API, Outcome.STOPPED
        raise
