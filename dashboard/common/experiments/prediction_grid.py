"""The plotted slice of feature space, and the members' votes on it."""

import time
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from core._internal.aggregation import is_tree
from core._internal.members import Member, stack_weights
from core._internal.parallel import map_chunks
from core.boosting import GradientBoosting
from core.data.dataset import AxisRange
from core.data.split import Split
from dashboard.common.experiments.budget import MAX_MEMBERS, is_slow_to_predict
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.runtime.jobs import STEP_SECONDS, Job

CURVE_POINTS = 240
# Points per axis. A voter predicts the grid once; an ensemble does so once per member.
VOTER_RESOLUTION, TREE_RESOLUTION, SMOOTH_RESOLUTION = 120, 80, 48
MAX_GRID_CELLS = 150_000  # points × features; bounds the prediction time of slow learners
MAX_TREND_ROWS = 5_000
ANCHOR_CANDIDATES, ANCHOR_SCORED_ROWS = 20, 120


@dataclass(frozen=True, eq=False)
class PredictionGrid:
    """A grid over two features for classification, or a line along one for regression.

    Each hidden feature is its linear regression on the plotted ones. Fixing it at its median would
    place the slice far from the rows. That slants a tree's cuts, so see `predict_slice`.
    """

    split: Split
    column_indices: tuple[int, ...]
    axis_ranges: tuple[AxisRange, ...]
    size: int
    anchor_row: int | None = None  # if set, the hidden features keep this row's values

    @property
    def n_hidden(self) -> int:
        return len(self.split.columns) - len(self.column_indices)

    @property
    def nbytes(self) -> int:
        return 8 * self.size ** len(self.column_indices) * len(self.split.columns)

    @cached_property
    def points(self) -> np.ndarray:
        """The plotted features at each grid point, the first varying fastest."""
        axes = np.meshgrid(*(np.linspace(*bounds, self.size) for bounds in self.axis_ranges))
        return np.stack([axis.ravel() for axis in axes], axis=1)

    @cached_property
    def X(self) -> np.ndarray:
        """All features at each grid point."""
        if self.anchor_row is not None:
            return self.fill_hidden_features(self.points, self.anchor_row)
        train = self.split.X[self.split.train][:MAX_TREND_ROWS]
        column_indices, means = list(self.column_indices), train.mean(axis=0)
        spans = np.ptp(self.axis_ranges, axis=1)
        centered = train - means
        slopes = np.linalg.lstsq(centered[:, column_indices] / spans, centered, rcond=1e-6)[0]
        X = means + (self.points - means[column_indices]) / spans @ slopes
        X[:, column_indices] = self.points
        return X

    def fill_hidden_features(self, points: np.ndarray, row_index: int) -> np.ndarray:
        """Return all features: the plotted ones from `points`, the others from one row."""
        X = np.tile(self.split.X[row_index], (len(points), 1))
        X[:, list(self.column_indices)] = points
        return X

    def find_nearest_point(self, point: tuple[float, ...]) -> int:
        """Return the index of the grid point nearest to `point`, relative to the axis ranges."""
        spans = np.ptp(self.axis_ranges, axis=1)
        offsets = np.abs(self.points - point[: len(self.column_indices)]) / spans
        return int(offsets.sum(axis=1).argmin())


def create_prediction_grid(
    split: Split, x_axis: str, y_axis: str, resolution: int, is_plane: bool = False
) -> PredictionGrid:
    """With `is_plane`, a number target gets two features too."""
    has_y_axis = (split.n_classes or is_plane) and len(split.columns) > 1
    keys = (x_axis, y_axis) if has_y_axis else (x_axis,)
    column_indices = tuple(split.get_column_index(key) for key in keys)
    max_resolution = int((MAX_GRID_CELLS / max(len(split.columns), 4 * split.n_classes)) ** 0.5)
    resolution = min(resolution, max(SMOOTH_RESOLUTION, max_resolution))
    size = resolution if len(column_indices) == 2 else CURVE_POINTS
    axis_ranges = tuple(map(split.get_axis_range, column_indices))
    return PredictionGrid(split, column_indices, axis_ranges, size)


class Slice(NamedTuple):
    """What the picture of one model shows."""

    grid: PredictionGrid
    votes: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.grid.nbytes + self.votes.nbytes


def needs_anchor(grid: PredictionGrid, model: Any) -> bool:
    """Whether the trend of `grid`'s hidden features would slant the cuts of `model`."""
    return is_tree(model) and grid.n_hidden > 0 and len(grid.column_indices) == 2


def predict_slice(
    grid: PredictionGrid,
    model: Any,
    predict: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray | None = None,
) -> Slice:
    """The picture of one `model`. `predict` maps unscaled features to its votes.

    For a tree, the hidden features are constant, so each edge is a cut on a plotted feature. They
    come from that one of `rows` (default: the training rows) whose slice changes the votes least.
    """
    if needs_anchor(grid, model):
        rows = np.arange(grid.split.n_train) if rows is None else rows
        X = grid.split.X[_select_evenly(rows, ANCHOR_SCORED_ROWS)]
        points = X[:, list(grid.column_indices)]
        candidates = _select_evenly(rows, ANCHOR_CANDIDATES)
        votes = predict(np.concatenate([grid.fill_hidden_features(points, c) for c in candidates]))
        changes = np.abs(votes.reshape(len(candidates), len(X), -1) - predict(X)).sum(axis=(1, 2))
        grid = replace(grid, anchor_row=int(candidates[changes.argmin()]))
    return Slice(grid, predict(grid.X))


