"""The built-in data sets, for notebooks."""

import pandas as pd

from core.data.catalog import CATALOG, DataSettings, load_dataset
from core.errors import InputError


def load_data(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return the features and target of the built-in data set `name`, with all its rows."""
    if not isinstance(name, str) or name not in CATALOG:
        raise InputError(f"There is no data set {name!r}. Choose one of: {', '.join(CATALOG)}.")
    dataset = load_dataset(DataSettings(data=name, drop_capped=False))
    return dataset.features.reset_index(drop=True), pd.Series(
        dataset.target, name=dataset.target_name
    )
