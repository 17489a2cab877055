"""The parsers on many more stretched texts than the tests try, timed at two lengths.

python -m benchmarks.parsers [SEED [TEXTS_A_PARSER]]
"""

import gc
import os
import sys
from time import process_time

import django

LONG_BYTES = 40_000


def main(seed=1, count=60):
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    django.setup()
    from tests.fuzzing.mutating import attempt, mutants_of
    from tests.fuzzing.parsers import parsers

    def seconds(parse, text):
        started = process_time()
        attempt(parse, text)
        return process_time() - started

    faults, every = 0, parsers()
    gc.freeze()
    for name, starts in every.items():
        slowest = 0
        for parse, mutant in mutants_of(starts, count * (1 + len(starts) // 10), seed):
            repeats = LONG_BYTES // (sum(len(piece) for _, piece in mutant.pieces) or 1)
            short, long = mutant.text(repeats // 4), mutant.text(repeats)
            try:
                if (taken := seconds(parse, long)) > 0.05 and taken > 9 * seconds(parse, short):
                    taken, base = (min(seconds(parse, text) for _ in range(2)) for text in (long, short))
                    assert taken < max(9 * base, 0.05), f"{taken:.2f} s, and {base:.2f} s on a quarter of it"
                slowest = max(slowest, taken)
            except Exception as error:
                faults += 1
                print(f"{name}: {error!r:.150} {getattr(parse, 'args', [''])[-1]} {mutant.pieces!r:.300}")
        print(f"{name:12} slowest {slowest:.2f} s", flush=True)
    print(f"Crashes, or times that grow faster than the text: {faults}.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
