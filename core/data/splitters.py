"""Row indices for training and testing. Exported scripts embed the source of these functions.

`times` and `groups` have one integer per row. Rows with equal values always stay together.
"""

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, TimeSeriesSplit, train_test_split
from sklearn.utils import shuffle

type IndexPair = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows


def split_at_random(rows: np.ndarray, test_size: float, seed: int) -> IndexPair:
    train, test = train_test_split(np.arange(len(rows)), test_size=test_size, random_state=seed)
    return train, test


def split_by_group(groups: np.ndarray, test_size: float, seed: int) -> IndexPair:
    """Test on all rows of a share `test_size` of the groups."""
    splitter = GroupShuffleSplit(1, test_size=test_size, random_state=seed)
    train, test = next(splitter.split(groups, groups=groups))
    return shuffle(train, random_state=0), shuffle(test, random_state=0)


def split_by_time(times: np.ndarray, test_size: float, repeat: int = 0) -> IndexPair:
    """Test on the latest rows. A `repeat` above 0 first drops up to half of the history's end."""
    dates = np.unique(times)
    # Multiples of the golden ratio spread the ends evenly, however many repeats there are.
    end = np.quantile(times, 1 - repeat * 0.618034 % 1 / 2, method="higher")
    rows = np.flatnonzero(times <= max(end, dates[1]))
    _, latest = train_test_split(np.sort(times[rows]), test_size=test_size, shuffle=False)
    is_test = times[rows] >= max(latest[0], dates[1])
    return shuffle(rows[~is_test], random_state=0), shuffle(rows[is_test], random_state=0)


def create_time_folds(times: np.ndarray, n_folds: int) -> list[IndexPair]:
    """Each fold validates on a period, and trains on all earlier rows."""
    dates, ranks = np.unique(times, return_inverse=True)
    return [
        (np.flatnonzero(np.isin(ranks, earlier)), np.flatnonzero(np.isin(ranks, later)))
        for earlier, later in TimeSeriesSplit(n_folds).split(dates)
    ]
