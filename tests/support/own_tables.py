"""Tables whose score depends on the split or on their categories."""

import numpy as np
import pandas as pd


def create_random_walk(seed=0, row_count=200):
    level = 100 + np.random.default_rng(seed).normal(size=row_count).cumsum()
    dates = pd.date_range("2020-01-01", periods=row_count)
    return pd.DataFrame({"date": dates, "level": level.round(3)})


def create_stable_table(seed=0, row_count=200):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, row_count)).round(3)
    dates = pd.date_range("2020-01-01", periods=row_count)
    return pd.DataFrame({"date": dates, "a": a, "b": b, "y": 2 * a - b + noise})


def create_patients(is_text=False, seed=0):
    rng, patients = np.random.default_rng(seed), np.repeat(np.arange(60), 8)
    return pd.DataFrame(
        {
            "patient_id": [f"P{number}" for number in patients] if is_text else patients + 1,
            "height": rng.normal(170, 10, 60).round(1)[patients],
            "pulse": rng.normal(70, 8, len(patients)).round(1),
            "label": rng.choice(["ill", "well"], 60)[patients],
        }
    )


def create_shops(seed=0):
    rng, shops = np.random.default_rng(seed), np.repeat(np.arange(40), 10)
    sales = rng.uniform(100, 1000, 40)[shops] + rng.normal(0, 10, len(shops))
    return pd.DataFrame(
        {
            "shop": [f"Shop {n}" for n in shops],
            "week": np.tile(np.arange(1, 11), 40),
            "sales": sales,
        }
    ).round(1)
