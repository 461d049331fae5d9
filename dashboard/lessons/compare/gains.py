"""Does each ensemble beat its own base learner? Each pair is judged alone, as in its lesson."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data.split import Split
from dashboard.common.evidence import (
    Comparison,
    Evidence,
    ModelPair,
    compare_split_scores,
    gather_evidence,
)
from dashboard.common.evidence_summaries import classify_result
from dashboard.common.experiments.held_out_scores import Scores
from dashboard.common.experiments.metrics import Metric
from dashboard.lessons.compare.experiment import Trial
from dashboard.lessons.compare.methods import Method


@dataclass(frozen=True)
class Gain:
    """The finished evidence on the methods `key` and `base_key`."""

    key: str
    base_key: str
    evidence: Evidence
    result: Comparison
    needs_workaround: bool  # for the model that predicts fresh rows; see `Fit`

    @property
    def verdict(self) -> str:
        return classify_result(self.evidence, self.result)


def has_fresh_rows(split: Split) -> bool:
    return split.dataset.origin == "generated"


def list_paired_keys(methods: Mapping[str, Method], keys: Sequence[str]) -> list[str]:
    """`keys`, with each ensemble's base learners before it."""
    return list(dict.fromkeys(each for key in keys for each in (*methods[key].base_keys, key)))


def measure_gains(
    split: Split,
    methods: Mapping[str, Method],
    keys: Sequence[str],
    metric: Metric,
    trials: Mapping[str, list[Trial]],
    wait: bool = False,
) -> list[Gain]:
    """The finished gains of the ensembles `keys`, largest first. A vote meets its best member.

    Generated data is judged on fresh rows, with `wait` as in `gather_evidence`. Other data is
    judged on `trials`.
    """

    def measure_gain(key: str, base_key: str) -> Gain | None:
        method = methods[key]
        pair = ModelPair(method.title, method.model, method.base_name, methods[base_key].model)
        evidence = None
        if has_fresh_rows(split):
            evidence = gather_evidence(split, pair, wait, metric)
        elif key in trials and base_key in trials:
            evidence = _compare_trials(split, pair, metric, trials[key], trials[base_key])
        if not (evidence and evidence.result):
            return None
        model = method.model
        needs_workaround = has_fresh_rows(split) and model.needs_workaround(model.get_fits(split))
        return Gain(key, base_key, evidence, evidence.result, needs_workaround)

    gains = []
    for key in keys:
        candidates = [measure_gain(key, base_key) for base_key in methods[key].base_keys]
        if all(candidates):
            gains.append(max(filter(None, candidates), key=lambda g: g.result.baseline.value))
    return sorted(gains, key=lambda gain: -gain.result.gap)


def _compare_trials(
    split: Split, pair: ModelPair, metric: Metric, *trials: list[Trial]
) -> Evidence:
    evidence = Evidence(split, pair, metric, "splits", len(trials[0]))
    scores = ([Scores(trial.scores[metric.key], np.empty(0)) for trial in each] for each in trials)
    return replace(evidence, result=compare_split_scores(evidence, *scores))
