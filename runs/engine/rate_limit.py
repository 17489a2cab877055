"""What a 429 does, and how calls are spaced to stay just under an endpoint's rate limit.

1. The refused call goes back to the front of its worker's queue. It is logged, and costs its item no attempt.
2. That worker's unsent calls to the endpoint are withheld at once. Its next commit saves the refusal on the
   endpoint's row, where every other worker sees it.
3. Everyone waits as long as `Retry-After` asks, up to five minutes, or a second if there is no such header.
4. Calls go on at about the rate that the endpoint has been accepting. It rises slowly, and then faster, until
   the next 429. After two idle minutes it is forgotten, and calls go freely, as they do before the first 429.
5. If a model answers nothing but 429 for fifteen minutes, the run pauses.

A 429 that says the account is out of credit pauses the run, and one that says the request is too large fails its
item. Neither changes the rate. A limit that an operator has set is a ceiling throughout.
"""

from dataclasses import dataclass

# Calls are given their start times this far ahead.
HORIZON_SECONDS = 0.1
DEFAULT_WAIT_SECONDS = 1.0
REFUSED_FOR_SECONDS = 900
FORGET_AFTER_SECONDS = 120
# The first calls are spread out, so that a refusal can hold back the rest of them.
OPENING_CALLS, OPENING_RATE = 64, 300
# How long the rate takes to double: soon when it is a rough guess, slowly when the limit is known to be near.
QUICK_SECONDS, SLOW_SECONDS = 2, 45


def wait_after(retry_after: float | None) -> float:
    """Never nothing, or a server that refuses everything would be asked as fast as it can answer."""
    return DEFAULT_WAIT_SECONDS if retry_after is None else max(retry_after, 0.02)


@dataclass
class RateLimit:
    """Shared by all workers through the endpoint's row. Times are seconds since the epoch.

    A cycle runs from the end of one pause to the end of the next.
    """

    rate: float | None = None  # at the start of this cycle; None until the first refusal
    best_rate: float = 0.0  # the highest that a cycle after the first has had accepted
    doubling_seconds: float = 0.0
    next_at: float = 0.0
    began_at: float = 0.0
    accepted: int = 0  # calls of this cycle, less those refused
    refused_at: float | None = None

    def reserve_start(self, now: float, ceiling: float | None) -> float | None:
        """A start time for one more call, or None if it must wait. `ceiling` is a known limit, a second."""
        start = max(now, self.next_at)
        if start > now + HORIZON_SECONDS:
            return None
        if start - self.next_at > FORGET_AFTER_SECONDS:
            self.rate, self.refused_at, self.began_at, self.accepted = None, None, start, 0
        if self.refused_at is not None:
            self._begin_cycle(start, self.refused_at)
        rates = [rate for rate in (self._rate_at(start), ceiling) if rate]
        self.next_at = start + (1 / min(rates) if rates else 0)
        self.accepted += 1
        return start

    def refused(self, now: float, sent_at: float, retry_after: float | None) -> None:
        if sent_at < self.began_at:
            return
        self.accepted = max(0, self.accepted - 1)
        self.refused_at = min(self.refused_at or sent_at, sent_at)
        self.next_at = max(self.next_at, now + wait_after(retry_after))

    def _begin_cycle(self, now: float, refused_at: float) -> None:
        sending, whole = refused_at - self.began_at, max(self.next_at - self.began_at, 0.01)
        if self.accepted and self.rate is None:
            self.rate, self.best_rate = self.accepted / max(whole, 1), 0.0
            self.doubling_seconds = max(QUICK_SECONDS, whole)
        elif self.accepted:
            # The limit lies between the rate counted over the pause too, and the rate that was refused.
            refused_rate = min(self._rate_at(refused_at) or 0, self.accepted / max(sending, 0.01))
            self.rate = max(
                self.accepted / whole, 0.95 * refused_rate * sending / (0.9 * sending + 0.1 * whole)
            )
            self.best_rate = max(self.best_rate, self.accepted / max(whole, 1))
            # Refusals that have nothing to do with the rate must not wear it down to a crawl.
            is_near = self.rate > 0.7 * self.best_rate
            self.doubling_seconds = (
                SLOW_SECONDS if is_near else max(QUICK_SECONDS, min(whole, 2 * (whole - sending)))
            )
        # With nothing accepted, the pause was merely too short, and the rate stays.
        self.refused_at, self.began_at, self.accepted = None, now, 0

    def _rate_at(self, now: float) -> float | None:
        if self.rate is None:
            return OPENING_RATE if self.accepted < OPENING_CALLS else None
        elapsed = (now - self.began_at) / self.doubling_seconds
        return self.rate * (1 + elapsed / 20 + elapsed**4)
