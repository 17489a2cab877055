import subprocess
import sys


def test_loading_the_statistics_leaves_out_the_slow_part_of_scipy():
    script = "import sys, analytics.stats.alt_test; print('scipy.stats' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
