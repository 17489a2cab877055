"""Every command, flag and route of each release is still there. Add a file for a new release; edit none."""

import json
import re

import pytest

from tests.docs.command_reference import parsers
from tests.stored import FOLDER
from tests.support.routes import all_routes

RELEASES = sorted(FOLDER.glob("interface-*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_every_released_command_takes_its_flags(released):
    offered = {line: set(parser._option_string_actions) for line, _, parser in parsers()}
    for line, flags in released["commands"].items():
        assert set(flags.split()) <= offered[line], line


def test_every_released_route_is_served(released):
    # What a part of the address is called inside the code is no part of the route.
    served = {re.sub(r"<(\w+):\w+>", r"<\1>", route[1:]) for _, route in all_routes()}
    assert set(released["routes"]) - served == set()
