"""A line and its scores on so few and such round numbers that a student can check them by hand."""

from dataclasses import dataclass

import numpy as np

from core.linear import SimpleLinearRegression
from dashboard.lessons.regression.edits import Points
from dashboard.lessons.regression.experiment import Line, score_line

Coordinates = tuple[tuple[int, int], ...]

MAX_COORDINATE = 10  # x and y are whole numbers from 0 to this
DEFAULT_POINTS: Coordinates = ((0, 3), (2, 1), (4, 5), (6, 6), (8, 4), (10, 8))


@dataclass(frozen=True)
class Worksheet:
    line: Line
    least_squares: Line
    distances: np.ndarray  # |e|
    squares: np.ndarray  # e²

    @property
    def is_simplified(self) -> bool:
        """Whether `line` differs from `least_squares`."""
        return bool(np.abs(self.line.predicted - self.least_squares.predicted).max() > 1e-9)

    @property
    def sums(self) -> tuple[float, float, float]:
        """Of e, of |e| and of e²."""
        return self.line.residuals.sum(), self.distances.sum(), self.squares.sum()

    @property
    def largest_residual(self) -> tuple[int, float, float]:
        """Its index, its share of the sum of |e|, and its share of the sum of e²."""
        index = int(self.distances.round(1).argmax())
        distance, square = (each[index] / each.sum() for each in (self.distances, self.squares))
        return index, distance, square


def has_distinct_x(coordinates: Coordinates) -> bool:
    return len({x for x, _ in coordinates}) > 1


def parse_points(text: str) -> Coordinates:
    values = [int(part) for part in text.split(",")]
    points = tuple(zip(values[::2], values[1::2], strict=True))
    is_in_range = all(0 <= value <= MAX_COORDINATE for value in values)
    if not (len(points) == len(DEFAULT_POINTS) and is_in_range and has_distinct_x(points)):
        raise ValueError(f"{text!r} is not six points from 0 to {MAX_COORDINATE} with distinct x")
    return points


def compute_worksheet(coordinates: Coordinates) -> Worksheet:
    """The line has one decimal, so ŷ and e have one and e² has two, with nothing rounded away.

    Its slope is that of least squares, rounded. Its intercept is the best one for that slope,
    rounded, so the residuals sum to between −0.3 and 0.3.
    """
    x, y = np.array(coordinates, dtype=float).T
    rows, all_false = np.arange(len(x)), np.zeros(len(x), dtype=bool)
    points = Points(rows, x, y, all_false, rows + 1, all_false)
    model = SimpleLinearRegression().fit(x, y)
    # Twelve decimals, or an intercept of 0 would be shown as 4e-16.
    least_squares = score_line(points, *np.round([model.coef_[0], model.intercept_], 12).tolist())
    slope = round(float(model.coef_[0]), 1)
    intercept = round(float(y.mean() - slope * x.mean()), 1)
    line = score_line(points, slope, intercept, decimals=1)
    return Worksheet(line, least_squares, np.abs(line.residuals), line.residuals**2)
