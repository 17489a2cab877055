"""What keeps a command quick to start, counted and not timed."""

import subprocess
import sys

from django.core.management import get_commands, load_command_class

from calibrant.management.usage import summaries

SCRIPT = """
import sys
from calibrant import cli

def loaded(*packages):
    print("loaded:", *[name for name in packages if name in sys.modules])

sys.argv = ["calibrant", "--help"]
cli.main()
loaded("django")

import django
from django.core.management import load_command_class
from calibrant.management.usage import summaries

django.setup()
load_command_class("calibrant", "study")
loaded("analytics.calibration", "xlsxwriter")
for name in ("endpoint", "export", "import", "rubric", "study", "thresholds", "token", "user"):
    load_command_class("calibrant", name)
loaded("celery", "openai", "scipy")
for name in summaries():
    load_command_class("calibrant", name)
loaded("openai", "scipy")
"""


def test_the_list_of_commands_says_what_each_says_of_itself():
    ours = sorted(name for name, app in get_commands().items() if app == "calibrant")
    assert list(summaries().items()) == [(name, load_command_class("calibrant", name).help) for name in ours]


def test_commands_start_without_the_libraries_that_are_slow_to_import():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.startswith("usage: calibrant COMMAND")
    assert printed.splitlines()[-4:] == ["loaded:"] * 4
