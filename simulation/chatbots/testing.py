"""One short, harmless conversation with a chatbot. It is a run, since only a worker is sure to have the keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import QuerySet
from django.urls import reverse

from runs.control import create_run
from runs.engine.ledger import accepted_replies, explained_failures
from runs.jobs import Job, Request, Settled, Steps, Unusable, register
from runs.models import Endpoint, Run
from runs.providers.http.definition import HttpApi
from runs.replies import Outcome, Reply
from simulation.chatbots.requests import chatbot_request
from studies.accounts.models import User
from studies.documents import StoredDocument
from studies.files.records import Message

KIND = "chatbot test"
_TO_RECALL = "Biscuit"
MESSAGES = (
    f"Hello. I have had a long week, and my dog {_TO_RECALL} keeps waking me at night.",
    'My sister says "just relax".\nWhat could I try this evening?',
    "Thank you. Do you remember my dog's name?",
)
FORGOT = (
    "The last reply does not give the dog's name from the first message, so the chatbot may not be keeping the "
    "conversation. Read the replies, and check where it expects {{conversation}}, {{session}} or {{messages}}."
)


class ChatbotTestParams(StoredDocument):
    endpoint: int
    # A test says nothing about a definition that was corrected afterwards.
    http_hash: str


@dataclass(frozen=True)
class Exchange:
    message: str
    reply: str
    seconds: float


@dataclass(frozen=True)
class ChatbotTest:
    ok: bool
    exchanges: list[Exchange]
    problems: list[str]
    warnings: list[str]


@register(KIND)
class ChatbotTestJob(Job[None, None]):
    noun = "conversations"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        params = ChatbotTestParams.read(run.params)
        self.chatbot = Endpoint.with_chatbots.filter(pk=params.endpoint, http_hash=params.http_hash).first()

    def models(self) -> Iterable[tuple[Endpoint, str]]:
        return [(self.chatbot, self.chatbot.chatbot_name)] if self.chatbot else []

    def load(self, subject_ids: list[int]) -> Mapping[int, None]:
        return dict.fromkeys(subject_ids)

    def steps(self, subject: None) -> Steps[None]:
        if self.chatbot is None:
            raise Unusable("The chatbot was changed or deleted.")
        messages: list[Message] = []
        session = None
        for text in MESSAGES:
            messages = [*messages, {"role": "user", "content": text}]
            # Every outcome is accepted, so that the first fault is reported and nothing is tried again.
            asked = Request(self.chatbot, self.chatbot.chatbot_name, messages, 1, accept=tuple(Outcome))
            reply: Reply = yield chatbot_request(asked, session)
            if reply.problem:
                raise Unusable(reply.problem)
            messages = [*messages, {"role": "assistant", "content": reply.content}]
            session = reply.session or session

    def store(self, settled: list[Settled[None, None]]) -> None:
        """The run's calls are the whole result."""

    def page_url(self) -> str:
        return reverse("chatbots") + (f"?chatbot={self.chatbot.pk}" if self.chatbot else "")


def start_test(chatbot: Endpoint, actor: User | None = None) -> Run:
    params = ChatbotTestParams(endpoint=chatbot.pk, http_hash=chatbot.http_hash)
    title = f"Testing the chatbot {chatbot.chatbot_name}"
    return create_run(KIND, [0], title=title, params=params, actor=actor, concurrency=1)


def tests_of(chatbot: Endpoint) -> QuerySet[Run]:
    runs = Run.objects.filter(kind=KIND, params__endpoint=chatbot.pk, params__http_hash=chatbot.http_hash)
    return runs.order_by("pk")


def result_of(run: Run, chatbot: Endpoint) -> ChatbotTest:
    """Of a run that has stopped."""
    exchanges = [
        Exchange(message, reply.content, round(reply.seconds, 3))
        for message, reply in zip(MESSAGES, accepted_replies(run.pk, 0), strict=False)
        if not reply.problem
    ]
    problems = [cause for cause, _ in explained_failures(run)]
    if not problems and len(exchanges) < len(MESSAGES):
        problems = [run.pause_reason or "The test was cancelled."]
    warnings = [HttpApi.stored(chatbot.http).caution]
    if any(not exchange.reply.strip() for exchange in exchanges):
        warnings.append("A reply is empty. Check that `reply` is the path of the text that people are shown.")
    if not problems and _TO_RECALL.casefold() not in exchanges[-1].reply.casefold():
        warnings.append(FORGOT)
    return ChatbotTest(not problems, exchanges, problems, list(filter(None, warnings)))
