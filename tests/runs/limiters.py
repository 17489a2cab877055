"""Rate limiters of the usual kinds, and a client spaced against them on a simulated clock."""

import heapq
import math
from collections import deque

from runs.engine.rate_limit import RateLimit


class Bucket:
    def __init__(self, rate, size):
        self.rate, self.size, self.tokens, self.at = rate, size, size, 0.0

    def wait(self, now):
        """0 if a request is accepted, and otherwise how long until one would be."""
        self.tokens, self.at = min(self.size, self.tokens + max(0, now - self.at) * self.rate), now
        if self.tokens < 1:
            return (1 - self.tokens) / self.rate
        self.tokens -= 1
        return 0


class SlidingWindow:
    def __init__(self, rate, seconds):
        self.size, self.seconds, self.times = rate * seconds, seconds, deque()

    def wait(self, now):
        while self.times and self.times[0] <= now - self.seconds:
            self.times.popleft()
        if len(self.times) >= self.size:
            return self.times[0] + self.seconds - now
        self.times.append(now)
        return 0


class FixedWindow:
    def __init__(self, rate, seconds):
        self.size, self.seconds, self.window, self.used = rate * seconds, seconds, None, 0

    def wait(self, now):
        if self.window != now // self.seconds:
            self.window, self.used = now // self.seconds, 0
        self.used += 1
        return (self.window + 1) * self.seconds - now if self.used > self.size else 0


class Capricious:
    """Refuses every twentieth request, however slowly they come."""

    size = seen = 0

    def wait(self, now):
        self.seen += 1
        return 0 if self.seen % 20 else 0.2


RETRY_AFTER = {"exact": lambda wait: wait, "whole seconds": math.ceil, "absent": lambda wait: None}


def drive(limiter, rate, calls, retry_after, slots=64, latency=0.2):
    """The share of the rate used, beyond the limiter's first allowance, and the share of calls refused."""
    rate_limit, now, landing, accepted, refused = RateLimit(), 1000.37, [], [], 0
    withheld = (0, 0)  # after a refusal, a worker holds back the calls that it has reserved and not yet sent
    while len(accepted) < calls:
        while landing and landing[0][0] <= now:
            _, sent_at, wait = heapq.heappop(landing)
            if wait:
                rate_limit.refused(now, sent_at, RETRY_AFTER[retry_after](wait))
        while len(landing) < slots and (start := rate_limit.reserve_start(now, None)) is not None:
            if withheld[0] < start and now < withheld[0]:
                heapq.heappush(landing, (start, start, withheld[1]))
                continue
            wait = limiter.wait(start)
            heapq.heappush(landing, (start + (0.01 if wait else latency), start, wait))
            if wait:
                refused += 1
                withheld = withheld if now < withheld[0] else (start + 0.01, wait)
            else:
                accepted.append(start)
        now += 0.02
    used = (len(accepted) - limiter.size) / (accepted[-1] - accepted[0]) / rate
    return used, refused / (refused + len(accepted))
