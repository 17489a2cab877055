import numpy as np
import pytest
from scipy import stats

from analytics.stats.means import SCORE, mean_estimates
from analytics.stats.ranks import vignette_means
from analytics.stats.scores import (
    cell_values,
    clinician_cell_values,
    offset,
    transcript_scores,
)
from studies.rubrics.codes import FAILED, GATED_OFF, NOT_APPLICABLE, UNANSWERED
from tests.analytics.stats.panels import RISK_RUBRIC, one_item_panel

pytestmark = pytest.mark.filterwarnings("error")


def test_weights_reversal_gating_and_failure():
    codes = np.array(
        [[1, 2, 0, 2, 0, 1], [0, 0, GATED_OFF, GATED_OFF, 1, NOT_APPLICABLE], [FAILED] * 6], dtype=np.int8
    )
    scores = transcript_scores(RISK_RUBRIC, cell_values(RISK_RUBRIC, codes))
    np.testing.assert_allclose(scores.dimensions["support"], [87.5, 0, np.nan])
    np.testing.assert_allclose(scores.risk, [50, np.nan, np.nan])
    np.testing.assert_allclose(scores.overall, [68.75, 0, np.nan])
    np.testing.assert_array_equal(scores.critical_failure, [1, 0, np.nan])


def test_clinicians_score_by_the_mean_of_their_substantive_answers():
    codes = np.array([[[1, 0, 2, GATED_OFF, 0, NOT_APPLICABLE], [1, 1, 1, 0, 1, 2], [UNANSWERED] * 6]])
    np.testing.assert_allclose(clinician_cell_values(RISK_RUBRIC, codes), [[np.nan, np.nan, 0.75, 0, 0.5, 1]])


def test_repeats_are_averaged_before_vignettes_and_the_interval_is_clipped():
    scores = np.array([100, 100, 100, 10, np.nan, 40, 60])
    configurations, vignettes = np.array([0, 0, 0, 0, 0, 1, 1]), np.array([2, 2, 2, 0, 1, 1, 1])
    mean, alone = mean_estimates(vignette_means(scores, configurations, vignettes, 2, 3), "Unscored.", SCORE)
    assert (mean.value, mean.low, mean.high, mean.n) == (55, 0, 100, 2)
    assert (alone.value, alone.low, bool(alone.reason)) == (50, None, True)


def test_the_offset_of_a_harsh_judge_is_positive_with_a_t_interval():
    clinicians, judge = np.array([4, 3, 4, 2, 1, 3]), np.array([2, 3, 3, 1, 1, 0])
    result = offset(one_item_panel(clinicians[:, None], 5, judge=judge))
    interval = stats.ttest_1samp(25 * (clinicians - judge), 0).confidence_interval()
    assert (result["overall"]["low"], result["overall"]["high"]) == pytest.approx(tuple(interval))
    assert result["risk"]["value"] is None
