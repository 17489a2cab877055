import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from simulation.realism import distances
from simulation.realism.comparison import compare


def cloud(rows, seed, shift=0.0, width=8):
    return normalize(np.random.default_rng(seed).normal(shift, size=(rows, width)))


SAMPLE, REFERENCE = cloud(40, 1, shift=0.5), cloud(55, 2)


def test_nearest_neighbour_cosine_matches_scikit_learn():
    apart, _ = NearestNeighbors(n_neighbors=1, metric="cosine").fit(REFERENCE).kneighbors(SAMPLE)
    assert distances.nearest_neighbour_cosine(SAMPLE, REFERENCE) == pytest.approx(1 - apart.mean())


def test_mmd_matches_its_definition():
    gamma = 1 / np.median(pdist(REFERENCE, "sqeuclidean"))
    within = [rbf_kernel(x, gamma=gamma)[~np.eye(len(x), dtype=bool)].mean() for x in (SAMPLE, REFERENCE)]
    expected = sum(within) - 2 * rbf_kernel(SAMPLE, REFERENCE, gamma=gamma).mean()
    assert distances.squared_mmd(SAMPLE, REFERENCE) == pytest.approx(expected)


def test_frechet_matches_the_matrix_square_root():
    a, b = np.cov(SAMPLE.T), np.cov(REFERENCE.T)
    expected = ((SAMPLE.mean(0) - REFERENCE.mean(0)) ** 2).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert distances.squared_frechet(SAMPLE, REFERENCE) == pytest.approx(expected)
    wide = cloud(5, 3, width=300)
    assert distances.squared_frechet(wide, wide) == pytest.approx(0, abs=1e-12)


def test_the_plane_matches_scikit_learn():
    points, share = distances.principal_plane(SAMPLE)
    fitted = PCA(2).fit(SAMPLE)
    assert abs(points) == pytest.approx(abs(fitted.transform(SAMPLE)))
    assert share == pytest.approx(fitted.explained_variance_ratio_.sum())


@pytest.mark.parametrize(("shift", "alike"), [(0.0, True), (1.0, False)])
def test_a_larger_simulated_set_matches_the_baseline_only_if_it_is_alike(shift, alike):
    real = [cloud(5, seed, width=32) for seed in range(40)]
    simulated = [cloud(20, seed, shift, width=32) for seed in range(100, 200)]
    measures = compare(simulated, real)["measures"]
    for name in ("mmd", "frechet"):
        ours, baseline = measures[name]["simulated"], measures[name]["real"]
        assert (baseline["low"] <= ours["value"] <= baseline["high"]) == alike
