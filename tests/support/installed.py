"""Calibrant as a user gets it: built from the working tree, and installed outside the checkout."""

import shutil
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.shared_data import CHECKOUT
from tests.support.once import built_once

PRIVATE_FILES = {".env", "ratings.csv"}
PIP_INSTALL = ["install", "--no-deps", "--no-index", "--no-compile"]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, folder):
        self.repository, self.dist = folder / "repository", folder / "dist"
        self.environment = folder / "environment"
        self.program = [str(self.environment / "bin/calibrant")]

    @property
    def packages(self):
        return next(self.environment.glob("lib/python*/site-packages"))

    def build(self):
        _copy_working_tree(self.repository)
        # The wheel is built from the sdist, so it shows what that leaves out too.
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", self.dist, self.repository)
        venv.create(self.environment)
        python = self.environment / "bin/python"
        run(sys.executable, "-m", "pip", "--python", python, *PIP_INSTALL, *self.dist.glob("*.whl"))
        # The dependencies are borrowed, so that no network is needed.
        (self.packages / "dependencies.pth").write_text(str(_declared(self.environment / "declared")))
        found = run(python, "-c", "import studies; print(studies.__file__)", cwd=self.environment)
        assert Path(found.strip()).is_relative_to(self.packages)


@pytest.fixture(scope="session")
def installed():
    return Installation(built_once("installed", lambda folder: Installation(folder).build()))


def _copy_working_tree(folder):
    """As a repository of its own, with files beside it that must never be packed."""
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *command, cwd=folder)
    for name in PRIVATE_FILES:
        (folder / name).write_text("private")


def _declared(folder):
    """A folder of links to what the product asks for, so that it cannot lean on a development tool."""
    locked = (CHECKOUT / "requirements/run.txt").read_text().splitlines()
    folder.mkdir()
    places = {}
    for requirement in map(Requirement, locked):
        if requirement.marker is None or requirement.marker.evaluate():
            found = distribution(requirement.name)
            places |= {file.parts[0]: found.locate_file(file.parts[0]) for file in found.files}
    for name in places.keys() - {".."}:
        (folder / name).symlink_to(places[name])
    return folder
