"""The log loss's scores, probabilities and residuals, rounded as scikit-learn rounds them.

Splits often tie, and then the last bit of a residual decides which one a tree takes. Scores have a
column for each class; with two classes, the first is 0 and the second holds the log-odds.
"""

import numpy as np
from scipy.special import expit, inv_boxcox, logit, softmax
from scipy.stats import gmean

MIN_LOG_ODDS = -37  # below this, 1 + exp(log-odds) rounds to 1
ABOVE_HALF = np.nextafter(0.5, 1)


def compute_initial_scores(y: np.ndarray) -> np.ndarray:
    """Return the scores whose probabilities are the class shares in `y`. Shape (n_classes,)."""
    shares = np.bincount(y) / len(y)
    return np.array([0, logit(shares[1])]) if len(shares) == 2 else np.log(shares / gmean(shares))


def compute_probabilities(scores: np.ndarray) -> np.ndarray:
    """Return the softmax of `scores` along the last axis."""
    if scores.shape[-1] > 2:
        return softmax(scores, axis=-1)
    log_odds = scores[..., 1]
    # scikit-learn predicts the second class at log-odds 0, so that class must win the tie.
    second = np.maximum(expit(log_odds), np.where(log_odds >= 0, ABOVE_HALF, 0))
    return np.stack([1 - second, second], axis=-1)


def compute_residuals(targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return `targets` − probabilities. With two classes, both have only the second's column."""
    if scores.shape[1] > 2:
        odds = _compute_exp(scores - scores.max(axis=1, keepdims=True))
        return targets - odds / odds.cumsum(axis=1)[:, -1:]  # summed in class order
    log_odds = scores[:, 1:]
    inverse_odds = _compute_exp(-log_odds.clip(min=MIN_LOG_ODDS))
    residuals = (targets * inverse_odds - (1 - targets)) / (1 + inverse_odds)
    is_extreme = log_odds <= MIN_LOG_ODDS
    residuals[is_extreme] = targets[is_extreme] - _compute_exp(log_odds[is_extreme])
    return residuals


def _compute_exp(values: np.ndarray) -> np.ndarray:
    """The C library's exp, as in scikit-learn. On some processors `np.exp` rounds differently."""
    return inv_boxcox(values, 0)
