import tracemalloc

import numpy as np

from core import BaggingClassifier


def test_staged_score_allocates_less_than_twice_its_vote_totals():
    X, y = np.arange(60_000.0)[:, None], np.arange(60_000) % 30
    model = BaggingClassifier(n_estimators=6, random_state=0).fit(X[:90], y[:90])
    tracemalloc.start()
    model.staged_score(X, y)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2 * 8 * 30 * len(X)
