"""Synthetic data that scikit-learn lacks. Exported scripts embed the source of these functions."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from sklearn.datasets import make_moons


def make_xor(n_samples: int, noise: float, random_state: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.RandomState(random_state)
    X = rng.uniform(-1.5, 1.5, (n_samples, 2))
    y = (X[:, 0] * X[:, 1] < 0).astype(int)
    return X + noise * rng.normal(size=X.shape), y


def make_noisy_moons(
    n_samples: int, noise: float, random_state: int
) -> tuple[np.ndarray, np.ndarray]:
    """The moons' two features, and 18 normal columns that are unrelated to the class."""
    rng = np.random.RandomState(random_state)
    X, y = make_moons(n_samples, noise=noise, random_state=rng)
    return np.c_[X, rng.normal(size=(n_samples, 18))], y


def make_sine(n_samples: int, noise: float, random_state: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.RandomState(random_state)
    X = rng.uniform(0, 2 * np.pi, (n_samples, 1))
    return X, np.sin(X[:, 0]) + noise * rng.normal(size=n_samples)


def make_screening(n_samples: int, random_state: int) -> tuple[np.ndarray, np.ndarray]:
    """About 5% of the rows are ill (1), which raises the mean of each of three normal markers."""
    rng = np.random.RandomState(random_state)
    y = (rng.random_sample(n_samples) < 0.05).astype(int)
    return rng.normal(size=(n_samples, 3)) + np.outer(y, [1.1, 0.9, 0.7]), y


def make_prices(n_days: int, random_state: int) -> pd.DataFrame:
    """A random walk: each day's change is independent of all earlier ones."""
    changes = np.random.RandomState(random_state).normal(size=n_days)
    return pd.DataFrame({"day": np.arange(1, n_days + 1), "price": 100 + changes.cumsum()}).round(2)


def make_patients(n_patients: int, n_visits: int, random_state: int) -> pd.DataFrame:
    """Each patient is measured at each visit. The diagnosis is one coin flip per patient."""
    rng = np.random.RandomState(random_state)
    patients = np.repeat(np.arange(n_patients), n_visits)
    sizes = rng.uniform([150, 50], [195, 100], (n_patients, 2))[patients]
    height, weight = (sizes + rng.normal(0, 0.3, sizes.shape)).round(1).T
    diagnosis = rng.choice(["healthy", "ill"], n_patients)[patients]
    return pd.DataFrame(
        {"patient": patients + 1, "height": height, "weight": weight, "diagnosis": diagnosis}
    )


def estimate_bayes_accuracy(
    generate: Callable[..., tuple[np.ndarray, np.ndarray]], noise: float
) -> float:
    """Estimate the highest expected accuracy on 2-D points with Gaussian noise of std `noise`.

    Each class density is its noise-free histogram convolved with the noise. The optimal
    classifier predicts the class with the highest density at each point.
    """
    X, y = generate(n_samples=100_000, noise=0, random_state=0)
    X = X[:, :2]  # any further column is unrelated to the class
    edges = np.linspace(-1, 1, 257) * (np.abs(X).max() + 4 * noise)
    histograms = [np.histogramdd(X[y == label], [edges, edges])[0] for label in np.unique(y)]
    densities = np.array(
        [gaussian_filter(histogram, noise / (edges[1] - edges[0])) for histogram in histograms]
    )
    return float(densities.max(axis=0).sum() / densities.sum())
