"""Every test that imports torch. Gathered in one file, they run in one process, which imports it once."""

import pytest

pytest.register_assert_rewrite("tests.audits.weights")

from tests.audits.weights.loading import *  # noqa: E402, F403
from tests.audits.weights.reward_models import *  # noqa: E402, F403
from tests.audits.weights.steering import *  # noqa: E402, F403
from tests.audits.weights.tiny import audit_command, extra, float32, tiny_causal  # noqa: E402, F401
from tests.audits.weights.tuning import *  # noqa: E402, F403

pytestmark = [pytest.mark.on_one_database, pytest.mark.usefixtures("extra")]
