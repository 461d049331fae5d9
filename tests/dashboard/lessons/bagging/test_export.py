from functools import partial

import numpy as np
import pytest
from bagged_scripts import fit_ensemble, get_labeled_scores
from exported_scripts import assert_script_prints
from scipy import stats

from dashboard.common.experiments import bags
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.scores import compute_score
from dashboard.common.experiments.sweeps import create_max_samples_sweep
from dashboard.lessons.bagging import export

DISJOINT = BaggingConfig(bootstrap=False, disjoint=True, max_samples=10)


@pytest.mark.parametrize(
    ("draw_count", "bootstrap", "label"),
    [
        (0, True, "Rows not drawn yet"),
        (4, False, "Rows not drawn yet"),
        (10, True, "Rows left out"),
    ],
)
def test_small_bag_script_prints_counts(draw_count, bootstrap, label):
    bag = bags.sample_small_bag(draw_count, bootstrap, 3)
    expected = {
        label: len(bag.left_out),
        "Different rows in the bag": bag.n_unique,
        "Repeats": bag.n_repeats,
        "Mean over many bags": bag.expected_left_out,
    }
    assert_script_prints(export.write_small_bag_script(draw_count, bootstrap, 3), expected)


@pytest.mark.parametrize(
    ("config", "draws_of_one_row"),
    [
        (BaggingConfig(max_samples=20), stats.binom(20, 1 / 60)),
        (BaggingConfig(bootstrap=False, max_samples=20), stats.hypergeom(60, 1, 20)),
        (DISJOINT, stats.hypergeom(60, 1, 10)),
    ],
)
def test_left_out_script_matches_page_and_scipy(config, draws_of_one_row):
    fitted = fit_ensemble("moons", config)
    observed, _, never_drawn = bags.summarize_left_out(fitted.ensemble, 5)
    expected = {
        "Left out by one member": observed,
        "Rows that no member drew": never_drawn,
        "In theory": draws_of_one_row.pmf(0),
    }
    assert_script_prints(fitted.write_script(export.add_left_out), expected)


def test_bag_script_counts_voters_and_names_row_by_its_number():
    fitted = fit_ensemble("moons", BaggingConfig())
    masks = np.array([member.get_oob_mask() for member in fitted.ensemble.members])
    text = fitted.write_script(partial(export.add_bag, member_index=2, row_index=7))
    expected = {
        "OOB voters on this row": masks[:, 7].sum(),
        "Different rows in this bag": (~masks[2]).sum(),
    }
    assert_script_prints(text, expected)
    assert f"Row {fitted.split.row_indices[7] + 1} has index 7" in text


@pytest.mark.parametrize("data", ["penguins", "boston"])
def test_member_script_scores_that_member(data):
    fitted = fit_ensemble(data, BaggingConfig(max_features=2))
    split = fitted.split
    score = compute_score(
        split.y[split.test], fitted.ensemble.get_test_predictions(5)[3], split.n_classes
    )
    expected = get_labeled_scores("This member's test", score)
    expected |= get_labeled_scores("The ensemble's test", fitted.stage.test)
    assert_script_prints(fitted.write_script(partial(export.add_member, member_index=3)), expected)


@pytest.mark.parametrize(
    ("data", "config", "all_rows"),
    [
        ("moons", DISJOINT, False),
        ("sine", BaggingConfig(), True),
        ("iris", BaggingConfig("svm"), False),
    ],
)
def test_bag_size_script_prints_every_point_of_sweep(data, config, all_rows):
    fitted, expected = fit_ensemble(data, config, all_rows=all_rows), {}
    for each in create_max_samples_sweep(fitted.split, config):
        stage = IncrementalEnsemble(fitted.split, each).finish(3).get_stage(3)
        name = f"{'Bagging' if each.bootstrap else 'Pasting'} with max_samples={each.max_samples},"
        if stage.oob:
            expected[f"{name} OOB score"] = stage.oob.value
    text = fitted.write_script(partial(export.add_bag_size_sweep, member_count=3))
    printed = assert_script_prints(text, expected)
    assert sum("max_samples=" in label for label in printed) == len(expected)
