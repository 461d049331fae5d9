"""The regression lesson's scripts: first the functions that they copy, then the steps."""

from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from core.data.encoding import create_target_encoder
from core.uncertainty import SCORE_TOLERANCE
from dashboard.common.export.resampling import RESPLIT_SENTENCES, add_index_pairs
from dashboard.common.export.script import Script, Verbatim
from dashboard.common.export.snippets import compute_r2, print_errors
from dashboard.common.export.steps import add_data_step, add_split_steps, create_splitter_call
from dashboard.lessons.regression.edits import Points, apply_edits
from dashboard.lessons.regression.experiment import Fit, Line, LineExperiment, Outlier, Plane
from dashboard.lessons.regression.six_points import Worksheet


def print_coefficients(model: LinearRegression, scaler: StandardScaler) -> None:
    """`model` was fitted on the output of `scaler`."""
    print("Per standard deviation:", model.coef_.tolist())
    print("Coefficients:", (model.coef_ / scaler.scale_).tolist())
    print("Intercept:", model.intercept_ - model.coef_ @ (scaler.mean_ / scaler.scale_))


def score_split(x: np.ndarray, y: np.ndarray, rows: tuple, encoder: Any = None) -> list[float]:
    """The train R² and the test R² of a line. `rows` has the training and the test indices."""
    (x_train, y_train), (x_test, y_test) = ((x[each], y[each]) for each in rows)
    if encoder:
        x_train, x_test = encoder.fit_transform(x_train, y_train), encoder.transform(x_test)
    model = LinearRegression() if np.ptp(x_train) else DummyRegressor()
    model.fit(x_train, y_train)
    return [compute_r2(y_train, model.predict(x_train)), compute_r2(y_test, model.predict(x_test))]


def print_split_scores(scores: list[list[float]], current_test: float) -> None:
    """`scores` has each split's train R² and test R². Undefined ones are left out."""
    train, test = np.array([pair for pair in scores if not np.isnan(pair).any()]).T
    print("This split's test R2:", current_test)
    print("Median test R2:", np.median(test))
    print("Median train R2:", np.median(train))
    print("The middle 90%:", np.quantile(test, [0.05, 0.95]))
    print("Splits with a lower test R2:", np.mean(test < current_test - SCORE_TOLERANCE))


def print_worksheet(x: np.ndarray, y: np.ndarray, predicted: np.ndarray) -> None:
    e = y - predicted
    table = pd.DataFrame({"x": x, "y": y, "predicted": predicted, "e": e})
    table["|e|"], table["e^2"] = abs(e), e**2
    print(table.round(2))
    print("MAE:", table["|e|"].sum() / len(table))
    print("MSE:", table["e^2"].sum() / len(table))
    print("RMSE:", np.sqrt(table["e^2"].sum() / len(table)))


def write_line_script(
    experiment: LineExperiment,
    line: Line,
    *,
    is_my_line: bool = False,
    outlier: Outlier | None = None,
    shift: float = 0.0,
) -> str:
    """`line` is the one that the cards score. `shift` is how far `outlier` is raised."""
    script, column = Script("A straight line and its scores"), experiment.column_index
    add_split_steps(script, experiment.split, experiment.split_settings)
    script.add_step("The feature", f"x is {experiment.feature_name}.")
    script.add_code(
        *(
            t"x_{subset}, y_{subset} = X_{subset}[:, {column}].astype(float), "
            t"y_{subset}.astype(float)"
            for subset in _list_subsets(experiment)
        )
    )
    _add_edits(script, experiment)
    _add_unit(script, experiment)
    if outlier:
        test_index = int(line.points.is_test[: outlier.outlier_index].sum())
        script.add_step("The outlier", "Raise the test row that is nearest to the line.")
        script.add_code(t"y_test[{test_index}] += {shift}")
    script.add_step("The line", "Least squares sees only the training rows.")
    script.add_code(
        t"model = {LinearRegression()}.fit(x_train[:, None], y_train)",
        t'print("Slope:", model.coef_[0])',
        t'print("Intercept:", model.intercept_)',
    )
    scored = _list_scored_subsets(line)
    _add_scores(script, {each: t"model.predict(x_{each}[:, None])" for each in scored})
    script.add_code(t"print({f'{scored[0].capitalize()} Var(y):'}, np.var(y_{scored[0]}))")
    if is_my_line:
        script.add_step("My line", "No line has a lower training MSE than least squares.")
        script.add_code(
            t"slope, intercept = {line.slope}, {line.intercept}",
            *(
                t"""{print_errors}({f"My line's {each}"}, y_{each}, slope * x_{each} + intercept)"""
                for each in scored
            ),
        )
    return script.render()


def write_plane_script(experiment: LineExperiment, keys: tuple[str, ...], plane: Plane) -> str:
    script, split = Script("Least squares on several features"), experiment.split
    add_split_steps(script, split, experiment.split_settings)
    columns = [split.get_column_index(key) for key in keys]
    script.add_step("The features", ", ".join(split.columns[index].name for index in columns) + ".")
    script.add_code(
        t"columns = {columns}",
        *(t"X_{subset} = X_{subset}[:, columns]" for subset in _list_subsets(experiment)),
    )
    _add_unit(script, experiment)
    sentence = "Unscaled, or with its usual tol, scikit-learn can drop a column as rounding error."
    if plane.is_redundant:
        sentence += " Some columns are redundant: other coefficients would fit just as well."
    script.add_step("The model", sentence)
    script.add_code(
        t"scaler = {StandardScaler()}.fit(X_train)",
        t"model = {LinearRegression(tol=1e-12)}.fit(scaler.transform(X_train), y_train)",
        t"{print_coefficients}(model, scaler)",
    )
    scored = _list_scored_subsets(plane)
    _add_scores(script, {each: t"model.predict(scaler.transform(X_{each}))" for each in scored})
    return script.render()


