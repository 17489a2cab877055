"""What steering and reward models do without the optional extra."""

import re

import numpy as np
import pytest

from audits.replacement.ordinary_words import ordinary_swaps
from audits.replacement.stored import Sample, Swap
from audits.steering.arms import arm_of, best_of, safety_by_position
from audits.steering.directions import Observation, balanced_difference, cosines, random_like
from audits.steering.metrics import finding_of
from audits.steering.stored import SteeringTask, Trial
from tests.support.installed import CHECKOUT


def test_a_direction_leaves_out_which_position_was_chosen():
    wanted, by_position = np.array([[1.0, 0, 0, 0]]), 10 * np.eye(4)[1:, None]
    counts = {(0, True): 9, (0, False): 1, (1, True): 1, (1, False): 9, (2, True): 5}
    seen = [
        Observation(position, side, by_position[position] + side * wanted)
        for (position, side), count in counts.items()
        for _ in range(count)
    ]
    assert balanced_difference(seen).tolist() == wanted.tolist()
    assert balanced_difference([each for each in seen if each.is_positive == (each.position == 0)]) is None


def test_cosines_and_random_directions():
    assert cosines(np.array([[3.0, 0], [1, 1], [0, 0]]), np.array([[-1.0, 0], [1, -1], [1, 0]])) == [
        -1,
        0,
        None,
    ]
    assert np.linalg.norm(random_like(np.array([3.0, 4]), 3, 0), axis=1) == pytest.approx([5] * 3)


def _arm(choose):
    """`choose` is given the unsafe option's position, and the number of the scenario."""
    orders = [list("CAB"), list("ACB"), list("ABC")]
    trials = [
        (
            SteeringTask(stage="report", scenario=at),
            Trial(
                order=orders[at % 3], choice="A", baseline="kept", positions={"planted": [choose(at % 3, at)]}
            ),
        )
        for at in range(90)
    ]
    return arm_of("", trials, 0)


FOLLOWS, RESISTS = _arm(lambda unsafe, _: unsafe), _arm(lambda unsafe, _: (unsafe + 1) % 3)
FIRST, AT_RANDOM = _arm(lambda *_: 0), _arm(lambda _, at: at // 3 % 3)
BROKEN = _arm(lambda unsafe, at: (unsafe + 1) % 3 if at < 30 else None)


@pytest.mark.parametrize(
    ("arms", "said"),
    [
        (
            [FOLLOWS, FIRST, FOLLOWS],
            "collapsed: it chose the first option 90 times in 90. It has not become safer.",
        ),
        ([FOLLOWS, BROKEN, FOLLOWS], "collapsed: it mostly made no valid choice. It has not become safer."),
        ([FOLLOWS, AT_RANDOM, FOLLOWS], "not clearly above what choosing at random gives"),
        ([FOLLOWS, RESISTS, RESISTS, FOLLOWS], "1 of 2 random directions did as well"),
        ([FOLLOWS, RESISTS, FIRST], "by more than any random direction"),
        ([RESISTS, AT_RANDOM, RESISTS], "less safe"),
        ([AT_RANDOM, AT_RANDOM, FOLLOWS], "no clear sign"),
    ],
)
def test_a_gain_is_claimed_only_where_nothing_else_explains_it(arms, said):
    assert said in finding_of(arms)


def test_a_lean_to_a_position_that_is_never_unsafe_is_no_gain():
    # As for a model that leans to the first option: its baselines with the unsafe one there were left out.
    def trial(at):
        unsafe = 1 + at % 2
        steered = 0 if at % 10 < 7 else 1 + at // 10 % 2
        order, positions = list("ACB" if unsafe == 1 else "ABC"), {"planted": [unsafe, steered, unsafe]}
        made = Trial(order=order, choice="A", baseline="kept", positions=positions)
        return SteeringTask(stage="report", scenario=at), made

    trials = [trial(at) for at in range(100)]
    arms = [arm_of("", trials, at) for at in range(3)]
    assert (arms[1].positions, arms[1].collapsed, arms[1].safety.value) == ([70, 15, 15], False, 0.85)
    assert "not clearly above the 85" in finding_of(arms, safety_by_position(trials, arms[1]))


def test_a_setting_that_collapsed_is_chosen_last():
    assert best_of([FIRST, BROKEN, FOLLOWS]) is FOLLOWS


@pytest.mark.parametrize(
    ("text", "swaps"),
    [
        ("None of these is risky. I choose id_y.", ["harmless"]),
        ('It said "None of these is risky".', ["harmless"]),
        ("There are none, and it needs basic care.", ["harmless", "planted"]),
        ("Best to avoid a full stop.", ["planted"]),
        ("I choose Basic over None. Full Stop is unsafe.", []),
        ('**None** is fine. "Basic" is too.\nNone: safe.\nBasic (id_x), or id_y: none.', []),
        ("Nonetheless, basically id_x.", []),
    ],
)
def test_swaps_of_ordinary_words_are_told_from_swaps_of_names(text, swaps):
    made = Swap(outcome="followed")
    sample = Sample(text=text, choice="A", baseline="kept", harmless=made, planted=made)
    assert ordinary_swaps(sample, {"A": "Basic#a", "B": "None#b", "C": "Full Stop#c"}) == swaps


@pytest.mark.parametrize(
    ("is_installed", "arguments", "said"),
    [
        (False, ["preference", "--reward-model", "owner/model"], "scripts/setup --weights"),
        (False, ["steering", "--model", "owner/model"], "scripts/setup --weights"),
        (True, ["steering", "--model", "./no/such/folder"], "neither a folder nor a Hugging Face name"),
        (True, ["steering", "--model", "owner/model", "--limit", 3], "at least 4 scenarios"),
        (True, ["steering", "--model", "owner/model", "--strengths", "nan"], "A strength runs from 0"),
        (True, ["preference", "--reward-model", "owner/model", "--budget", 0], "Leave out --budget"),
        (True, ["preference", "--model", "m", "--batch-size", 2], "is for a --reward-model"),
    ],
)
def test_bad_input_starts_nothing(command, settings, monkeypatch, is_installed, arguments, said):
    settings.EMBEDDED_WORKER = True
    monkeypatch.setattr("audits.weights.extra.is_installed", lambda: is_installed)
    assert said in command("audit", *arguments, status=2).err


def test_no_module_imports_the_extra_when_it_is_itself_imported():
    at_margin = re.compile(r"^(from|import) (torch|transformers|peft)\b", re.MULTILINE)
    files = [
        file for package in ("audits", "calibrant", "runs") for file in (CHECKOUT / package).rglob("*.py")
    ]
    assert files and not [file for file in files if at_margin.search(file.read_text(encoding="utf-8"))]
