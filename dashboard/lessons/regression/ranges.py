"""The ranges and the precision of the values that a slider or a drag can set."""

from dataclasses import dataclass

import numpy as np

from dashboard.common.gestures import count_axis_decimals
from dashboard.lessons.regression.experiment import MAX_OUTLIER_RANGES, LineExperiment


@dataclass(frozen=True)
class SliderRange:
    minimum: float
    maximum: float
    step: float
    default: float


def get_max_slope(experiment: LineExperiment) -> float:
    """Twice the slope of the chart's diagonal."""
    x_range, y_range = experiment.axis_ranges
    return float(2 * np.ptp(y_range) / np.ptp(x_range))


def get_max_outlier_shift(experiment: LineExperiment) -> float:
    return MAX_OUTLIER_RANGES * float(np.ptp(experiment.axis_ranges[1]))


def compute_slider_ranges(experiment: LineExperiment) -> dict[str, SliderRange]:
    """By query parameter, in the target's chosen unit."""
    split, max_slope = experiment.split, get_max_slope(experiment)
    x_range, (low, high) = experiment.axis_ranges
    max_rise = max_slope * max(map(abs, x_range))
    mean = float(split.y[split.train].mean()) * experiment.unit_factor
    return {
        "slope": _create_range(-max_slope, max_slope),
        "intercept": _create_range(
            low - max_rise, high + max_rise, round(mean, count_axis_decimals(high - low))
        ),
        "outlier": _create_range(0.0, get_max_outlier_shift(experiment)),
    }


def _create_range(low: float, high: float, default: float = 0.0) -> SliderRange:
    decimals = count_axis_decimals(high - low)
    step = float(f"1e{-decimals}")
    return SliderRange(round(low, decimals - 1), round(high, decimals - 1), step, default)
