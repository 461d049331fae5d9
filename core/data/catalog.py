"""The built-in data sets. Each `CATALOG` entry is offered on every page that supports its task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from core.data.dataset import AxisRange, DataFactory, Dataset, SplitColumn, SplitStrategy
from core.data.generators import (
    make_noisy_moons,
    make_patients,
    make_prices,
    make_screening,
    make_sine,
    make_xor,
)
from core.data.preprocessing import build_feature_frame

BOSTON_CAP = 50  # the census censored higher values at $50,000
BOSTON_COLUMNS = {
    "CRIM": "crimes per head",
    "ZN": "% of land zoned for large lots",
    "INDUS": "% of land in industry",
    "CHAS": "1 if by the river",
    "NOX": "nitric oxides, parts per 10 million",
    "RM": "rooms per home",
    "AGE": "% of homes built before 1940",
    "DIS": "weighted distance to work",
    "RAD": "highway access index",
    "TAX": "property tax per $10,000",
    "PTRATIO": "pupils per teacher",
    "LSTAT": "% of people classed as lower status",
}
PENGUIN_CREDIT = (
    "Penguins of the Palmer Archipelago, by Kristen Gorman and Palmer Station LTER, packaged by "
    "Horst, Hill and Gorman (CC0). Two birds that were not measured are left out."
)


@dataclass(frozen=True)
class DataSettings:
    """Selects a data set. `CatalogEntry.settings` lists the fields that apply to each one."""

    data: str = "moons"
    n_samples: int = 500
    noise: float = 0.3
    data_seed: int = 42
    drop_capped: bool = True
    split: str = "auto"  # "random" ignores the dates or groups


@dataclass(frozen=True)
class CatalogEntry:
    title: str
    n_classes: int  # 0 for regression
    description: str
    load: Callable[[DataSettings], Dataset]
    settings: tuple[str, ...] = ()  # the fields of DataSettings that `load` uses
    split_strategy: SplitStrategy = "random"  # the default


def load_dataset(settings: DataSettings) -> Dataset:
    return CATALOG[settings.data].load(settings)


def _read_packaged_csv(name: str) -> pd.DataFrame:
    with (files("core.data") / "files" / name).open("rb") as file:
        return pd.read_csv(file)


def _create_dataset(table: pd.DataFrame, target: str, **metadata: Any) -> Dataset:
    is_text = not pd.api.types.is_numeric_dtype(table[target])
    return Dataset(
        features=build_feature_frame(table.drop(columns=target)),
        target=table[target].to_numpy(dtype=object if is_text else float),
        target_name=target,
        is_classification=is_text,
        **metadata,
    )


def _load_boston(settings: DataSettings) -> Dataset:
    table = _read_packaged_csv("boston.csv")
    return _create_dataset(
        table[table["MEDV"] < BOSTON_CAP] if settings.drop_capped else table,
        "MEDV",
        credit="Boston housing: Harrison and Rubinfeld (1978), without column B.",
        descriptions=BOSTON_COLUMNS,
        units={"$1000s": 1.0, "$": 1e3, "$ millions": 1e-3},
        default_features=("RM",),
        axis_ranges={"MEDV": (0, 53)},
    )


def _load_penguins(target: str, _: DataSettings, **metadata: Any) -> Dataset:
    table = _read_packaged_csv("penguins.csv").dropna(subset="body_mass_g").drop(columns="year")
    credit = "Palmer penguins: Gorman and Palmer Station LTER; Horst, Hill and Gorman (CC0)."
    return _create_dataset(table, target, credit=credit, **metadata)


def _load_anscombe(number: int, _: DataSettings) -> Dataset:
    table = _read_packaged_csv("anscombe.csv")[[f"x{number}", f"y{number}"]].set_axis(
        ["x", "y"], axis=1
    )
    return _create_dataset(
        table, "y", credit="Anscombe (1973).", axis_ranges={"x": (2, 20), "y": (2, 14)}
    )


def _load_screening(_: DataSettings) -> Dataset:
    """The size is fixed, so that the test rows hold enough of the rare class."""
    factory = DataFactory(make_screening, {"n_samples": 2000, "random_state": 42})
    X, y = factory()
    names = ("marker 1", "marker 2", "marker 3")
    return Dataset(
        features=pd.DataFrame(X, columns=names),
        target=y,
        target_name="diagnosis",
        is_classification=True,
        origin="generated",
        class_names={0: "healthy", 1: "ill"},
        default_features=names[:2],
        factory=factory,
    )


def _load_prices(settings: DataSettings) -> Dataset:
    table = make_prices(400, settings.data_seed)
    column = SplitColumn.from_series("time", table["day"])
    return _create_simulated_dataset(table, "price", column, settings)


def _load_patients(settings: DataSettings) -> Dataset:
    table = make_patients(120, 5, settings.data_seed)
    column = SplitColumn.from_series("group", table.pop("patient"))
    descriptions = {"height": "cm", "weight": "kg"}
    return _create_simulated_dataset(
        table, "diagnosis", column, settings, descriptions=descriptions
    )


def _create_simulated_dataset(
    table: pd.DataFrame, target: str, column: SplitColumn, settings: DataSettings, **metadata: Any
) -> Dataset:
    return _create_dataset(
        table,
        target,
        origin="simulated",
        credit="The rows are generated.",
        split_column=None if settings.split == "random" else column,
        suggested_split_column=column,
        default_features=tuple(table.columns.drop(target)),
        **metadata,
    )


def _wrap_sklearn_loader(
    loader: Any, target_name: str, *default_features: str, **kwargs: Any
) -> Callable[..., Dataset]:
    def load(_: DataSettings) -> Dataset:
        bunch = loader(**kwargs)
        return Dataset(
            features=pd.DataFrame(bunch.data, columns=[str(n) for n in bunch.feature_names]),
            target=bunch.target,
            target_name=target_name,
            is_classification="target_names" in bunch,
            class_names={
                code: str(name) for code, name in enumerate(bunch.get("target_names", ()))
            },
            default_features=default_features,
            factory=DataFactory(loader, {"return_X_y": True, **kwargs}),
        )

    return load


def _generated(
    title: str,
    n_classes: int,
    description: str,
    generator: partial[Any],
    axis_ranges: dict[str, AxisRange],
    noise_parameter: str = "noise",
    **metadata: Any,
) -> CatalogEntry:
    def load(settings: DataSettings) -> Dataset:
        size_and_noise = {"n_samples": settings.n_samples, noise_parameter: settings.noise}
        kwargs = {**generator.keywords, **size_and_noise, "random_state": settings.data_seed}
        factory = DataFactory(generator.func, kwargs)
        X, y = factory()
        names = list(axis_ranges)[: X.shape[1]]
        dataset = Dataset(
            features=pd.DataFrame(X, columns=names),
            target=y,
            target_name="class" if n_classes else "y",
            is_classification=n_classes > 0,
            origin="generated",
            class_names=dict(enumerate("ABC")),
        )
        return replace(
            dataset,
            default_features=tuple(names),
            axis_ranges=axis_ranges,
            factory=factory,
            **metadata,
        )

    return CatalogEntry(title, n_classes, description, load, ("n_samples", "noise", "data_seed"))


CATALOG: dict[str, CatalogEntry] = {
    "moons": _generated(
        "Moons",
        2,
        "Two interlocking half circles.",
        partial(datasets.make_moons),
        {"x₁": (-2.1, 3.1), "x₂": (-1.6, 2.1)},
    ),
    "noisy_moons": _generated(
        "Moons with 18 noise columns",
        2,
        "The moons, and 18 random features that tell nothing about the class.",
        partial(make_noisy_moons),
        {"x₁": (-2.1, 3.1), "x₂": (-1.6, 2.1)} | {f"noise {n}": (-4, 4) for n in range(1, 19)},
    ),
    "circles": _generated(
        "Circles",
        2,
        "A ring around a disc. No straight line separates them.",
        partial(datasets.make_circles, factor=0.3),
        {"x₁": (-2.2, 2.2), "x₂": (-2.2, 2.2)},
    ),
    "blobs": _generated(
        "Blobs",
        3,
        "Three round clouds.",
        partial(datasets.make_blobs, centers=[[-0.55, -0.3], [0.55, -0.3], [0, 0.6]]),
        {"x₁": (-1.9, 1.9), "x₂": (-1.6, 1.9)},
        noise_parameter="cluster_std",
    ),
    "xor": _generated(
        "XOR",
        2,
        "Opposite corners share a class, so neither feature helps alone.",
        partial(make_xor),
        {"x₁": (-2.6, 2.6), "x₂": (-2.6, 2.6)},
    ),
    "screening": CatalogEntry(
        "Rare illness",
        2,
        "Generated: 2,000 people, about 5% of them ill. Illness raises three markers a little.",
        _load_screening,
    ),
    "patients": CatalogEntry(
        "Repeated visits",
        2,
        "Generated: 120 patients, each measured at 5 visits. A coin flip decides each patient's "
        "diagnosis, so nothing predicts it for a new patient.",
        _load_patients,
        ("data_seed", "split"),
        "group",
    ),
    "penguins": CatalogEntry(
        "Penguin species",
        3,
        PENGUIN_CREDIT,
        partial(
            _load_penguins, "species", default_features=("bill_length_mm", "flipper_length_mm")
        ),
    ),
    "iris": CatalogEntry(
        "Iris",
        3,
        "Anderson's iris flowers, published by Fisher (1936); from scikit-learn.",
        _wrap_sklearn_loader(
            datasets.load_iris, "species", "petal length (cm)", "petal width (cm)"
        ),
    ),
    "wine": CatalogEntry(
        "Wine",
        3,
        "Chemistry of wines from three cultivars (Forina and others); from scikit-learn.",
        _wrap_sklearn_loader(datasets.load_wine, "cultivar", "flavanoids", "color_intensity"),
    ),
    "breast_cancer": CatalogEntry(
        "Breast cancer",
        2,
        "Cell nuclei in biopsy images (Wolberg, Street and Mangasarian); from scikit-learn.",
        _wrap_sklearn_loader(
            datasets.load_breast_cancer, "diagnosis", "worst radius", "worst concave points"
        ),
    ),
    "digits": CatalogEntry(
        "Digits",
        10,
        "Handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak); from scikit-learn.",
        _wrap_sklearn_loader(datasets.load_digits, "digit", "pixel_2_5", "pixel_5_2"),
    ),
    "boston": CatalogEntry(
        "Boston housing",
        0,
        "Median home values in 1970 census tracts (Harrison and Rubinfeld, 1978). Column B is left "
        "out: it was built from the share of Black residents, on the assumption that segregation "
        "raises prices.",
        _load_boston,
        ("drop_capped",),
    ),
    "penguin_mass": CatalogEntry(
        "Penguin mass",
        0,
        PENGUIN_CREDIT,
        partial(
            _load_penguins,
            "body_mass_g",
            units={"g": 1.0, "kg": 1e-3},
            default_features=("flipper_length_mm",),
        ),
    ),
    "diabetes": CatalogEntry(
        "Diabetes",
        0,
        "Disease progress a year on (Efron, Hastie, Johnstone and Tibshirani); from scikit-learn.",
        _wrap_sklearn_loader(datasets.load_diabetes, "progression", "bmi", scaled=False),
    ),
    "sine": _generated(
        "Noisy sine",
        0,
        "y = sin x, plus noise.",
        partial(make_sine),
        {"x": (-0.2, 6.5), "y": (-2.3, 2.3)},
        true_function=np.sin,
    ),
    "prices": CatalogEntry(
        "Daily prices",
        0,
        "Generated: a price on 400 days. Each day's change is random, so no trend lasts.",
        _load_prices,
        ("data_seed", "split"),
        "time",
    ),
    **{
        f"anscombe_{number}": CatalogEntry(
            f"Anscombe {numeral}",
            0,
            "One of Anscombe's four tables (1973), which share their line and their R².",
            partial(_load_anscombe, number),
        )
        for number, numeral in enumerate(["I", "II", "III", "IV"], start=1)
    },
}