def write_splits_script(experiment: LineExperiment, split_count: int) -> str:
    script, split = Script("One line on many splits"), experiment.split
    settings, column = experiment.split_settings, experiment.column_index
    dataset, feature_index = split.dataset, split.columns[column].feature_index
    encoder: Any = SimpleImputer(strategy="median", keep_empty_features=True)
    if split.columns[column].is_indicator:
        add_split_steps(script, split, settings)
        x = t"encoder.transform(X)[:, [{column}]]"
    else:
        add_data_step(script, dataset)
        x = t"np.asarray(X)[:, [{feature_index}]]"
        if feature_index in dataset.target_encoded_features:
            encoder = create_target_encoder(dataset)
        else:
            x += t".astype(float)"
    if isinstance(encoder, SimpleImputer) and not dataset.features.iloc[:, feature_index].hasnans:
        encoder = None
    script.add_step("This split", f"x is {experiment.feature_name}.")
    script.add_code(
        t"x, x_encoder = {x}, {encoder}",
        t"rows = {create_splitter_call(split, split.seed)}",
        t"_, current_test = {score_split}(x, y, rows, x_encoder)",
    )
    script.add_step("Many splits", RESPLIT_SENTENCES[split.strategy])
    add_index_pairs(script, split, range(split_count))
    script.add_code(
        t"scores = [{score_split}(x, y, rows, x_encoder) for rows in index_pairs]",
        t"{print_split_scores}(scores, current_test)",
    )
    return script.render()


def write_worksheet_script(worksheet: Worksheet) -> str:
    script, line = Script("Six points by hand"), worksheet.line
    script.add_step("The points", "x and y are whole numbers.")
    script.add_code(t"x = {line.points.x.astype(int)}", t"y = {line.points.y.astype(int)}")
    script.add_step(
        "The line",
        "The slope is that of least squares, to one decimal. "
        "The intercept is the best one for that slope, to one decimal.",
    )
    script.add_code(t"predicted = {line.slope} * x + {line.intercept}")
    script.add_step("The scores", "A residual e is the actual value minus the predicted one.")
    script.add_code(t"{print_worksheet}(x, y, predicted)")
    return script.render()


def _list_subsets(experiment: LineExperiment) -> list[Verbatim]:
    """The suffixes of the script's variables."""
    return [Verbatim("train"), Verbatim("test")] if experiment.split.n_test else [Verbatim("train")]


def _list_scored_subsets(fit: Fit) -> list[Verbatim]:
    """Edits can remove all test rows. The first subset is the one on the cards."""
    return [Verbatim("test"), Verbatim("train")] if fit.test else [Verbatim("train")]


def _add_unit(script: Script, experiment: LineExperiment) -> None:
    if (factor := experiment.unit_factor) != 1:
        script.add_step("The unit", f"Convert the target to {experiment.unit}.")
        script.add_code(*(t"y_{each} = y_{each} * {factor}" for each in _list_subsets(experiment)))


def _add_scores(script: Script, predictions: dict[Verbatim, Template]) -> None:
    script.add_step("The scores", "MSE, RMSE and MAE measure residuals. R² is 1 − MSE / Var(y).")
    script.add_code(
        *(
            t"{print_errors}({subset.capitalize()}, y_{subset}, {predicted})"
            for subset, predicted in predictions.items()
        )
    )


def _add_edits(script: Script, experiment: LineExperiment) -> None:
    """The net effect of the edits, by each point's index in its subset."""
    original = experiment.original_points
    edited, statements = apply_edits(original, experiment.edits), []
    for subset in _list_subsets(experiment):
        old, new = (points[points.is_test == (subset == "test")] for points in (original, edited))
        statements += _list_changes(old, new, t"x_{subset}", t"y_{subset}")
    if statements:
        script.add_step("The edits", "These points were removed, moved or added by hand.")
        script.add_code(*statements)


def _list_changes(old: Points, new: Points, x: Template, y: Template) -> list[Template]:
    is_kept, statements = np.isin(old.rows, new.rows), []
    if removed := np.flatnonzero(~is_kept).tolist():
        statements.append(t"removed = {removed}")
        statements.append(t"{x}, {y} = np.delete({x}, removed), np.delete({y}, removed)")
    kept, kept_count = old[is_kept], int(is_kept.sum())
    for index in np.flatnonzero((kept.x != new.x[:kept_count]) | (kept.y != new.y[:kept_count])):
        statements.append(t"{x}[{index}], {y}[{index}] = {new.x[index]}, {new.y[index]}")
    if len(new) > kept_count:
        statements.append(t"{x} = np.append({x}, {new.x[kept_count:].tolist()})")
        statements.append(t"{y} = np.append({y}, {new.y[kept_count:].tolist()})")
    return statements
