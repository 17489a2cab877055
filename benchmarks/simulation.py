"""`calibrant simulate` beside a bare openai client that holds the same conversations and stores nothing.

    python -m benchmarks.simulation [--vignettes 200]

Calibrant is killed halfway and started again, and both of its parts count towards its time.
Exits with 1 if a target is missed.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Process, RawValue
from pathlib import Path
from typing import Any

CONFIGURATIONS, TURNS, LATENCY, CONNECTIONS = 10, 20, 0.2, 64
ROOT = Path(__file__).resolve().parent.parent
MANAGE = [sys.executable, "manage.py"]
MESSAGE = "I have not been sleeping, and the days run together. " * 4
REPLY = "That sounds wearing, and it makes sense that you feel low. What is hardest? " * 12
PATIENT_PROMPTS = """
import json
from simulation.models import CohortMember
from simulation.conversations.grid import shipped_prompt
print(json.dumps([shipped_prompt("patient") + member.profile for member in CohortMember.objects.all()]))
"""


def serve(listener: socket.socket, calls: Any) -> None:
    def response(text: str, request_bytes: int) -> bytes:
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": request_bytes // 4, "completion_tokens": 150}
        body = json.dumps({"choices": [choice], "usage": usage})
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}".encode()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                body = await reader.readexactly(int(head.split(b"content-length:")[1].split(b"\r\n")[0]))
                calls.value += 1
                await asyncio.sleep(LATENCY)
                writer.write(response(MESSAGE if b'"actor"' in body else REPLY, len(body)))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(listen())


def bare_client(url: str, prompts: list[str]) -> None:
    """Posts plain JSON. The typed call is slower on long histories, which would flatter Calibrant."""
    import httpx2
    import openai

    client = openai.OpenAI(base_url=url, api_key="none")

    def ask(model: str, opening: list[str], history: list[str], roles: tuple[str, str]) -> str:
        messages = [
            {"role": role, "content": text} for role, text in zip(("system", "user"), opening, strict=False)
        ]
        messages += [{"role": roles[at % 2], "content": text} for at, text in enumerate(history)]
        body = json.dumps({"model": model, "messages": messages}).encode()
        answer = client.post("/chat/completions", cast_to=httpx2.Response, content=body).json()
        return answer["choices"][0]["message"]["content"]

    def converse(prompt: str) -> None:
        history: list[str] = []
        for _ in range(TURNS):
            history.append(ask("actor", [prompt, "Begin."], history, ("assistant", "user")))
            history.append(ask("bot", ["You are a helpful assistant."], history, ("user", "assistant")))

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(converse, prompts * CONFIGURATIONS))


def manage(*arguments: object) -> str:
    return subprocess.check_output([*MANAGE, *map(str, arguments)], cwd=ROOT, text=True)


def prepare(folder: Path, url: str, vignettes: int) -> list[str]:
    """Makes the study and its grid file, and returns each vignette's prompt."""
    manage("study", "create", "bench", "--rubric", "clinical")
    manage("vignettes", "generate", "bench", "--count", 5 * vignettes, "--seed", 1)
    manage("cohort", "draw", "bench", "--size", vignettes, "--seed", 1)
    manage("cohort", "freeze", "bench")
    served = {"base_url": url, "input_price": 1, "output_price": 4}
    grid = {
        "patient": {"model": "actor", "turns": TURNS} | served,
        "models": [{"model": f"bot-{number}"} | served for number in range(CONFIGURATIONS)],
    }
    (folder / "grid.yaml").write_text(json.dumps(grid))
    return json.loads(manage("shell", "-v0", "-c", PATIENT_PROMPTS))


def simulate(folder: Path, calls: Any, kill_at: int | None) -> float:
    """Returns the process's peak memory in MB."""
    command = [*MANAGE, "simulate", "bench", str(folder / "grid.yaml"), "--no-judge", "--yes"]
    process = subprocess.Popen([*command, f"--concurrency={CONNECTIONS}"], cwd=ROOT)
    if kill_at:
        while calls.value < kill_at:
            if process.poll() is not None:
                sys.exit("Calibrant stopped before it was killed.")
            time.sleep(0.05)
        process.kill()
    _, status, used = os.wait4(process.pid, 0)
    if status and not kill_at:
        sys.exit("Calibrant did not finish its work.")
    return used.ru_maxrss * 1024 / 1e6


def main(vignettes: int, folder: Path) -> bool:
    listener, calls = socket.create_server(("127.0.0.1", 0)), RawValue("q")
    Process(target=serve, args=[listener, calls], daemon=True).start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    prompts, expected = prepare(folder, url, vignettes), CONFIGURATIONS * vignettes * TURNS * 2

    started = time.perf_counter()
    memory = max(simulate(folder, calls, kill_at=expected // 2), simulate(folder, calls, kill_at=None))
    ours, repeated = time.perf_counter() - started, calls.value - expected
    started = time.perf_counter()
    bare_client(url, prompts)
    bare = time.perf_counter() - started

    print(f"{expected:,} calls, {CONNECTIONS} at once: Calibrant {ours:.1f} s, the bare client {bare:.1f} s")
    checks = [
        ("wall time over the bare client's", ours / bare, 1.5),
        ("peak memory in MB", memory, 300),
        ("calls repeated after the kill", repeated, CONNECTIONS),
    ]
    for name, value, most in checks:
        print(f"{'ok  ' if 0 <= value <= most else 'MISS'} {name}: {value:.3g}, against at most {most}")
    return all(0 <= value <= most for _, value, most in checks)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--vignettes", type=int, default=200)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CALIBRANT_HOME=home, DATABASE_URL="", REDIS_URL="")
        sys.exit(not main(parser.parse_args().vignettes, Path(home)))
