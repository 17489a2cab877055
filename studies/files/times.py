"""The times of a conversation's turns, as numbers that can be compared with one another."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

from dateutil import parser

# Folded, and in order of preference.
TIME_HEADINGS = (
    *("timestamp", "timestamputc", "messagetimestamp", "messagetime", "sentat", "senttime", "datetime"),
    *("createdat", "createdtime", "createtime", "createdon", "created", "ts", "time", "starttime", "date"),
)
NEWEST_FIRST = "Some conversations were written with the newest turn first, and were put in order of time."
# As a spreadsheet counts days, this is 1954. Any smaller number may be a duration.
_FIRST_DATE = 20_000
_DAY = 86_400
_LAST_SECOND = 2**32
_NUMBER = re.compile(r"\d{1,20}([.,]\d{1,20})?")
_CLOCK = re.compile(r"(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d{1,9})?))?\s?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}")
_LONGEST = 64

Times = list[float | None]


def readings_of_times(texts: Sequence[str]) -> list[Times]:
    """Each way to read them: a date may have the day or the month first."""
    texts = [text.strip() for text in texts]
    month_first = [_seconds(text, day_first=False) for text in texts]
    if have_no_dates(texts):
        return [_on_one_clock(texts, month_first)]
    if all(_YEAR_FIRST.match(text) for text in texts if text):
        return [month_first]
    return [month_first, [_seconds(text, day_first=True) for text in texts]]


def have_no_dates(texts: Sequence[str]) -> bool:
    return all(_CLOCK.fullmatch(text.strip()) for text in texts if text.strip())


def may_be_durations(texts: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(text.strip()) and _number(text) < _FIRST_DATE for text in texts)


def is_ascending(times: Times) -> bool:
    known = [time for time in times if time is not None]
    return known == sorted(known)


def may_span_a_clock_change(times: Times) -> bool:
    """In order but for one step back, in the small hours of a Sunday on which summer time may have ended."""
    steps = [(first, then) for first, then in pairwise(filter(None, times)) if then < first]
    if len(steps) != 1 or len(times) < 3 or not 0 < steps[0][1] < _LAST_SECOND:
        return False
    moment = datetime.fromtimestamp(steps[0][1], UTC)
    is_the_night = moment.month in (4, 10, 11) and moment.isoweekday() == 7 and 1 <= moment.hour <= 3
    return is_the_night and steps[0][0] - steps[0][1] < 3600


def is_newest_first(texts: Sequence[str]) -> bool:
    return not may_be_durations(texts) and all(
        None not in times and not is_ascending(times) and is_ascending(times[::-1])
        for times in readings_of_times(texts)
    )


def _seconds(text: str, *, day_first: bool) -> float | None:
    if _NUMBER.fullmatch(text):
        return _number(text)
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        return hour * 3600 + int(clock[2]) * 60 + _number(clock[3] or "0")
    if not text or len(text) > _LONGEST:
        return None
    with suppress(ValueError, ArithmeticError):
        moment = _moment(text, day_first and not _YEAR_FIRST.match(text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _moment(text: str, day_first: bool) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return parser.parse(
            text, default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=lambda _, offset: offset
        )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _on_one_clock(texts: list[str], times: Times) -> Times:
    """Times with no date, which may have started again at midnight, at one o'clock, or after 59:59."""
    if is_ascending(times):
        return times
    elapsed = [
        time and time / (60 if text.count(":") == 1 else 1) for text, time in zip(texts, times, strict=True)
    ]
    if is_ascending(elapsed):
        return elapsed
    latest = max(time or 0 for time in times)
    cycle = _DAY / 2 if latest < _DAY / 2 + 3600 else _DAY
    moved = [time if time is None or time >= cycle / 2 else time + cycle for time in times]
    known = [time for time in moved if time is not None]
    is_in_order = is_ascending(moved) or is_ascending(moved[::-1])
    return moved if latest < _DAY and is_in_order and max(known) - min(known) < cycle / 6 else times
