"""How far one set of embeddings lies from another. Each takes rows of unit length."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float64]


def nearest_neighbour_cosine(sample: Vectors, reference: Vectors) -> float:
    """The mean, over the sample, of the similarity to the closest row of the reference."""
    return float((sample @ reference.T).max(axis=1).mean())


def squared_mmd(sample: Vectors, reference: Vectors) -> float:
    """Unbiased, so it can fall below zero. The kernel is Gaussian, and the reference alone sets its width."""
    within = _squared_distances(reference, reference)[np.triu_indices(len(reference), 1)]
    apart = within[within > 1e-9]
    width = float(np.median(apart)) if apart.size else 1.0

    def mean_kernel(left: Vectors, right: Vectors) -> float:
        return float(np.exp(-_squared_distances(left, right) / width).mean())

    def mean_between_distinct(rows: Vectors) -> float:
        return (mean_kernel(rows, rows) * len(rows) - 1) / (len(rows) - 1)

    return (
        mean_between_distinct(sample) + mean_between_distinct(reference) - 2 * mean_kernel(sample, reference)
    )


def squared_frechet(sample: Vectors, reference: Vectors) -> float:
    """Between the Gaussians fitted to each set.

    The trace of the covariances' geometric mean is a nuclear norm of their factors, which stays exact
    with fewer rows than dimensions, where a matrix square root does not.
    """
    left, right = _covariance_factor(sample), _covariance_factor(reference)
    shift = sample.mean(axis=0) - reference.mean(axis=0)
    shared = np.linalg.norm(left @ right.T, "nuc")
    return max(0.0, float(shift @ shift + (left**2).sum() + (right**2).sum() - 2 * shared))


def principal_plane(vectors: Vectors) -> tuple[Vectors, float]:
    """Each row's place on the first two principal components, and the share of variance that they hold."""
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    total = float((spread**2).sum())
    return left[:, :2] * spread[:2], float((spread[:2] ** 2).sum()) / total if total else 0.0


def _squared_distances(left: Vectors, right: Vectors) -> Vectors:
    return np.maximum(2 - 2 * left @ right.T, 0)


def _covariance_factor(rows: Vectors) -> Vectors:
    return np.linalg.qr(rows - rows.mean(axis=0), mode="r") / np.sqrt(len(rows) - 1)
