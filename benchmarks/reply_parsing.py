"""Reading a judge's reply that repeats one piece of text, at two lengths. The time should grow with the length."""

import os
import sys
from contextlib import suppress
from time import process_time

import django

PIECES = [
    "{",
    '{"',
    '{"a":',
    '{"a":[1,',
    '{"a":1}',
    "{ ",
    " ",
    '" ',
    "```\n",
    "<think>",
    "</think>{}",
    "{a",
    "},",
]
SHORT, LONG = 20_000, 200_000


def seconds(piece: str, size: int) -> float:
    from judges.parsing import parse_object
    from runs.jobs import Unusable

    def once() -> float:
        began = process_time()
        with suppress(Unusable):
            parse_object(content)
        return process_time() - began

    content = piece * (size // len(piece)) + '{"asks": {"answer": "no"}}'
    return min(once() for _ in range(3))


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    django.setup()
    times = {piece: (seconds(piece, SHORT), seconds(piece, LONG)) for piece in PIECES}
    for piece, (short, long) in times.items():
        print(f"{piece!r:14} {1000 * short:6.1f} ms, and {1000 * long:6.1f} ms at ten times the length")
    sys.exit(any(long > 40 * short + 0.05 for short, long in times.values()))


if __name__ == "__main__":
    main()
