"""The compare lesson's scripts and predictions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from sklearn.dummy import DummyClassifier

from core.data.split import Split
from core.uncertainty import compute_corrected_margin
from dashboard.common.evidence import get_margin_options
from dashboard.common.experiments.metrics import Metric, find_rare_class
from dashboard.common.experiments.voting import Prediction
from dashboard.common.export.evidence import (
    SCORERS,
    add_fresh_rows_step,
    build_model,
    compare_on_fresh_rows,
    compare_on_test_sets,
)
from dashboard.common.export.resampling import add_resplits_step
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_data_step, get_score_printer
from dashboard.common.export.tables import create_predictions_table
from dashboard.lessons.compare.experiment import Fit, Trial
from dashboard.lessons.compare.gains import Gain, has_fresh_rows
from dashboard.lessons.compare.methods import SINGLE_LEARNER, Method, get_boosting_config
from dashboard.lessons.compare.ranking import Ranking
from dashboard.lessons.compare.snippets import (
    FallbackBoosting,
    evaluate_method,
    fit_method,
    print_gain,
    print_mean_found_rows,
    print_ranking,
    sort_methods,
)

type Trials = Mapping[str, Sequence[Trial]]


def write_ranking_script(
    split: Split,
    methods: Mapping[str, Method],
    trials: Trials,
    ranking: Ranking,
    gains: Sequence[Gain],
) -> str:
    script = Script("Is any method best?")
    keys = [*ranking.entries, *(gain.base_key for gain in gains)]
    workarounds = _list_workarounds(trials, gains)
    _add_method_steps(script, split, methods, keys, workarounds, len(trials[SINGLE_LEARNER]))
    _add_evaluation_step(script, ranking.metric, ranking.split_indices)
    if split.n_classes:
        script.add_step("The no-skill baseline", "It always predicts the most frequent class.")
        script.add_code(
            t"baseline = {evaluate_method}({DummyClassifier()}, splits, indices, scorer)",
            t'print("No skill:", np.mean(baseline["scores"]))',
        )
    script.add_step("Who is ahead?", "A gap counts only if it is larger than its margin for luck.")
    script.add_code(
        t"ranking = {sort_methods}(results, {[e.method.title for e in ranking.entries.values()]})",
        t"compute_margin = {partial(compute_corrected_margin, **ranking.margin_options)}",
        t"{print_ranking}(results, ranking, compute_margin)",
    )
    if (index := find_rare_class(split)) is not None:
        script.add_step("The rare class", "Count the rows of it that each method finds.")
        script.add_code(
            t"rare_class = np.unique(splits[0][2])[{index}]  # among the training labels",
            t"{print_mean_found_rows}(results, ranking, rare_class)",
        )
    if gains:
        _add_gain_steps(script, split, methods, gains)
    return script.render()


def write_gains_script(
    split: Split, methods: Mapping[str, Method], trials: Trials, gains: Sequence[Gain], shown: Gain
) -> str:
    """`shown` is the gain on the cards. It is printed last."""
    script = Script("Does each ensemble beat its base learner?")
    keys = [key for gain in gains for key in (gain.key, gain.base_key)]
    workarounds = _list_workarounds(trials, gains)
    _add_method_steps(script, split, methods, keys, workarounds, shown.evidence.split_count or 1)
    if not has_fresh_rows(split):
        _add_evaluation_step(script, shown.evidence.metric, shown.result.split_indices)
    _add_gain_steps(script, split, methods, sorted(gains, key=lambda gain: gain is shown))
    return script.render()


def write_errors_script(
    first_split: Split,
    methods: Mapping[str, Method],
    fits: Mapping[str, Fit],
    split_index: int,
    add_steps: Callable[[Script], None],
) -> str:
    """`fits` has the chosen method first. The script's variables are `model` and `single`."""
    script = Script("One method's errors")
    workarounds = [key for key, fit in fits.items() if fit.needs_workaround]
    _add_method_steps(script, first_split, methods, list(fits), workarounds, split_index + 1)
    title, single_title = methods[next(iter(fits))].title, methods[SINGLE_LEARNER].title
    print_scores = get_score_printer(first_split)
    script.add_step("One split", "Fit the method, and one learner, on its training rows.")
    script.add_code(
        t"X_train, X_test, y_train, y_test = splits[{split_index}]",
        t"model = {fit_method}(methods[{title}], splits, {split_index})",
        t"single = {fit_method}(methods[{single_title}], splits, {split_index})",
        t'{print_scores}("Test", y_test, model.predict(X_test))',
        t"""{print_scores}("One learner's test", y_test, single.predict(X_test))""",
    )
    add_steps(script)
    return script.render()


