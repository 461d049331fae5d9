from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.lessons.tree.experiment import TreeConfig
from dashboard.lessons.tree.tuning import list_sweep_depths, tune_tree
from dashboard.lessons.tree.tuning_summaries import create_validation_cards, describe_depths


def test_large_table_sweeps_few_depths_including_selected_depth(monkeypatch):
    split = split_dataset(load_dataset(DataSettings()), 0.25, 0)
    assert list_sweep_depths(split, 7) == list(range(1, 21))
    monkeypatch.setattr("dashboard.common.experiments.budget.WORK_BUDGET", 1)
    assert list_sweep_depths(split, 7) == [1, 4, 7, 20]


def test_too_few_rows_give_reason_in_place_of_choice():
    split = split_dataset(load_dataset(DataSettings("anscombe_1")), 0.6, 0)
    tuning = tune_tree(split, TreeConfig(), "max_depth", [1, 2])
    assert describe_depths(tuning, 2) == "There are too few training rows for 5 folds."
    assert create_validation_cards(tuning, 2) == []
