"""The script of a bagged ensemble, which the bagging and forest lessons share."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from core.data.split import Split
from core.reference import DisjointBagging, FallbackBagging, predict_out_of_bag
from dashboard.common.experiments import bias_variance
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.voting import VoterConfig
from dashboard.common.export.rare_class import add_rare_class_step
from dashboard.common.export.script import Script
from dashboard.common.export.steps import (
    add_baseline_step,
    add_bias_variance_step,
    add_mistakes_step,
    add_split_steps,
    create_score_statements,
    get_score_printer,
)

# Adds the steps for one view's own result. They may use the script's `model` and `single`.
type Addition = Callable[[Script, IncrementalEnsemble, Stage], None]


class BaselineEnsemble(NamedTuple):
    """Another ensemble of the same size."""

    config: EstimatorConfig
    label: str  # the prefix of its test scores' labels, such as "Plain bagging's test"


def write_bagged_script(
    settings: SplitSettings,
    ensemble: IncrementalEnsemble,
    stage: Stage,
    baseline: BaselineEnsemble | None = None,
    addition: Addition | None = None,
) -> str:
    split, config = ensemble.split, ensemble.config
    print_scores = get_score_printer(split)
    script = Script(config.title)
    add_split_steps(script, split, settings, LEARNERS[config.estimator].needs_scaling)

    script.add_step("The ensemble", "Each member learns from its own bag of rows.")
    script.add_code(
        t"model = {create_model(split, config, stage.size, stage.needs_workaround)}",
        t"model.fit(X_train, y_train)",
    )
    script.add_step("Its scores", "A score on the training rows is usually too optimistic.")
    script.add_code(*create_score_statements(split, t"model"))
    if stage.oob:
        script.add_step(
            "Out of bag (OOB)",
            "Only members that never drew a row vote on it. scikit-learn's oob_score=True does "
            "the same, but it can fail, for example if one bag holds every row.",
        )
        script.add_code(
            t"has_votes, predicted = {predict_out_of_bag}(model, X_train)",
            t'{print_scores}("OOB", y_train[has_votes], predicted)',
        )

    script.add_step("For comparison", "One learner alone gets all the training rows.")
    single = [
        t"single = {VoterConfig.from_config(config.estimator, config).build(split)}",
        t"single.fit(X_train, y_train)",
    ]
    if stage.test:
        single.append(t"""{print_scores}("One learner's test", y_test, single.predict(X_test))""")
    script.add_code(*single)
    if baseline:
        script.add_code(
            t"baseline = {baseline.config.build(split, stage.size)}",
            t"baseline.fit(X_train, y_train)",
        )
    if baseline and stage.test:
        script.add_code(t"{print_scores}({baseline.label}, y_test, baseline.predict(X_test))")
    add_baseline_step(script, split)
    models = {"Test": t"model", "One learner's test": t"single"}
    if baseline:
        models[baseline.label] = t"baseline"
    add_rare_class_step(script, split, models, has_oob=bool(stage.oob))
    if addition:
        addition(script, ensemble, stage)
    return script.render()


def create_model(split: Split, config: EstimatorConfig, size: int, needs_workaround: bool) -> Any:
    """The unfitted ensemble for a script: scikit-learn's, unless that cannot fit these bags."""
    model = config.build(split, size)
    if not needs_workaround:
        return model
    reference = DisjointBagging if getattr(config, "disjoint", False) else FallbackBagging
    names = inspect.signature(reference).parameters
    return reference(**{name: getattr(model, name) for name in names})


def add_mistakes(
    script: Script, ensemble: IncrementalEnsemble, _stage: Stage, labels: Sequence[str]
) -> None:
    """`labels` each have a {} for a count: only one learner is wrong, both, only the ensemble."""
    add_mistakes_step(script, ensemble.split, labels, t"single", t"model")


def add_bias_variance(script: Script, ensemble: IncrementalEnsemble, stage: Stage) -> None:
    size = min(stage.size, bias_variance.MAX_DECOMPOSITION_MEMBERS)
    model = create_model(ensemble.split, ensemble.config, size, stage.needs_workaround)
    models = {"One learner": t"single", "Ensemble": t"model" if size == stage.size else model}
    add_bias_variance_step(script, ensemble.split, models)
