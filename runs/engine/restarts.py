"""When a request that is sent only once makes its item start again, and how often."""

from runs.replies import Outcome, Reply

MOST_RESTARTS = 5
FIRST_RESTART_SECONDS = 0.5
WORKER_STOPPED = "The worker stopped before the chatbot's reply was stored."


def may_be_sent_again(reply: Reply) -> bool:
    """It is known not to have been taken. Status 0 with STOPPED is a request that could not be made."""
    never_made = reply.outcome is Outcome.STOPPED and reply.status == 0
    return never_made or reply.outcome in (Outcome.UNREACHABLE, Outcome.RATE_LIMITED)


def restart_seconds(earlier_restarts: int, reply: Reply) -> float:
    return max(FIRST_RESTART_SECONDS * 2.0**earlier_restarts, reply.retry_after or 0)
