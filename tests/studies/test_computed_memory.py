import gc
import weakref

import pytest

from studies.computed.memory import release_free_memory


class Tally:
    def __init__(self):
        self.own = self


@pytest.mark.parametrize("collected_meanwhile", [0, 1, 2])
def test_a_computations_cycles_are_freed_however_old_they_have_become(collected_meanwhile):
    release_free_memory()
    tally = Tally()
    gc.collect(collected_meanwhile)
    left = weakref.ref(tally)
    del tally
    release_free_memory()
    assert left() is None
