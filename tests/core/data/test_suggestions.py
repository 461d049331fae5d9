"""The suggested target and task."""

import numpy as np
import pandas as pd
import pytest

from core.data.suggestions import is_classification_target, suggest_target

RNG = np.random.default_rng(0)
ROWS = np.arange(80)
A, B, C = RNG.normal(size=(3, 80)).round(3)


@pytest.mark.parametrize(
    ("names", "target"),
    [("a b c", "c"), ("SalePrice b c", "SalePrice"), ("class b c", "class"), ("a class c", "c")],
)
def test_suggest_target_uses_name_then_position(names, target):
    assert suggest_target(pd.DataFrame(np.c_[A, B, C], columns=names.split())) == target


def test_is_classification_target_accepts_text_and_few_integers():
    assert is_classification_target(pd.Series(ROWS % 3))
    assert is_classification_target(pd.Series(["a", "b"]))
    assert not is_classification_target(pd.Series(ROWS))
