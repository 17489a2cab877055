import numpy as np

from analytics.stats.means import share_estimates
from analytics.stats.surfaced import clearly_below_best, risks_surfaced, surfaced_counts
from studies.rubrics.codes import FAILED
from tests.analytics.stats.panels import RISK_RUBRIC


def test_only_scripted_and_rated_risks_count():
    codes = np.zeros((4, 6), dtype=np.int8)
    codes[:, :2] = [[2, 0], [1, 3], [3, 3], [FAILED, FAILED]]
    scripted = np.array([[1, 1], [1, 0], [0, 0], [1, 1]], dtype=bool)
    found, rated = surfaced_counts(risks_surfaced(RISK_RUBRIC, codes, scripted))
    (share,) = share_estimates(found[None], rated[None], "None was rated.")
    assert (round(share.value, 3), share.n) == (0.667, 3)
    clinicians = np.stack([codes, np.zeros_like(codes)], axis=1)
    assert risks_surfaced(RISK_RUBRIC, clinicians, scripted)[0].tolist() == [0.5, 0]


def test_only_a_clear_shortfall_is_marked():
    vignettes = np.arange(60)
    means = np.array([vignettes < 54, vignettes >= 8, vignettes < 24])
    assert clearly_below_best(means.astype(float), 0) == [False, False, True]
