"""How much CPU the public may use: a share of one core for all visitors, and half of that for any one of them."""

from dataclasses import dataclass

# Seconds of CPU that may be used at once after a quiet time, which is more than reading every page takes.
VISITOR_BURST, PUBLIC_BURST = 5.0, 15.0
_MOST_REMEMBERED = 10_000


@dataclass
class _Bucket:
    """A token bucket of seconds. A request's cost is known only afterwards, so it can be overdrawn."""

    rate: float
    size: float
    full_at: float = 0.0

    def spend(self, seconds: float, now: float) -> None:
        self.full_at = max(self.full_at, now) + seconds / self.rate

    @property
    def usable_at(self) -> float:
        return self.full_at - self.size / self.rate


class Allowances:
    def __init__(self, share: float) -> None:
        self._share = share
        self._public = _Bucket(share, PUBLIC_BURST)
        # The one who was charged longest ago comes first.
        self._visitors: dict[str, _Bucket] = {}

    def charge(self, visitor: str, seconds: float, now: float) -> None:
        if self._share >= 1:
            return
        own = self._visitors.pop(visitor, None) or _Bucket(self._share / 2, VISITOR_BURST)
        self._visitors[visitor] = own
        own.spend(seconds, now)
        self._public.spend(seconds, now)
        if len(self._visitors) > _MOST_REMEMBERED:
            del self._visitors[next(iter(self._visitors))]

    def next_of(self, visitors: list[str], now: float) -> tuple[str, float]:
        """Whoever has used least of late, and the seconds that they must still wait."""
        unused = _Bucket(self._share / 2, VISITOR_BURST)
        visitor = min(visitors, key=lambda each: self._visitors.get(each, unused).full_at)
        usable_at = max(self._visitors.get(visitor, unused).usable_at, self._public.usable_at)
        return visitor, max(usable_at - now, 0)
