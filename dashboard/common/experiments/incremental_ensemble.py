"""An ensemble that is fitted incrementally and stores its predictions at every size."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core._internal.aggregation import (
    BATCH_CELLS,
    VoteAccumulator,
    compute_score_curve,
    create_member_batches,
    iterate_vote_blocks,
    select_predictions,
)
from core._internal.members import Member, stack_oob_masks, stack_weights
from core._internal.parallel import create_slices, map_slices
from core.bagging import BaggedEnsemble
from core.boosting import BoostedEnsemble
from core.data.split import Split
from dashboard.common.experiments.budget import (
    MAX_MEMBERS,
    estimate_node_bytes,
    is_large_table,
    is_slow_to_predict,
)
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.metrics import compute_auc, find_rare_class
from dashboard.common.experiments.scores import Score, compute_score, score_rows
from dashboard.runtime.jobs import STEP_SECONDS, Job

# Threaded steps are longer, since each ends by waiting for the slowest thread.
THREADED_STEP_SECONDS = 0.2
MODEL_OVERHEAD_BYTES = 3_000
# Vote totals with more cells (rows × classes) are freed between goals and recomputed on demand.
MAX_RETAINED_TOTALS = 1_500_000
# A booster's `n_estimators`. Stages are fitted on demand, so this only has to exceed every goal.
MAX_BOOSTING_STAGES = 10_000


@dataclass(frozen=True)
class Stage:
    """The ensemble of the first `size` members. Entry k-1 of a curve is for the first k."""

    size: int
    predictions: np.ndarray  # for every row of the split
    oob_predictions: np.ndarray  # for training rows; meaningless where `has_oob` is False
    has_oob: np.ndarray
    train: Score | None
    test: Score | None
    oob: Score | None
    curves: dict[str, np.ndarray]  # by subset; with a rare class also "test_auc" and "oob_auc"
    n_fallbacks: int
    needs_workaround: bool  # scikit-learn's class cannot fit one of the members


class _TrainingState:
    """The inputs and vote totals that an IncrementalEnsemble needs only while it fits members."""

    def __init__(self, ensemble: IncrementalEnsemble) -> None:
        split, estimator = ensemble.split, ensemble.estimator
        self.n_train, self.n_classes = split.n_train, split.n_classes
        self.n_jobs, self._has_oob = ensemble.n_jobs, isinstance(estimator, BaggedEnsemble)
        self.X = LEARNERS[ensemble.config.estimator].prepare_rows(split)
        self.fit_members = ensemble.config.create_member_fitter(
            estimator, self.X[split.train], split.y[split.train]
        )
        self._accumulator = VoteAccumulator(len(self.X), self.n_classes, estimator.combine_votes)
        self._oob_accumulator = VoteAccumulator(self.n_train, self.n_classes)
        accumulators = (self._accumulator, self._oob_accumulator)
        self.nbytes = sum(
            accumulator.totals.nbytes + accumulator.weights.nbytes for accumulator in accumulators
        )

    def accumulate_votes(
        self, members: Sequence[Member]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return member, ensemble and out-of-bag predictions, each with one row per member."""
        n_classes = self.n_classes
        member_predictions, predictions = np.empty(
            (2, len(members), len(self.X)), np.int8 if n_classes else float
        )
        oob_shape = (len(members), self.n_train)
        if self._has_oob:
            oob_predictions = np.empty(oob_shape, np.float32 if n_classes else float)
        else:
            oob_predictions = np.broadcast_to(np.nan, oob_shape)  # takes no memory
        weights, oob_masks = stack_weights(members), stack_oob_masks(members, self.n_train)

        def accumulate_slice(row_range: slice) -> None:
            for batch in create_member_batches(
                len(members), row_range.stop - row_range.start, n_classes
            ):
                for rows, votes in iterate_vote_blocks(
                    members[batch], self.X, n_classes, row_range=row_range
                ):
                    member_predictions[batch, rows] = select_predictions(votes, n_classes)
                    predictions[batch, rows] = self._accumulator.add(votes, weights[batch], rows)
                    n_train = oob_masks[batch, rows].shape[1]  # training rows come first
                    if self._has_oob and n_train:
                        oob_predictions[batch, rows] = self._oob_accumulator.add(
                            votes[:, :n_train], oob_masks[batch, rows], rows
                        )

        map_slices(accumulate_slice, len(self.X), self.n_jobs)
        return member_predictions, predictions, oob_predictions

    def compute_aucs(self, split: Split, estimator: Any) -> dict[str, float]:
        """The test and out-of-bag AUC of the members accumulated so far."""
        total, oob = self._accumulator, self._oob_accumulator
        votes = estimator.combine_votes(total.totals[split.test], total.weights[split.test, None])
        rows = np.flatnonzero(oob.weights)
        return {
            "test_auc": compute_auc(split.y[split.test], estimator.convert_to_probabilities(votes)),
            "oob_auc": compute_auc(split.y[rows], oob.totals[rows] / oob.weights[rows, None]),
        }


