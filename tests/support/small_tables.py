"""Small CSV texts for the tests of lessons on an uploaded table."""

import numpy as np
import pandas as pd

XOR_TABLE = "a,b,target\n" + "x,x,same\nx,y,other\ny,x,other\ny,y,same\n" * 5


def create_uninformative_table(targets):
    """Each combination of features occurs once with each of `targets`."""
    rows = [(a, a * a % 5, target) for a in range(8) for target in targets]
    return pd.DataFrame(rows, columns=["a", "b", "target"]).to_csv(index=False)


def create_markup_table(has_classes):
    """40 rows, with Markdown and HTML in the column names and the labels."""
    first, second, noise = np.random.default_rng(0).normal(size=(3, 40)).round(3)
    target = (first + second + noise).round(3)
    if has_classes:
        target = np.where(target > 0, "<b>up</b>", "**down** $a$")
    columns = {"![x](x.png)": first, '<i>a"b</i>': second, "target": target}
    return pd.DataFrame(columns).to_csv(index=False)
