"""Bag statistics: each member's draw counts, and out-of-bag votes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from core._internal.members import Member
from core._internal.sampling import Sampler, generate_member_seeds
from core.bagging import draw_bag
from core.theory import left_out_share
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble

BAGS_PER_ESTIMATE = 10
SMALL_TABLE_ROWS = 10  # few enough to sample by hand


@dataclass(frozen=True)
class SmallBag:
    """The draws so far from SMALL_TABLE_ROWS rows. The bag is full after that many draws."""

    rows: np.ndarray  # in the order drawn
    expected_left_out: float
    max_draw_count: int  # of any row in the full bag

    @property
    def is_full(self) -> bool:
        return len(self.rows) == SMALL_TABLE_ROWS

    @property
    def left_out(self) -> np.ndarray:
        return np.setdiff1d(np.arange(SMALL_TABLE_ROWS), self.rows)

    @property
    def n_unique(self) -> int:
        return SMALL_TABLE_ROWS - len(self.left_out)

    @property
    def n_repeats(self) -> int:
        return len(self.rows) - self.n_unique


@dataclass(frozen=True)
class MemberVotes:
    """Several members' votes on one row or grid point."""

    votes: np.ndarray  # shape (members, classes), or (members, 1) for regression

    @property
    def vote_range(self) -> tuple[float, float]:
        return self.votes.min(), self.votes.max()

    @property
    def mean(self) -> np.ndarray:
        """The mean vote, or zeros if there are no members."""
        return self.votes.sum(axis=0) / max(1, len(self.votes))

    @property
    def top_class_counts(self) -> np.ndarray:
        """For each class, the number of members that give it the highest probability."""
        return np.bincount(self.votes.argmax(axis=1), minlength=self.votes.shape[1])


@dataclass(frozen=True)
class OutOfBagVote(MemberVotes):
    member_indices: np.ndarray  # of the members that never drew the row


class LeftOutSummary(NamedTuple):
    observed: float  # mean share of the training rows that a member leaves out
    expected: float
    n_never_drawn: int  # by any member


def sample_small_bag(n_draws: int, bootstrap: bool, seed: int) -> SmallBag:
    rows = RandomState(seed).choice(SMALL_TABLE_ROWS, SMALL_TABLE_ROWS, replace=bootstrap)
    expected = SMALL_TABLE_ROWS * float(left_out_share(SMALL_TABLE_ROWS, n_draws, bootstrap))
    return SmallBag(rows[:n_draws], expected, int(np.bincount(rows).max()))


def compute_draw_counts(ensemble: IncrementalEnsemble, member_indices: range) -> np.ndarray:
    """Count how often each member drew each training row. Shape (members, rows)."""
    random_state, n_rows = RandomState(0), ensemble.split.n_train
    bags = (
        draw_bag(member.sampler, member.index, random_state)
        for member in ensemble.members[member_indices.start : member_indices.stop]
    )
    return np.array([np.bincount(bag.rows, minlength=n_rows) for bag in bags])


def compute_oob_mask(ensemble: IncrementalEnsemble, size: int) -> np.ndarray:
    """True where a member never drew a row. Shape (`size`, training rows)."""
    return np.array([member.get_oob_mask() for member in ensemble.members[:size]])


def compute_oob_vote(ensemble: IncrementalEnsemble, size: int, row: int) -> OutOfBagVote:
    split = ensemble.split
    member_indices = np.flatnonzero(compute_oob_mask(ensemble, size)[:, row])
    X = ensemble.prepare_input(split.X[row : row + 1])
    votes = [ensemble.members[index].predict_votes(X, split.n_classes) for index in member_indices]
    return OutOfBagVote(
        np.reshape(votes, (len(member_indices), max(1, split.n_classes))), member_indices
    )


def summarize_left_out(ensemble: IncrementalEnsemble, size: int) -> LeftOutSummary:
    oob_mask, sampler = compute_oob_mask(ensemble, size), ensemble.members[0].sampler
    expected = left_out_share(sampler.n_rows, sampler.rows_per_bag, sampler.bootstrap)
    return LeftOutSummary(float(oob_mask.mean()), float(expected), int(oob_mask.all(axis=0).sum()))


def count_unique_rows(member: Member) -> int:
    return int(np.count_nonzero(~member.get_oob_mask()))


def compute_left_out_curve(n_rows: int, bootstrap: bool, random_state: int) -> np.ndarray:
    """Return rows of (draw count, expected share left out, mean observed share left out)."""
    generator, table = RandomState(0), []
    for n_draws in np.unique(np.linspace(1, n_rows, 16).round().astype(int)).tolist():
        seeds = generate_member_seeds(random_state, BAGS_PER_ESTIMATE)
        sampler = Sampler(seeds, n_rows, n_draws, bootstrap, n_features=1, features_per_bag=1)
        bags = (draw_bag(sampler, index, generator) for index in range(BAGS_PER_ESTIMATE))
        mean_unique_rows = np.mean([np.count_nonzero(np.bincount(bag.rows)) for bag in bags])
        table.append(
            (n_draws, left_out_share(n_rows, n_draws, bootstrap), 1 - mean_unique_rows / n_rows)
        )
    return np.array(table)