def _select_evenly(rows: np.ndarray, max_count: int) -> np.ndarray:
    return rows[:: -(-len(rows) // max_count)]


class GridPredictionJob(Job):
    """Computes each member's votes on `grid`, and advances `ensemble` as needed."""

    CHECKPOINT_INTERVAL = 16  # members between stored running totals
    SPARSE_CHECKPOINT_INTERVAL = 64  # the same beyond MAX_MEMBERS, which only boosting reaches
    BATCH_SIZE = 4  # members predicted between deadline checks

    def __init__(self, ensemble: IncrementalEnsemble, grid: PredictionGrid) -> None:
        super().__init__()
        self.ensemble, self.grid = ensemble, grid
        self._n_classes = grid.split.n_classes
        # Probabilities are only plotted, so they are quantized to uint8. 240 is divisible by 2 to
        # 6, so common vote shares stay exact. Gradient boosting's votes are unbounded scores.
        is_probability = self._n_classes and not isinstance(ensemble.estimator, GradientBoosting)
        self._vote_scale = 240 if is_probability else 1
        self._votes: list[np.ndarray | None] = []  # None for a tree, which is fast to rerun
        self._running_total: Any = np.int32(0)
        # Pairs of a member count and those members' total.
        self._checkpoints: list[tuple[int, Any]] = [(0, self._running_total)]

    def get_mean_votes(self, size: int) -> np.ndarray:
        """Return the vote of the first `size` members. Shape (points, classes or 1)."""
        size = min(size, len(self._votes))
        checkpoint = bisect_right(self._checkpoints, size, key=lambda each: each[0]) - 1
        start, total = self._checkpoints[checkpoint]
        for index in range(start, size):
            total = total + _apply_weight(
                self._get_scaled_votes(index), self.ensemble.members[index]
            )
        weight = stack_weights(self.ensemble.members[:size]).sum()
        return self.ensemble.estimator.combine_votes(total / self._vote_scale, weight)

    def get_member_votes(self, index: int) -> np.ndarray:
        """Return the unweighted votes of member `index`."""
        return self._get_scaled_votes(index) / self._vote_scale

    def get_member_slice(self, index: int) -> Slice:
        """Return what a picture of member `index` alone shows. See `predict_slice`."""
        member = self.ensemble.members[index]
        if not needs_anchor(self.grid, member.model):
            return Slice(self.grid, self.get_member_votes(index))
        return predict_slice(self.grid, member.model, partial(self._predict_member, member))

    def get_mean_slice(self, size: int) -> Slice:
        """Return what a picture of the first `size` members shows. One may be a single tree."""
        member = self.ensemble.members[0]
        if size != 1 or not (member.models and needs_anchor(self.grid, member.models[0])):
            return Slice(self.grid, self.get_mean_votes(size))

        def predict(X: np.ndarray) -> np.ndarray:
            total = member.weight * self._predict_member(member, X)
            return self.ensemble.estimator.combine_votes(total, member.weight)

        return predict_slice(self.grid, member.models[0], predict)

    def _predict_member(self, member: Member, X: np.ndarray) -> np.ndarray:
        votes = member.predict_votes(self.ensemble.prepare_input(X), self._n_classes)
        return np.maximum(votes, 0) if self._vote_scale > 1 else votes  # AdaBoost's can be negative

    @cached_property
    def _X(self) -> np.ndarray:
        return self.ensemble.prepare_input(self.grid.X)

    def _step(self, goal: int) -> None:
        if self.done == self.ensemble.done:
            self.ensemble.advance(goal)
        stop, deadline = min(goal, self.ensemble.done), time.perf_counter() + STEP_SECONDS
        is_slow = is_slow_to_predict(self.ensemble.split, self.ensemble.config.estimator)
        n_jobs = -1 if is_slow else 1
        while members := self.ensemble.members[len(self._votes) : stop][: self.BATCH_SIZE]:
            batch_votes = map_chunks(
                lambda chunk: [*map(self._predict_scaled_votes, chunk)], members, n_jobs
            )
            for member, votes in zip(members, batch_votes, strict=True):
                self._add_votes(member, votes)
            if time.perf_counter() > deadline:
                stop = len(self._votes)
        self.done = stop

    def _add_votes(self, member: Member, votes: np.ndarray) -> None:
        self._running_total = self._running_total + _apply_weight(votes, member)
        self._votes.append(None if all(map(is_tree, member.models)) else votes)
        self.nbytes += getattr(self._votes[-1], "nbytes", 0)
        size = len(self._votes)
        interval = (
            self.SPARSE_CHECKPOINT_INTERVAL if size > MAX_MEMBERS else self.CHECKPOINT_INTERVAL
        )
        if size % interval == 0:
            self._checkpoints.append((size, self._running_total))
            self.nbytes += self._running_total.nbytes

    def _get_scaled_votes(self, index: int) -> np.ndarray:
        if (cached := self._votes[index]) is not None:
            return cached
        return self._predict_scaled_votes(self.ensemble.members[index])

    def _predict_scaled_votes(self, member: Member) -> np.ndarray:
        # Quantize before expanding: a small tree has far fewer leaves than the grid has points.
        votes, leaves = member.predict_vote_table(self._X, self._n_classes)
        if self._vote_scale > 1:  # AdaBoost's negative votes are clipped to 0
            votes = (np.maximum(votes, 0) * self._vote_scale + 0.5).astype(np.uint8)
        return votes if leaves is None else votes.take(leaves, axis=0)


def _apply_weight(votes: np.ndarray, member: Member) -> np.ndarray:
    return votes if member.weight == 1 else votes * member.weight  # keeps the integer dtype
