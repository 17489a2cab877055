"""Every regular expression in the source, timed in the real engine on its worst texts, at two lengths.

python -m benchmarks.patterns [SEED]
"""

import os
import sys
from time import process_time

import django

SHORT, LONG = 1000, 4000


def seconds(found, pumped, size):
    text = pumped.text(size // len(pumped.piece))
    given = text.encode(errors="replace") if isinstance(found.pattern.pattern, bytes) else text
    started = process_time()
    getattr(found.pattern, found.use.replace("finditer", "findall"))(given)
    return process_time() - started


def main():
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    django.setup()
    from tests.fuzzing.finding import every_pattern
    from tests.fuzzing.pumping import texts_for

    patterns, tried, slow = [found for found in every_pattern() if not found.is_excused], 0, 0
    for found in patterns:
        for pumped in texts_for(found.pattern, sys.argv[1:], rounds=30):
            tried += 1
            # Far shorter first, or one that is cubic or worse would never end.
            for short, long in [(6, 24), (SHORT // 8, LONG // 8), (SHORT, LONG)]:
                if (taken := seconds(found, pumped, long)) > 0.002:
                    taken, base = (min(seconds(found, pumped, n) for _ in range(2)) for n in (long, short))
                    if taken > max(9 * base, 0.002):
                        break
            else:
                continue
            print(f"{found.place}: {taken / base:.0f} times as long on four times the text, {pumped}")
            slow += 1
            break
    print(f"{len(patterns)} patterns on {tried:,} texts. Growing faster than the text: {slow}.")
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()
