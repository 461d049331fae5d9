"""The methods that can be compared, and each ensemble's base learners."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from core.data.split import Split
from dashboard.common.experiments.budget import MIN_MEMBERS, get_max_members
from dashboard.common.experiments.compared_models import EnsembleModel, Model, VotingModel
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    BaggingConfig,
    EstimatorConfig,
    ForestConfig,
    GradientBoostingConfig,
    count_member_models,
    get_default_max_features,
)
from dashboard.common.experiments.learners import LEARNERS, get_default_voters
from dashboard.common.experiments.split_settings import extract_settings
from dashboard.common.experiments.stacking import (
    N_FOLDS,
    StackingModel,
    get_stacking_unavailable_reason,
)
from dashboard.common.experiments.voting import VoterConfig
from dashboard.runtime.scheduler import compute_cached

# These keys are values of the query parameters `method` and `methods`.
SINGLE_LEARNER, SUBSPACES, FOREST = "one learner", "random subspaces", "random forest"
BOOSTING, GRADIENT_BOOSTING, BOOSTED_TREE = "boosting", "gradient boosting", "boosted tree"
BOOSTED_DEPTH = 3  # in place of no limit: a full tree leaves no errors for the next to correct
# With its ensembles and splits, a comparison is this many times one page's work per member.
ENSEMBLE_COUNT = 10


@dataclass(frozen=True)
class Method:
    title: str
    model: Model
    base_keys: tuple[str, ...] = ()  # an ensemble's base learner, or a vote's members
    base_name: str = ""  # of the base learner, as it stands inside a sentence

    @property
    def is_ensemble(self) -> bool:
        return bool(self.base_keys)


class MethodSize(NamedTuple):
    member_count: int
    row_count: int  # per member
    feature_count: int  # per member; in a forest, per split


def create_methods(split: Split, config: BaggingConfig, size: int) -> dict[str, Method]:
    """Return every method that `split` allows, by key. `size` is an ensemble's member count."""
    single = VotingModel.from_voter(VoterConfig.from_config(config.estimator, config))
    return {
        SINGLE_LEARNER: Method("One learner", single),
        **_create_bagged_methods(split, config, size),
        **_create_boosted_methods(split, config, size),
        **_create_voting_methods(split, config),
    }


def get_default_keys(split: Split, methods: Mapping[str, Method]) -> tuple[str, ...]:
    """One ensemble of each family, and the vote's members, since one alone may beat them all."""
    keys = ("bagging", FOREST, BOOSTING, "soft voting", "voting", *get_default_voters(split)[:-1])
    return tuple(key for key in keys if key in methods)


def list_unavailable_reasons(split: Split) -> list[str]:
    return [r for r in (_get_stacking_reason(split), _get_gradient_boosting_reason(split)) if r]


def get_boosting_config(method: Method) -> AdaBoostConfig | GradientBoostingConfig | None:
    config = getattr(method.model, "config", None)
    return config if isinstance(config, AdaBoostConfig | GradientBoostingConfig) else None


def get_method_size(split: Split, method: Method) -> MethodSize:
    config = getattr(method.model, "config", None)
    return MethodSize(
        method.model.size,
        getattr(config, "max_samples", None) or split.n_train,
        getattr(config, "max_features", None) or len(split.columns),
    )


def _get_learner_key(config: BaggingConfig, learner: str) -> str:
    return SINGLE_LEARNER if learner == config.estimator else learner


def _create_bagged_methods(split: Split, config: BaggingConfig, size: int) -> dict[str, Method]:
    """All that draw rows draw `config.max_samples`. Extra-trees draw none, as in scikit-learn.

    Only subspaces and patches take `config.max_features`.
    """

    def create_method(title: str, ensemble: EstimatorConfig) -> Method:
        base_name = "one tree" if ensemble.estimator == "tree" else "one learner"
        base_key = _get_learner_key(config, ensemble.estimator)
        return Method(title, EnsembleModel(ensemble, size), (base_key,), base_name)

    bagging = replace(config, max_features=None)
    subspaces = replace(config, bootstrap=False, max_samples=None)
    forest = extract_settings(
        config, ForestConfig, estimator="tree", max_features=get_default_max_features(split)
    )
    extra_trees = replace(forest, splitter="random", bootstrap=False, max_samples=None)
    return {
        "bagging": create_method("Bagging", bagging),
        "pasting": create_method("Pasting", replace(bagging, bootstrap=False)),
        SUBSPACES: create_method("Random subspaces", subspaces),
        "random patches": create_method("Random patches", config),
        FOREST: create_method("Random forest", forest),
        "extra-trees": create_method("Extra-trees", extra_trees),
    }


def _create_boosted_methods(split: Split, config: BaggingConfig, size: int) -> dict[str, Method]:
    """The key BOOSTING is AdaBoost for classes, and gradient boosting for a number."""
    depth, seed = config.max_depth or BOOSTED_DEPTH, config.random_state

    def create_method(boosting: EstimatorConfig, stage_count: int) -> Method:
        model = EnsembleModel(boosting, stage_count)
        return Method(boosting.title, model, (BOOSTED_TREE,), f"one tree of depth {depth}")

    gradient = GradientBoostingConfig(max_depth=depth, random_state=seed)
    first = AdaBoostConfig(max_depth=depth, random_state=seed) if split.n_classes else gradient
    methods = {BOOSTING: create_method(first, size)}
    if split.n_classes and not _get_gradient_boosting_reason(split):
        tree_count = count_member_models(split, GradientBoostingConfig)
        max_stages = get_max_members(split, n_ensembles=tree_count)
        methods[GRADIENT_BOOSTING] = create_method(gradient, min(size, max_stages))
    tree = VotingModel.from_voter(VoterConfig.from_config("tree", first))
    return methods | {BOOSTED_TREE: Method(f"Tree of depth {depth}", tree)}


def _create_voting_methods(split: Split, config: BaggingConfig) -> dict[str, Method]:
    voters = tuple(VoterConfig.from_config(key, config) for key in get_default_voters(split))
    member_keys = tuple(_get_learner_key(config, voter.key) for voter in voters)
    weights = (1,) * len(voters)
    models: dict[tuple[str, str], Model] = {}
    if split.n_classes:
        models["hard voting", "Hard voting"] = VotingModel(voters, weights, "hard")
        models["soft voting", "Soft voting"] = VotingModel(voters, weights, "soft")
    else:
        models["voting", "Voting"] = VotingModel(voters, weights, "soft")
    if not _get_stacking_reason(split):
        models["stacking", "Stacking"] = StackingModel.from_voters(voters)
    ensembles = {
        key: Method(title, model, member_keys, "its best member")
        for (key, title), model in models.items()
    }
    return ensembles | {
        voter.key: Method(LEARNERS[voter.key].get_title(split), VotingModel.from_voter(voter))
        for voter in voters
        if voter.key != config.estimator
    }


def _get_stacking_reason(split: Split) -> str:
    if get_max_members(split, n_ensembles=ENSEMBLE_COUNT) <= N_FOLDS:
        return "No stacking: its folds on every split are too slow on this table."
    return compute_cached(get_stacking_unavailable_reason, split, get_default_voters(split))


def _get_gradient_boosting_reason(split: Split) -> str:
    tree_count = count_member_models(split, GradientBoostingConfig)
    if tree_count > 1 and tree_count * MIN_MEMBERS > get_max_members(split):
        return "No gradient boosting: a tree for each class is too slow on this table."
    return ""
