"""Bias-variance decomposition, from refits on fresh samples of generated data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.data.dataset import Dataset
from core.data.split import Split, split_dataset
from core.errors import InputError
from core.uncertainty import compute_mean_margin
from dashboard.common.experiments.prediction_grid import PredictionGrid

N_SAMPLES, MIN_SAMPLES = 16, 3
MAX_DECOMPOSITION_MEMBERS = 50


@dataclass(frozen=True)
class JackknifeEstimate:
    """An estimate from a few samples, with a jackknife margin of error."""

    value: float
    jackknife_values: np.ndarray  # the same estimate with one sample left out, for each sample

    @property
    def margin(self) -> float:
        return float(compute_mean_margin((len(self.jackknife_values) - 1) * self.jackknife_values))

    @property
    def is_within_margin(self) -> bool:
        return abs(self.value) <= self.margin + 1e-12

    @property
    def is_about_zero(self) -> bool:
        """One-sided, for a squared quantity whose estimate is negative only by chance."""
        return self.value <= self.margin + 1e-12

    def __sub__(self, other: JackknifeEstimate) -> JackknifeEstimate:
        return JackknifeEstimate(
            self.value - other.value, self.jackknife_values - other.jackknife_values
        )


@dataclass(frozen=True)
class Decomposition:
    """Expected squared error = bias² + variance + noise², averaged along x."""

    title: str
    curves: np.ndarray  # shape (samples, grid points)
    bias_squared: JackknifeEstimate
    variance: JackknifeEstimate


def estimate_bias_variance(errors: np.ndarray) -> tuple[float, float]:
    """Return (bias², variance). `errors` is prediction − truth, shape (samples, grid points).

    The mean of n fits has a variance of variance / n, which is subtracted from bias².
    """
    variance = float(errors.var(axis=0, ddof=1).mean())
    return float((errors.mean(axis=0) ** 2).mean()) - variance / len(errors), variance


def decompose_error(
    title: str, curves: Sequence[np.ndarray] | np.ndarray, grid: PredictionGrid
) -> Decomposition:
    """`curves` holds one model's votes on `grid` for each fresh sample."""
    stacked = np.array(curves)[..., 0]
    x, observed_x = grid.points[:, 0], grid.split.X[:, grid.column_indices[0]]
    errors = (stacked - compute_true_curve(grid))[
        :, (x >= observed_x.min()) & (x <= observed_x.max())
    ]
    bias_squared, variance = estimate_bias_variance(errors)
    jackknife_values = np.array(
        [estimate_bias_variance(np.delete(errors, n, axis=0)) for n in range(len(errors))]
    )
    return Decomposition(
        title,
        stacked,
        JackknifeEstimate(bias_squared, jackknife_values[:, 0]),
        JackknifeEstimate(variance, jackknife_values[:, 1]),
    )


def get_fresh_seeds(split: Split, n_samples: int) -> range:
    """Return the `n_samples` seeds after the dataset's seed, or none unless it is generated."""
    factory = split.dataset.factory
    if factory is None or split.dataset.origin != "generated":
        return range(0)
    first_seed = factory.kwargs["random_state"] + 1
    return range(first_seed, first_seed + n_samples)


def generate_fresh_dataset(dataset: Dataset, row_count: int, seed: int) -> Dataset:
    """`dataset` with other rows from its generator."""
    if dataset.factory is None:
        raise ValueError("Fresh rows require a dataset with a factory.")
    X, y = dataset.factory(n_samples=row_count, random_state=seed)
    return replace(dataset, features=pd.DataFrame(X, columns=dataset.features.columns), target=y)


def generate_fresh_samples(split: Split) -> tuple[Split, ...]:
    """Generate training sets with the size and noise of that of `split`."""
    return tuple(
        split_dataset(generate_fresh_dataset(split.dataset, split.n_train, seed), 0, seed)
        for seed in get_fresh_seeds(split, N_SAMPLES)
    )


def compute_true_curve(grid: PredictionGrid) -> np.ndarray:
    true_function = grid.split.dataset.true_function
    if true_function is None:
        raise InputError(
            "Bias is the distance from the true curve, which only generated data have. "
            "Choose the noisy sine."
        )
    return true_function(grid.points[:, 0])
