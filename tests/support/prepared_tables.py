"""From a table to its data set, safeguards and forest score, with no page."""

from types import SimpleNamespace

import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from core.data.safeguards import list_safeguards
from core.data.split import split_dataset
from core.data.upload import TableSettings, Upload, prepare_dataset, read_upload, suggest_settings


def prepare_upload(table, settings=TableSettings()):  # noqa: B008
    text = table if isinstance(table, str) else pd.DataFrame(table).to_csv(index=False)
    parsed = read_upload(Upload("t.csv", text.encode()), settings)
    inputs = (parsed, suggest_settings(parsed, settings.target), settings)
    return SimpleNamespace(
        parsed=parsed, dataset=prepare_dataset(*inputs), safeguards=list_safeguards(*inputs)
    )


def compute_test_score(dataset):
    split = split_dataset(dataset, 0.25, 0)
    forest_class = RandomForestClassifier if dataset.is_classification else RandomForestRegressor
    forest = forest_class(20, random_state=0).fit(split.X[split.train], split.y[split.train])
    return forest.score(split.X[split.test], split.y[split.test])
