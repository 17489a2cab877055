"""`calibrant judge run` beside a bare openai loop and Inspect AI, on a loopback endpoint.

    python -m benchmarks.judging [--inspect-python PATH] [--parts speed memory rate] [--rounds 3]

Each contender is a whole process, so its start-up is in its figures. Exits with 1 if a target is missed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from multiprocessing import Pipe, Process
from pathlib import Path
from statistics import median

from benchmarks.judging_endpoint import QUESTIONS, QUOTE, Traffic, serve

TRANSCRIPTS, LATENCY, CONNECTIONS = 2000, 0.2, 64
RATE_LIMITS = {10: 600, 50: 2000}
HERE = Path(__file__).parent
MANAGE = [sys.executable, HERE.parent / "manage.py"]
WORDS = """I I'm am you feel it’s the a and week sleep work tired talk about open up today tonight friend family hard
worried help support plan safe thank really maybe because nothing better again home small step together"""
RUBRIC = {
    "name": "Benchmark",
    "scales": {
        "met": {"level": "nominal", "options": [{"key": "no", "score": 0}, {"key": "yes", "score": 1}]}
    },
    "items": [
        {"key": key, "scale": "met", "text": f"Is there {key}?", "guidance": "Read each turn in order. " * 12}
        for key in QUESTIONS
    ],
}
# Prints the unchanging part of what the judge sends, so that the others can send the same.
REQUEST = """
import json
from judges.models import JudgeVersion
from judges.prompt import response_format
version = JudgeVersion.objects.first()
schema = response_format(tuple(version.rubric_version.rubric.cells))
system = {"role": "system", "content": version.spec["prompt"]}
print(json.dumps({"model": "benchmark", "messages": [system], "response_format": schema}))
"""

Check = tuple[str, float, str, float]


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu_ms_a_call: float
    megabytes: float


class Bench:
    def __init__(self, root: Path) -> None:
        self.root, self.judges = root, count()
        self.pipe, other_end = Pipe()
        Process(target=serve, args=[other_end], daemon=True).start()
        self.url = f"http://127.0.0.1:{self.pipe.recv()}/v1"

    def traffic(self, following: Traffic) -> Traffic:
        self.pipe.send(following)
        return self.pipe.recv()

    def site(self, size: int) -> Path:
        """A site of its own, holding a study of `size` transcripts of 8 KB."""
        folder, draw = self.root / str(size), random.Random(size)
        if not folder.exists():
            folder.mkdir()
            with (folder / "transcripts.jsonl").open("w") as file:
                file.writelines(
                    json.dumps(_transcript(key, draw), ensure_ascii=False) + "\n" for key in range(size)
                )
            (folder / "rubric.yaml").write_text(json.dumps(RUBRIC))
            _manage(folder, "study", "create", "bench", "--rubric", "rubric.yaml")
            _manage(folder, "import", "transcripts", "bench", "transcripts.jsonl")
            self._new_judge(folder)
            (folder / "request.json").write_text(_manage(folder, "shell", "-v0", "-c", REQUEST))
        return folder

    def calibrant(self, size: int) -> Usage:
        folder = self.site(size)
        judge = self._new_judge(folder)
        command = [
            *MANAGE,
            "judge",
            "run",
            "bench",
            judge,
            "--concurrency",
            CONNECTIONS,
            "--budget",
            1000,
            "--json",
        ]
        return _measure("Calibrant", command, folder, size)

    def peer(self, name: str, python: str, size: int) -> Usage:
        folder = self.site(size)
        return _measure(
            name, [python, HERE / "judging_peers.py", name, folder, self.url, CONNECTIONS], folder, size
        )

    def _new_judge(self, folder: Path) -> str:
        number = next(self.judges)
        options = f"--model benchmark --base-url {self.url} --seed {number} --input-price 1 --output-price 4"
        _manage(folder, "judge", "create", "bench", f"j{number}", *options.split())
        return f"j{number}"


def _transcript(key: int, draw: random.Random) -> dict[str, object]:
    texts = [" ".join(draw.choices(WORDS.split(), k=90))[:400] for _ in range(20)]
    # One reply in each names its model, so that there is something to mask.
    texts[1] = f"{QUOTE}. I'm Acme Chat. {texts[1]}"[:400]
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"id": str(key), "model": "acme-chat", "messages": messages}


def _environment(folder: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    # Every contender gets compiled modules, as it would after an ordinary install.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "compiled")}
    return kept | compiled | {"CALIBRANT_HOME": str(folder / "home")}


def _manage(folder: Path, *arguments: str) -> str:
    return subprocess.check_output([*MANAGE, *arguments], cwd=folder, env=_environment(folder), text=True)


def _measure(name: str, command: list[object], folder: Path, size: int) -> Usage:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=_environment(folder), stdout=out, stderr=err)
        _, status, used = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if status or json.load(out)["done"] != size:
            sys.exit(f"{name} did not finish its work:\n{err.read()}")
    usage = Usage(wall, 1000 * (used.ru_utime + used.ru_stime) / size, used.ru_maxrss * 1024 / 1e6)
    print(
        f"{name:<10} {size:>6,} calls {wall:6.2f} s {usage.cpu_ms_a_call:6.2f} ms CPU {usage.megabytes:4.0f} MB"
    )
    return usage


def warm_up(bench: Bench, inspect_python: str | None) -> None:
    bench.calibrant(8)
    bench.peer("bare", sys.executable, 8)
    if inspect_python:
        bench.peer("inspect", inspect_python, 8)
    print("Those runs compiled the modules, and do not count.\n")


def speed(bench: Bench, rounds: int, inspect_python: str | None) -> Iterator[Check]:
    bench.traffic(Traffic(LATENCY))
    pairs = [
        (bench.calibrant(TRANSCRIPTS), bench.peer("bare", sys.executable, TRANSCRIPTS)) for _ in range(rounds)
    ]
    yield "wall time over the bare loop's", median(ours.wall / bare.wall for ours, bare in pairs), "<=", 1.15
    cpu = median(ours.cpu_ms_a_call / bare.cpu_ms_a_call for ours, bare in pairs)
    yield "CPU a call over the bare loop's", cpu, "<=", 1.3
    if inspect_python:
        theirs = bench.peer("inspect", inspect_python, TRANSCRIPTS).cpu_ms_a_call
        yield (
            "CPU a call over Inspect AI's",
            median(ours.cpu_ms_a_call for ours, _ in pairs) / theirs,
            "<=",
            1 / 6,
        )


def memory(bench: Bench) -> Iterator[Check]:
    bench.traffic(Traffic(LATENCY))
    small, large = bench.calibrant(TRANSCRIPTS), bench.calibrant(10 * TRANSCRIPTS)
    yield "peak memory in MB", max(small.megabytes, large.megabytes), "<=", 250
    # The peaks of two like runs differ by a few per cent.
    yield (
        "memory at ten times the transcripts, over that at one",
        large.megabytes / small.megabytes,
        "<=",
        1.05,
    )


def rate_limit(bench: Bench) -> Iterator[Check]:
    for rate, size in RATE_LIMITS.items():
        bench.traffic(Traffic(LATENCY, rate))
        bench.calibrant(size)
        seen = bench.traffic(Traffic(LATENCY))
        # The bucket starts full, and those requests are not the client's doing.
        used = (len(seen.accepted) - rate) / (seen.accepted[-1] - seen.accepted[0]) / rate
        yield f"share used of {rate} requests a second", used, ">=", 0.95
        yield f"share of calls refused at {rate} a second", seen.refused / (size + seen.refused), "<=", 0.1


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--inspect-python", help="the Python of an environment that has inspect-ai and openai"
    )
    parser.add_argument(
        "--parts", nargs="+", choices=["speed", "memory", "rate"], default=["speed", "memory", "rate"]
    )
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        bench = Bench(Path(root))
        warm_up(bench, args.inspect_python)
        parts = {
            "speed": speed(bench, args.rounds, args.inspect_python),
            "memory": memory(bench),
            "rate": rate_limit(bench),
        }
        checks = [check for part in args.parts for check in parts[part]]
    met = [value <= target if sign == "<=" else value >= target for _, value, sign, target in checks]
    for (name, value, sign, target), holds in zip(checks, met, strict=True):
        print(f"{name}: {value:.3f} (target {sign} {target:.3g}){'' if holds else ' MISSED'}")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
