"""A safeguard changes data only on strong evidence, and otherwise asks."""

import numpy as np
import pandas as pd
import pytest
from prepared_tables import compute_test_score, prepare_upload


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def get_safeguard(result, kind):
    (safeguard,) = (each for each in result.safeguards if each.kind == kind)
    return safeguard


def toggle_safeguard(table, result, kind):
    return prepare_upload(table, get_safeguard(result, kind).toggled_settings)


def test_copies_with_different_ids_count_once(rng):
    rows = pd.DataFrame(rng.normal(size=(150, 3)).round(2), columns=[*"abc"])
    table = pd.concat([rows.assign(label=rng.choice(["heads", "tails"], 150))] * 3)
    table.insert(0, "id", range(1, 451))
    result = prepare_upload(table)
    assert len(result.dataset.target) == 150
    assert compute_test_score(result.dataset) < 0.7
    assert compute_test_score(toggle_safeguard(table, result, "repeats").dataset) > 0.9


@pytest.mark.parametrize("std", [0.02, 0.1])
def test_terms_of_rounded_sum_are_excluded(rng, std):
    north, south = rng.normal(0.3, std, (2, 60))
    table = {"year": np.arange(1960, 2020), "north": north, "south": south, "total": north + south}
    result = prepare_upload(pd.DataFrame(table).round(2))
    assert list(result.dataset.features) == ["year"]
    assert "their sum" in get_safeguard(result, "leak").message


def test_sum_with_more_noise_than_rounding_is_named_but_kept(rng):
    a, b, other, noise = rng.normal(0.3, 0.1, (4, 200))
    table = pd.DataFrame({"a": a, "b": b, "other": other, "y": a + b + 0.15 * noise}).round(2)
    result = prepare_upload(table)
    assert list(result.dataset.features) == ["a", "b", "other"]
    assert "“a”, “b” alone" in get_safeguard(result, "perfect").message


def test_flags_that_make_up_target_are_named_and_removable(rng):
    overheat, wear = (rng.random((2, 300)) < 0.25) * 1
    table = {"torque": rng.normal(size=300), "overheat": overheat, "wear": wear}
    table["failed"] = overheat | wear
    result = prepare_upload(table)
    assert compute_test_score(result.dataset) == 1
    assert "“overheat”, “wear” alone" in get_safeguard(result, "perfect").message
    without = toggle_safeguard(table, result, "perfect")
    assert list(without.dataset.features) == ["torque"]
    assert compute_test_score(without.dataset) < 0.7
    assert toggle_safeguard(table, without, "perfect").dataset.features.shape[1] == 3


def test_each_term_of_sum_can_be_restored_alone(rng):
    names = ["age", "income", "health", "residual"]
    table = pd.DataFrame(rng.normal(size=(100, 4)).round(3), columns=names)
    table["score"] = 2 * table["income"] + table["health"] + table["residual"]
    leak = get_safeguard(prepare_upload(table), "leak")
    assert "“income”, “health”, “residual” give “score” away: it is their sum" in leak.message
    assert list(leak.term_settings) == names[1:]
    for name, settings in leak.term_settings.items():
        result = prepare_upload(table, settings)
        assert list(result.dataset.features) == ["age", name]
        assert get_safeguard(result, "leak").is_enabled  # one term does not give the sum away


def test_fee_of_99_stays_number_until_user_says_missing(rng):
    fee = rng.choice([9, 19, 99], 150)
    table = {"fee": fee, "usage": (2 * fee + rng.normal(0, 5, 150)).round(1)}
    result = prepare_upload(table)
    assert compute_test_score(result.dataset) > 0.9
    assert not get_safeguard(result, "possible_codes").is_enabled
    masked = toggle_safeguard(table, result, "possible_codes").dataset.features["fee"]
    assert masked.isna().sum() == (fee == 99).sum()


def test_total_losses_stay(rng):
    rating = np.sort(rng.uniform(1, 10, 100)).round(2)
    returns = np.where(np.arange(100) < 8, -100, rating + rng.uniform(0, 5, 100)).round(1)
    assert len(prepare_upload({"rating": rating, "return_pct": returns}).dataset.target) == 100


@pytest.mark.parametrize("noise", [1, 3, 20])
@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("start", [1, 20])
def test_consecutive_measurement_stays_feature(rng, noise, is_sorted, start):
    age = start + (np.arange(40) if is_sorted else rng.permutation(40))
    premium = (10 * age + rng.normal(0, noise, 40)).round(2)
    result = prepare_upload({"age": age, "sex": rng.choice([*"fm"], 40), "premium": premium})
    assert list(result.dataset.features) == ["age", "sex"]
    assert compute_test_score(result.dataset) > 0.85


def test_counter_is_excluded_if_it_ranks_or_does_not_predict_target(rng):
    a, values = rng.normal(size=(2, 80))
    for y in (values, np.sort(values)):
        dataset = prepare_upload({"n": np.arange(1, 81), "a": a, "y": y}).dataset
        assert list(dataset.features) == ["a"]


def test_name_alone_only_raises_question(rng):
    reynolds, roughness = rng.choice(np.arange(4000, 99_000), 60, replace=False), rng.random(60)
    friction = 0.316 * reynolds**-0.25 + 0.001 * roughness + rng.normal(0, 1e-4, 60)
    table = {"Reynolds number": reynolds, "roughness": roughness, "friction": friction}
    result = prepare_upload(table)
    assert list(result.dataset.features) == ["Reynolds number", "roughness"]
    assert list(toggle_safeguard(table, result, "possible_id").dataset.features) == ["roughness"]


def test_numbers_with_words_can_be_read_as_numbers(rng):
    weight = np.where(np.arange(60) % 3, rng.normal(70, 9, 60).round(1).astype(str), "refused")
    table = {"weight": weight, "a": rng.normal(size=60), "y": rng.normal(size=60)}
    result = toggle_safeguard(table, prepare_upload(table), "numbers")
    assert result.dataset.features["weight"].isna().sum() == 20
    assert not result.safeguards
