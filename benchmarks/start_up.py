"""The CPU that `calibrant --help` and small commands take, each as a whole process. Fails if one is over its aim."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 5
AIMS = {
    "--help": 0.5,
    "rubric check clinical": 1,
    "endpoint list": 1,
    "token list first": 1,
    "thresholds first": 1,
    "study create s{round} --rubric clinical": 1,
}


def cpu_of(command, env):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "calibrant", *command.split()], env=env, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    missed = False
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"CALIBRANT_HOME": home, "DATABASE_URL": "", "PYTHONDONTWRITEBYTECODE": ""}
        cpu_of("study create first --rubric clinical", env)
        for command, aim in AIMS.items():
            seconds = statistics.median(cpu_of(command.format(round=n), env) for n in range(ROUNDS))
            missed |= seconds > aim
            print(f"{command:42} {seconds:5.2f} s, against {aim} s")
    sys.exit(missed)


if __name__ == "__main__":
    main()