class IncrementalEnsemble[Config: EstimatorConfig](Job):
    """A job whose `done` counts fitted members.

    With `keep_models=False`, only predictions are stored. At `max_members`, the training state is
    freed. If the method stops early, `has_stopped` is set, `done` jumps past every goal, and every
    larger size gives the last stage.
    """

    def __init__(
        self,
        split: Split,
        config: Config,
        keep_models: bool = True,
        max_members: int | None = None,
    ) -> None:
        super().__init__()
        self.split, self.config, self.keep_models = split, config, keep_models
        self.estimator = config.build(split, MAX_MEMBERS)
        if isinstance(self.estimator, BoostedEnsemble):
            self.estimator.set_params(n_estimators=MAX_BOOSTING_STAGES)
        self._max_members = max_members or self.estimator.n_estimators
        self.has_stopped = False
        self.members: list[Any] = []  # the Member subclass depends on the method
        self.member_predictions: list[np.ndarray] = []
        self._predictions: list[np.ndarray] = []
        self._oob_predictions: list[np.ndarray] = []  # NaN for a row that no member has left out
        self._curves: dict[str, list[float]] = {"train": [], "test": [], "oob": []}
        self._has_rare_class = find_rare_class(split) is not None
        if self._has_rare_class:
            self._curves |= {"test_auc": [], "oob_auc": []}
        self._state: _TrainingState | None = None
        self._has_large_totals = len(split.y) * split.n_classes > MAX_RETAINED_TOTALS
        self.n_jobs = 1
        benefits_from_threads = is_large_table(split) or is_slow_to_predict(split, config.estimator)
        if (
            benefits_from_threads
            and isinstance(self.estimator, BaggedEnsemble)
            and not self._has_large_totals
        ):
            self.n_jobs = self.estimator.n_jobs = -1
        self._step_size = self._compute_step_size(seconds_per_member=math.inf)

    def prepare_input(self, X: np.ndarray) -> np.ndarray:
        """Convert `X` from the table's units to the members' scale and dtype."""
        learner = LEARNERS[self.config.estimator]
        scaled = self.split.transform_features(X, learner.needs_scaling)
        return scaled.astype(learner.get_input_dtype(self.split), copy=False)

    def get_stage(self, size: int) -> Stage:
        split, members = self.split, self.members[:size]
        size, y_train = len(members), split.y[split.train]
        predictions, oob_or_nan = self._predictions[size - 1], self._oob_predictions[size - 1]
        has_oob = ~np.isnan(oob_or_nan)
        oob_predictions = np.where(has_oob, oob_or_nan, 0).astype(predictions.dtype)
        test_auc, oob_auc = (
            self._curves[name][size - 1] if self._has_rare_class else None
            for name in ("test_auc", "oob_auc")
        )
        return Stage(
            size=size,
            predictions=predictions,
            oob_predictions=oob_predictions,
            has_oob=has_oob,
            train=compute_score(y_train, predictions[split.train], split.n_classes),
            test=score_rows(split, split.test, predictions, test_auc),
            oob=score_rows(split, np.flatnonzero(has_oob), oob_predictions, oob_auc),
            curves={name: np.array(scores[:size]) for name, scores in self._curves.items()},
            n_fallbacks=sum(member.is_stand_in for member in members),
            needs_workaround=any(member.needs_workaround for member in members),
        )

    def get_test_predictions(self, size: int) -> np.ndarray:
        """Return each member's predictions on the test rows. Shape (`size`, test rows)."""
        return np.array(
            [predictions[self.split.test] for predictions in self.member_predictions[:size]]
        )

    def predict_votes(self, size: int, X: np.ndarray) -> np.ndarray:
        """Return the combined vote of the first `size` members on `X`, in the table's units.

        Shape (rows, classes), or (rows, 1) for regression. Requires `keep_models`.
        """
        if not self.keep_models:
            raise ValueError("Predicting new rows requires keep_models=True.")
        members, n_classes = self.members[:size], self.split.n_classes
        totals = np.zeros((len(X), max(1, n_classes)))
        for rows in create_slices(len(X), BATCH_CELLS // totals.shape[1]):
            block = self.prepare_input(X[rows])
            for member in members:
                totals[rows] += member.weight * member.predict_votes(block, n_classes)
        return self.estimator.combine_votes(totals, sum(member.weight for member in members))

    def predict_proba(self, size: int, X: np.ndarray) -> np.ndarray:
        """Return what `predict_proba` of an estimator with `size` members gives for `X`."""
        return self.estimator.convert_to_probabilities(self.predict_votes(size, X))

    def predict_split_proba(self, size: int, rows: slice) -> np.ndarray:
        return self.predict_proba(size, self.split.X[rows])

    def _step(self, goal: int) -> None:
        state, start_time = self._state or self._create_state(), time.perf_counter()
        indices = range(self.done, min(goal, self.done + self._step_size))
        members = state.fit_members(indices)
        if self._has_rare_class:  # AUC needs the vote totals after each member
            for member in members:
                predictions = state.accumulate_votes([member])
                for name, auc in state.compute_aucs(self.split, self.estimator).items():
                    self._curves[name].append(auc)
                self._record_members([member], *predictions)
        elif members:
            self._record_members(members, *state.accumulate_votes(members))
        self.has_stopped = len(members) < len(indices)
        self.done = max(goal, self.estimator.n_estimators) if self.has_stopped else indices.stop
        self._step_size = self._compute_step_size((time.perf_counter() - start_time) / len(indices))
        if self.done >= (goal if self._has_large_totals else self._max_members):
            self._state = None
            self.nbytes -= state.nbytes

    def _compute_step_size(self, seconds_per_member: float) -> int:
        if self.n_jobs == 1:
            return max(1, int(STEP_SECONDS / seconds_per_member))
        return 2 * max(1, int(THREADED_STEP_SECONDS / seconds_per_member / 2))

    def _create_state(self) -> _TrainingState:
        state = self._state = _TrainingState(self)
        self.nbytes += state.nbytes
        # A boosted member depends on its predecessors, so boosting must refit them.
        can_reuse = self.keep_models and isinstance(self.estimator, BaggedEnsemble)
        for index, member in enumerate(self.members):
            state.accumulate_votes(
                [member] if can_reuse else state.fit_members(range(index, index + 1))
            )
        return state

    def _record_members(
        self,
        members: Sequence[Member],
        member_predictions: np.ndarray,
        predictions: np.ndarray,
        oob_predictions: np.ndarray,
    ) -> None:
        split, n_classes = self.split, self.split.n_classes
        for name, rows, staged_predictions in [
            ("train", split.train, predictions),
            ("test", split.test, predictions),
            ("oob", split.train, oob_predictions),
        ]:
            scores = compute_score_curve(split.y[rows], staged_predictions[:, rows], n_classes)
            self._curves[name] += scores.tolist()
        self._predictions += list(predictions)
        self._oob_predictions += list(oob_predictions)
        self.member_predictions += list(member_predictions)
        retained = (
            members if self.keep_models else [replace(member, model=None) for member in members]
        )
        self.nbytes += (
            2 * predictions.nbytes
            + (oob_predictions.nbytes if oob_predictions.flags.owndata else 0)
            + sum(map(self._estimate_member_bytes, retained))
        )
        self.members += retained

    def _estimate_member_bytes(self, member: Member) -> int:
        nbytes = MODEL_OVERHEAD_BYTES * max(1, len(member.models)) + member.nbytes
        if trees := [model.tree_ for model in member.models if hasattr(model, "tree_")]:
            return nbytes + sum(
                tree.node_count * estimate_node_bytes(tree.max_n_classes) for tree in trees
            )
        # Upper bound: the model stores its training rows, as k-NN and SVM do.
        if member.model is None or LEARNERS[self.config.estimator].max_rows is None:
            return nbytes
        return nbytes + 8 * self.split.n_train * (len(self.split.columns) + 3)
