"""A kind of work, as the run engine sees it.

Subclass `Job` in the `jobs.py` of any installed app, where the engine finds it:

    from runs.jobs import Job, Request, register
    from runs.models import Endpoint
    from studies.documents import StoredDocument

    class InterviewParams(StoredDocument):
        endpoint_id: int
        model: str

    @register("interview")
    class InterviewJob(Job[Question, str]):
        noun = "questions"

        def __init__(self, run):
            super().__init__(run)
            self.params = InterviewParams.read(run.params)
            self.endpoint = Endpoint.objects.get(pk=self.params.endpoint_id)

        def models(self):
            return [(self.endpoint, self.params.model)]

        def load(self, subject_ids):
            return Question.objects.in_bulk(subject_ids)

        def steps(self, question):
            messages = [{"role": "user", "content": question.text}]
            reply = yield Request(self.endpoint, self.params.model, messages, max_tokens=500)
            return reply.content

        def store(self, settled):
            Answer.objects.bulk_create(
                Answer(question=item.subject, text=item.result) for item in settled if not item.failure
            )

Start it with `runs.control.create_run("interview", ids, title=..., params=InterviewParams(...))`. `params` may
also be a plain dict, and `run.params` is always one. Price it with `runs.estimates.estimate`, show it with
`{% load runs %}{% run_panel run %}`, and wait for it in a command with `calibrant.following.follow`.

The engine makes the calls, retries and resizes them, keeps to limits and the budget, and commits every reply before the
item's next request is sent. After a crash it runs `steps` again from the top and answers it from the stored
replies, so that only a call in flight is paid for twice.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from django.urls import reverse
from django.utils.module_loading import autodiscover_modules

from runs.extras import Extras
from runs.models import Endpoint, Run
from runs.replies import Outcome, Reply

Subject = TypeVar("Subject")
Result = TypeVar("Result")
JobClass = TypeVar("JobClass", bound=Callable[[Run], "Job[Any, Any]"])


class Unusable(Exception):
    """Raised by a request's `read`: ask again. Raised by `steps`: the item has failed.

    The message is the cause that failures are grouped by, so keep what is particular to an item out of it.
    """


@dataclass(frozen=True)
class Questions:
    """Lets the engine ask fewer of a request's questions. `steps` must then ask again for the rest."""

    count: int
    # The room in a reply that an answer should have.
    tokens_each: int
    # The request with so many of them. It is called again in a replay, and must choose the same ones.
    only: Callable[[int], "Request"]


@dataclass(frozen=True)
class Request:
    """One chat completion. To prefill a reply, end `messages` with an assistant message."""

    endpoint: Endpoint
    model: str
    messages: list[dict[str, Any]]
    # With reasoning included. The budget is reserved at this size.
    max_tokens: int
    # The rest of the JSON body: temperature, seed, reasoning_effort, tools, response_format, or a server's own
    # fields. A JSON schema falls back by itself on a server that lacks it.
    options: Mapping[str, Any] = field(default_factory=dict)
    # Turns the reply into the value of the `yield`, or raises `Unusable`. Without it, the value is the reply.
    read: Callable[[Reply], Any] | None = None
    # Which of REFUSED, BLOCKED and CUT_OFF are replies too, and not problems. Look at `reply.outcome`.
    # A block that came as an HTTP error has empty content.
    accept: Collection[Outcome] = ()
    # Unusable replies allowed before the item fails. Rate limits and server errors do not count.
    attempts: int = 3
    # Kept on the `Call`, such as "patient" or "target".
    label: str = ""
    # For a chatbot that keeps the conversation: never send this twice. It goes with the item's `conversation`
    # id. If it may have been taken and has no usable reply, `steps` starts from the top under a new id.
    once: bool = False
    # The extras that it was frozen with, from `extras_to_freeze`. With None it takes its model's present ones.
    extras: Extras | None = None
    questions: Questions | None = None
    # How far `max_tokens` may be raised for a model whose reasoning uses it up. It may always be lowered.
    more_tokens: int = 0

    def with_at_most(self, questions: int | None) -> "Request":
        if not (self.questions and questions and questions < self.questions.count):
            return self
        # Its label and the like stay, since a job that passes on another's requests may have changed them.
        fewer = self.questions.only(questions)
        names = ("messages", "max_tokens", "options", "read", "questions")
        return replace(self, **{name: getattr(fewer, name) for name in names})


Steps = Generator[Request, Any, Result]


@dataclass
class Settled(Generic[Subject, Result]):
    """An item that has ended, with what `steps` returned or else the cause of its failure."""

    subject_id: int
    subject: Subject
    result: Result | None
    failure: str
    # The accepted replies in order, each with its reasoning, tool calls, tokens, cost and seconds.
    replies: list[Reply]


class Job(Generic[Subject, Result]):
    """One is made each time a worker takes up a run, and used on one thread. Read settings from `run.params`.

    An exception from `steps` or `read` fails the item. One from anywhere else pauses the run, with the message
    if it is an `InputError`.
    """

    noun = "items"
    # Whether its runs are a record of where calls went, which keeps an endpoint from being moved or deleted.
    is_on_record = True
    # See `runs.local.jobs`.
    is_local = False

    def __init__(self, run: Run) -> None:
        self.run = run

    def models(self) -> Iterable[tuple[Endpoint, str]]:
        """Every model that the run may call. A budget needs the price of each."""
        raise NotImplementedError

    def load(self, subject_ids: list[int]) -> Mapping[int, Subject]:
        """What `steps` needs for these items, in a few queries. An id may be a key, or a place in a list."""
        raise NotImplementedError

    def steps(self, subject: Subject) -> Steps[Result]:
        """Yields each request in turn, is sent the value of its reply, and returns the result.

        It is replayed after a crash, so it must write nothing, and yield the same requests when given the same
        replies: seed anything random from the subject.
        """
        raise NotImplementedError

    def store(self, settled: list[Settled[Subject, Result]]) -> None:
        """Keeps results, in the transaction that marks their items as ended, so each is kept exactly once.

        It is called again if that transaction fails. A failed item comes again if it is retried.
        """
        raise NotImplementedError

    def finished(self) -> None:
        """Called in the transaction that finishes the run, and again after a retry. It may start another run."""

    def follow_on(self) -> Run | None:
        """The latest run that `finished` started. While that one is unfinished, this run's status says so."""
        return None

    def page_url(self) -> str:
        """Where the run's buttons lead back to."""
        return reverse("run-page", args=[self.run.pk])


_registered: dict[str, Callable[[Run], Job[Any, Any]]] = {}


def register(kind: str) -> Callable[[JobClass], JobClass]:
    def add(job: JobClass) -> JobClass:
        _registered[kind] = job
        return job

    return add


def job_for(run: Run) -> Job[Any, Any]:
    if run.kind not in _registered:
        autodiscover_modules("jobs")
    return _registered[run.kind](run)


def follow_on_of(run: Run) -> Run | None:
    """Making a job can take queries, so it is made only if its class has follow-ons."""
    if run.kind not in _registered:
        autodiscover_modules("jobs")
    has_any = getattr(_registered[run.kind], "follow_on", Job.follow_on) is not Job.follow_on
    return job_for(run).follow_on() if has_any else None


def is_local(run: Run) -> bool:
    """Asked of the class, since a job that can no longer run refuses to be made."""
    if run.kind not in _registered:
        autodiscover_modules("jobs")
    return getattr(_registered.get(run.kind), "is_local", False)