def create_predictions(split: Split, models: Sequence[Prediction]) -> pd.DataFrame:
    """The first of `models` also gets its probabilities, or its vote shares."""
    predictions, first = {model.title: model.predictions for model in models}, models[0]
    probabilities = {f"{first.title}: share for {{}}": first.votes.__getitem__}
    return create_predictions_table(split, predictions, probabilities)


def _list_workarounds(trials: Trials, gains: Sequence[Gain]) -> list[str]:
    """The keys of the methods that scikit-learn's own class cannot fit on one of the splits."""
    keys = [key for key, each in trials.items() if any(trial.needs_workaround for trial in each)]
    return keys + [gain.key for gain in gains if gain.needs_workaround]


def _add_method_steps(
    script: Script,
    split: Split,
    methods: Mapping[str, Method],
    keys: Sequence[str],
    workarounds: Collection[str],
    n_splits: int,
) -> None:
    add_data_step(script, split.dataset)
    add_resplits_step(script, split, n_splits)
    models = {
        methods[key].title: _create_model(split, methods[key], key in workarounds) for key in keys
    }
    script.add_step("The methods", "Each has the settings that it had on the page. None is tuned.")
    script.add_code(t"methods = {models}")


def _add_evaluation_step(script: Script, metric: Metric, split_indices: Sequence[int]) -> None:
    script.add_step(
        "The same splits for all", "Fit and score every method on each split that has a score."
    )
    script.add_code(
        t"indices = {list(split_indices)}",
        t"scorer = {SCORERS[metric.key]}",
        t"results = {{n: {evaluate_method}(methods[n], splits, indices, scorer) for n in methods}}",
    )


def _add_gain_steps(
    script: Script, split: Split, methods: Mapping[str, Method], gains: Sequence[Gain]
) -> None:
    evidence = gains[0].evidence
    if has_fresh_rows(split):
        add_fresh_rows_step(script, split)
        script.add_step("The models", "Fit each method on the first split's training rows.")
        script.add_code(
            t"fitted = {{name: {fit_method}(methods[name], splits, 0) for name in methods}}",
            t"scorer = {SCORERS[evidence.metric.key]}",
        )
    script.add_step(
        "Each ensemble against its base learner",
        "Each pair has a margin of its own. A vote or a stack meets its best member.",
    )
    if not has_fresh_rows(split):
        options = get_margin_options(evidence)
        script.add_code(t"compute_margin = {partial(compute_corrected_margin, **options)}")
    for gain in gains:
        _add_pair_code(script, gain, methods[gain.base_key].title)


def _add_pair_code(script: Script, gain: Gain, base_title: str) -> None:
    pair, scores = gain.evidence.pair, gain.result.model
    is_fresh = gain.evidence.source == "fresh"
    source = t"fitted" if is_fresh else t"results"
    items = {pair.name: t"{source}[{pair.name}]", pair.baseline_name: t"{source}[{base_title}]"}
    statements = [t"pair = {items}"]
    if is_fresh:
        statements.append(t"{compare_on_fresh_rows}(pair, X_fresh, y_fresh, scorer)")
    else:
        statements.append(t"{print_gain}(pair, compute_margin)")
    if scores.test_set_size:
        shape = len(scores.test_set_scores), scores.test_set_size
        statements.append(t"{compare_on_test_sets}(pair, X_fresh, y_fresh, scorer, {shape})")
    script.add_code(*statements)


def _create_model(split: Split, method: Method, needs_workaround: bool) -> Any:
    if needs_workaround and get_boosting_config(method):
        return FallbackBoosting(build_model(split, method.model, needs_workaround=False))
    return build_model(split, method.model, needs_workaround)
