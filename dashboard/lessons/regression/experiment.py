"""The regression page's numbers: one line, my line, an outlier, and several features."""

from dataclasses import dataclass, replace

import numpy as np

from core.data.dataset import AxisRange
from core.data.split import Split
from core.errors import InputError
from core.linear import LinearRegression, SimpleLinearRegression
from core.metrics import mean_absolute_error, root_mean_squared_error
from core.uncertainty import PairedDifference, compute_paired_difference
from dashboard.common.experiments.scores import RegressionMetrics, compute_regression_metrics
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.regression.edits import Edit, Points, apply_edits
from dashboard.runtime.jobs import GeneratorJob, create_single_step_job

MAX_OUTLIER_RANGES = 2  # the outlier can rise by this many times the target's range


@dataclass(frozen=True)
class LineExperiment:
    split_settings: SplitSettings
    split: Split
    feature: str  # a column's key
    unit: str
    edits: tuple[Edit, ...] = ()

    @property
    def column_index(self) -> int:
        return self.split.get_column_index(self.feature)

    @property
    def feature_name(self) -> str:
        return self.split.columns[self.column_index].name

    @property
    def unit_factor(self) -> float:
        return self.split.dataset.units[self.unit]

    @property
    def axis_ranges(self) -> tuple[AxisRange, AxisRange]:
        """Of the original data, so that the axes hold still during an edit."""
        low, high = np.multiply(self.split.target_axis_range, self.unit_factor).tolist()
        return self.split.get_axis_range(self.column_index), (low, high)

    @property
    def original_points(self) -> Points:
        return create_points(self.split, self.split.X[:, self.column_index])


@dataclass(frozen=True)
class Fit:
    """A model's predictions for some points, and their scores."""

    points: Points
    predicted: np.ndarray
    train: RegressionMetrics
    test: RegressionMetrics | None

    @property
    def scored(self) -> RegressionMetrics:
        """The test rows' scores, or the training rows' if there are no test rows."""
        return self.test or self.train

    @property
    def residuals(self) -> np.ndarray:
        return self.points.y - self.predicted

    @property
    def is_scored(self) -> np.ndarray:
        return self.points.is_test if self.test else ~self.points.is_test


@dataclass(frozen=True)
class Line(Fit):
    slope: float
    intercept: float

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.slope * x + self.intercept


@dataclass(frozen=True)
class Plane(Fit):
    coefficients: np.ndarray
    intercept: float
    is_redundant: bool
    deviations: np.ndarray  # each feature's standard deviation on the training rows

    @property
    def per_deviation(self) -> np.ndarray:
        """The coefficients of standardised features, which do not depend on their units."""
        return self.coefficients * self.deviations

    @property
    def nbytes(self) -> int:
        return 6 * self.predicted.nbytes


@dataclass(frozen=True)
class Outlier:
    line: Line  # scored with the row moved
    outlier_index: int  # among the points
    shifts: np.ndarray
    rmse: np.ndarray
    mae: np.ndarray
    squared_error_share: float
    absolute_error_share: float


def fit_line(experiment: LineExperiment) -> Line:
    """Least squares on the chosen feature, with the edits, in the chosen unit."""
    points = apply_edits(experiment.original_points, experiment.edits)
    points = replace(points, y=points.y * experiment.unit_factor)
    train = points[~points.is_test]
    if len(train) < 2:
        raise InputError("A line needs two training points. Undo an edit.")
    model = SimpleLinearRegression().fit(train.x, train.y)
    return score_line(points, float(model.coef_[0]), model.intercept_)


def score_line(points: Points, slope: float, intercept: float, decimals: int | None = None) -> Line:
    """Give `decimals` if the predictions have no more, to drop the floats' own rounding errors."""
    predicted = slope * points.x + intercept
    fit = _score_predictions(points, predicted if decimals is None else predicted.round(decimals))
    return Line(**vars(fit), slope=slope, intercept=intercept)


def compare_test_errors(fit: Fit, other: Fit, split: Split) -> PairedDifference:
    """On the test points, edits included."""
    test = fit.points.is_test
    clusters = split.get_clusters(np.isin(split.row_indices, fit.points.rows[test]))
    return compute_paired_difference(
        fit.points.y[test], fit.predicted[test], other.predicted[test], 0, clusters=clusters
    )


def move_outlier(line: Line, shift: float, limit: float) -> Outlier:
    """Raise the test row that lies nearest the line. The line stays: it never saw that row."""
    points = line.points
    if not line.test:
        raise InputError("The outlier is a test row, and there are none. Press “New split”.")
    distances = np.where(points.is_test, np.abs(line.residuals), np.inf)
    outlier_index = int(distances.argmin())
    is_moved = np.arange(len(points)) == outlier_index
    y, predicted, is_outlier = (v[points.is_test] for v in (points.y, line.predicted, is_moved))
    shifts = np.linspace(0, limit, 25)
    absolute_errors = np.abs(y + shift * is_outlier - predicted)
    is_edited = points.is_edited | (is_moved & bool(shift))
    raised = replace(points, y=points.y + shift * is_moved, is_edited=is_edited)
    return Outlier(
        line=score_line(raised, line.slope, line.intercept),
        outlier_index=outlier_index,
        shifts=shifts,
        rmse=np.array([root_mean_squared_error(y + s * is_outlier, predicted) for s in shifts]),
        mae=np.array([mean_absolute_error(y + s * is_outlier, predicted) for s in shifts]),
        squared_error_share=float(
            (absolute_errors[is_outlier] ** 2).sum() / ((absolute_errors**2).sum() or 1)
        ),
        absolute_error_share=float(
            absolute_errors[is_outlier].sum() / (absolute_errors.sum() or 1)
        ),
    )


def fit_plane(split: Split, keys: tuple[str, ...], unit: str) -> GeneratorJob[Plane]:
    def fit_model() -> Plane:
        X = split.X[:, [split.get_column_index(key) for key in keys]]
        y = split.y * split.dataset.units[unit]
        model = LinearRegression().fit(X[split.train], y[split.train])
        predicted = model.predict(X)
        return Plane(
            **vars(_score_predictions(replace(create_points(split, predicted), y=y), predicted)),
            coefficients=model.coef_,
            intercept=model.intercept_,
            is_redundant=model.rank_ < len(keys),
            deviations=X[split.train].std(axis=0),
        )

    return create_single_step_job(fit_model)


def create_points(split: Split, x: np.ndarray) -> Points:
    is_test, numbers = np.arange(len(x)) >= split.n_train, split.get_row_numbers()
    return Points(split.row_indices, x, split.y, is_test, numbers, np.zeros_like(is_test))


def _score_predictions(points: Points, predicted: np.ndarray) -> Fit:
    test = points.is_test
    train_errors = compute_regression_metrics(points.y[~test], predicted[~test])
    test_errors = (
        compute_regression_metrics(points.y[test], predicted[test]) if test.any() else None
    )
    return Fit(points, predicted, train_errors, test_errors)
