"""A jury's run: on each transcript it asks, in turn, the members that have no verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.urls import reverse

from judges.juries.combining import combine, combine_repeat, lock_with_juries
from judges.models import JudgeVersion, Seat
from runs.jobs import Job, Settled, Steps
from runs.models import Call, Endpoint, Run


@dataclass
class Progress:
    """One transcript on its way through the members. Those that answered keep their verdicts if a later one fails."""

    # By member, in order: the subject of its own job.
    to_ask: dict[int, Any]
    results: dict[int, Any] = field(default_factory=dict)


class JuryJob(Job[Progress, None]):
    """Each member's own job makes its calls and stores its verdicts, under this run and its one budget."""

    noun = "transcripts"

    def __init__(self, run: Run, member_job: Callable[[Run], Job[Any, Any]]) -> None:
        super().__init__(run)
        self.member_job, self.repeat = member_job, bool(run.params.get("repeat"))

    @cached_property
    def jury(self) -> JudgeVersion:
        return JudgeVersion.objects.select_related("rubric_version").get(pk=self.run.params["version"])

    @cached_property
    def seats(self) -> dict[int, Seat]:
        return {seat.member_id: seat for seat in self.jury.seating if not seat.member.run_elsewhere}

    @cached_property
    def jobs(self) -> dict[int, Job[Any, Any]]:
        return {
            pk: self.member_job(
                Run(pk=self.run.pk, study_id=self.run.study_id, params=self.run.params | {"version": pk})
            )
            for pk in self.seats
        }

    def models(self) -> list[tuple[Endpoint, str]]:
        return [model for job in self.jobs.values() for model in job.models()]

    def page_url(self) -> str:
        return reverse("run", args=[self.jury.study.slug, self.run.pk])

    def load(self, subject_ids: list[int]) -> dict[int, Progress]:
        calls = Call.objects.filter(item__run=self.run.pk, item__subject_id__in=subject_ids, accepted=True)
        begun = set(calls.values_list("item__subject_id", "label"))
        loaded = {pk: Progress({}) for pk in subject_ids}
        for member, job in self.jobs.items():
            subjects = dict(job.load(subject_ids))
            # Stored replies are replayed in order. A member that made some must take them again, even if it
            # has a verdict by now, or they would pass for the next member's.
            label = self.seats[member].member.call_label
            if again := [pk for pk in subject_ids if subjects[pk] is None and (pk, label) in begun]:
                params = job.run.params | {"repeat": True}
                subjects |= self.member_job(Run(pk=self.run.pk, params=params)).load(again)
            for pk, subject in subjects.items():
                if subject is not None:
                    loaded[pk].to_ask[member] = subject
        return loaded

    def steps(self, progress: Progress) -> Steps[None]:
        progress.results.clear()
        for member, subject in progress.to_ask.items():
            steps = self.jobs[member].steps(subject)
            progress.results[member] = yield from _labelled(steps, self.seats[member].member.call_label)

    def store(self, settled: list[Settled[Progress, None]]) -> None:
        ids = [item.subject_id for item in settled]
        lock_with_juries(list(self.seats))
        for member, job in self.jobs.items():
            earlier = self.seats[member].member.verdicts.filter(run=self.run.pk, transcript__in=ids)
            kept = set(earlier.filter(failed=False).values_list("transcript", flat=True))
            shares = [_share(item, member) for item in settled if item.subject_id not in kept]
            if own := list(filter(None, shares)):
                job.store(own)
        if self.repeat:
            combine_repeat(self.jury, self.run, ids)
        else:
            combine(self.jury, ids)
            made = self.jury.verdicts.filter(Q(run=None) | Q(failed=True), transcript__in=ids, repeat=False)
            made.update(run=self.run)


def _share(item: Settled[Progress, None], member: int) -> Settled[Any, Any] | None:
    """How the item ended for this member. None if it was not asked."""
    to_ask, results = item.subject.to_ask, item.subject.results
    if member in results:
        return Settled(item.subject_id, to_ask[member], results[member], "", [])
    if item.failure and member == next((pk for pk in to_ask if pk not in results), None):
        return Settled(item.subject_id, to_ask[member], None, item.failure, [])
    return None


def _labelled(steps: Steps[Any], label: str) -> Steps[Any]:
    try:
        request = next(steps)
        while True:
            try:
                value = yield replace(request, label=label)
            except Exception as error:
                request = steps.throw(error)
            else:
                request = steps.send(value)
    except StopIteration as end:
        return end.value
