"""Fits a bagged ensemble as a page does, for tests of its exported script."""

from dataclasses import dataclass

from core.data.catalog import load_dataset
from core.data.preprocessing import prepare_table
from core.data.split import Split, split_dataset
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.bagged import write_bagged_script


@dataclass
class FittedEnsemble:
    settings: SplitSettings
    split: Split
    ensemble: IncrementalEnsemble
    stage: Stage

    def write_script(self, addition=None, baseline=None):
        return write_bagged_script(self.settings, self.ensemble, self.stage, baseline, addition)


def create_upload(frame, is_classification):
    """A data set whose target is the last column of `frame`."""
    *features, target = frame.columns
    frame = frame.set_axis(range(2, len(frame) + 2))
    return prepare_table(frame, target, features, is_classification)


def fit_ensemble(data, config, size=5, **options):
    """`data` is a Dataset, or the name of a built-in one. `options` are SplitSettings' fields."""
    settings = SplitSettings(data if isinstance(data, str) else "upload", 80, **options)
    dataset = load_dataset(settings) if isinstance(data, str) else data
    split = split_dataset(dataset, settings.test_share, settings.split_seed)
    ensemble = IncrementalEnsemble(split, config).finish(size)
    return FittedEnsemble(settings, split, ensemble, ensemble.get_stage(size))


def get_labeled_scores(name, score):
    """The labels and values that a script prints for `score`, which may be None."""
    if score is None:
        return {}
    if not hasattr(score, "mse"):
        return {f"{name} accuracy": score.value}
    values = {"MSE": score.mse, "RMSE": score.rmse, "MAE": score.mae, "R²": score.r2}
    return {f"{name} {metric}": value for metric, value in values.items()}
