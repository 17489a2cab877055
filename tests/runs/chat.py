"""A job of several turns an item, which is not judging."""

from runs.jobs import Job, Request, Unusable, register
from runs.models import Endpoint
from runs.replies import Outcome
from tests.support.endpoint import completion, with_usage


def last_message(request):
    return request["messages"][-1]["content"]


def echo(request):
    return with_usage(completion(last_message(request) + "."), 10, 5)


def read(reply):
    if reply.content == "nonsense":
        raise Unusable("It is nonsense.")
    return reply.content or reply.outcome.value


@register("chat")
class ChatJob(Job):
    """Each turn sends on the last reply, to each endpoint in turn."""

    stored = []

    def models(self):
        return [(Endpoint.objects.get(pk=pk), "m") for pk in self.run.params["endpoints"]]

    def load(self, subject_ids):
        self.endpoints = [endpoint for endpoint, _ in self.models()]
        return {pk: str(pk) for pk in subject_ids}

    def steps(self, text):
        params = self.run.params
        for turn in range(params.get("turns", 1)):
            text = yield Request(
                self.endpoints[turn % len(self.endpoints)],
                "m",
                [{"role": "user", "content": text}],
                100,
                options=params.get("options", {}),
                read=read,
                accept=[Outcome(name) for name in params.get("accept", [])],
                label=f"turn {turn}",
            )
        return text

    def store(self, settled):
        self.stored.extend(settled)


def results():
    return sorted(item.result for item in ChatJob.stored if not item.failure)
