"""The voting page's controls: the members, the rule and the weights."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from core.data.split import Split
from core.errors import InputError
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.learners import (
    LEARNERS,
    get_default_voters,
    list_available_learners,
)
from dashboard.common.experiments.stacking import (
    N_FOLDS,
    STACK_RULES,
    get_stacking_unavailable_reason,
)
from dashboard.common.experiments.voting import VoterConfig
from dashboard.components.live_slider import Slider
from dashboard.lessons.voting import parameters
from dashboard.lessons.voting.experiment import VotingConfig
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui import model_controls
from dashboard.ui.controls import (
    Section,
    get_container,
    render_slider,
    select_number,
    select_option,
    select_options,
)
from dashboard.ui.settings import format_query_value
from dashboard.ui.state import get_page

CV_OPTIONS = {str(N_FOLDS): "Cross-validated", "prefit": "Training"}


def select_config(split: Split, view: str) -> VotingConfig:
    options, note = list_available_learners(split, for_voting=True)
    keys = select_options(
        "estimators",
        "Members",
        options,
        default=get_default_voters(split),
        buttons=True,
        help=note,
        scope=("data",),
    )
    if not keys:
        raise InputError("Nobody is voting. Choose at least one member.")
    section: Section = "more" if view in ("row", "errors", "predict") else "main"
    rule = select_rule(split, keys, section)
    weights = (parameters.DEFAULT_WEIGHT,) * len(keys)
    if rule not in STACK_RULES:
        weights = select_weights(split, keys, section)
    n_estimators = select_number(
        "n_estimators",
        "Members voting",
        1,
        len(keys),
        default=len(keys),
        play=True,
        section=section,
        scope=("estimators",),
    )
    shared = EstimatorConfig(
        max_depth=model_controls.select_max_depth(*keys),
        random_state=model_controls.select_random_state(default=666),
    )
    members = tuple(VoterConfig.from_config(key, shared) for key in keys)
    return VotingConfig(members, weights, n_estimators, rule)


def select_rule(split: Split, keys: tuple[str, ...], section: Section) -> str:
    """Return a key of SHOWN_RULES. `section` is that of the choice that stacking adds."""
    if split.n_classes:
        options = {"hard": "Hard", "soft": "Soft"}
    else:  # a link may name either vote, and both are the mean
        options = {"hard" if get_page().settings.peek("voting") == "hard" else "soft": "Mean"}
    learners = [LEARNERS[key] for key in keys if split.n_classes]
    if titles := [each.title for each in learners if not each.has_probabilities(split)]:
        options = {"hard": "Hard"}
        note = f"No soft vote or stacking: {titles[0]} gives no probabilities."
    elif not (note := compute_cached(get_stacking_unavailable_reason, split, keys)):
        options["stacking"] = "Stacking"
    rule = select_option("voting", "Voting", options, default="hard", buttons=True, help=note)
    if rule != "stacking":
        return rule if split.n_classes else "soft"
    label = "Learn from which predictions?"
    cv = select_option("cv", label, CV_OPTIONS, default=str(N_FOLDS), buttons=True, section=section)
    return "leaky" if cv == "prefit" else "stacking"


def select_weights(split: Split, keys: Sequence[str], section: Section) -> tuple[float, ...]:
    settings, scope = get_page().settings, ("data",)
    default = (parameters.DEFAULT_WEIGHT,) * len(keys)
    format_by_key = partial(parameters.format_weights_by_key, keys)
    weights = settings.read(
        "weights", default, partial(parameters.parse_weights, keys), scope=scope
    )
    settings.store("weights", format_by_key(weights), scope)
    sliders = [
        Slider(f"{LEARNERS[key].get_title(split)} weight", weight, 0, parameters.MAX_WEIGHT, 0.5)
        for key, weight in zip(keys, weights, strict=True)
    ]
    render_sliders("weights", sliders, format_by_key, section, popover_label="Weights")
    return weights


def render_sliders(
    name: str,
    sliders: Sequence[Slider],
    serialize: Callable[[Any], str],
    section: Section = "main",
    popover_label: str = "",
) -> None:
    """Draw one slider for each number of the parameter `name`.

    With `popover_label`, main controls open on demand, except in a course step.
    """
    values = [slider.value for slider in sliders]

    def replace_value(index: int, value: float) -> dict[str, str]:
        values[index] = min(sliders[index].maximum, max(sliders[index].minimum, value))
        return {name: serialize(values)}

    page, container = get_page(), get_container(name, section)
    if container and popover_label and section == "main" and page.display.controls is None:
        popover = container.popover(
            popover_label, key=page.get_key(name), on_change="rerun", size="small"
        )
        container = popover if popover.open else None
    for index, slider in enumerate(sliders):
        page.content.settings[slider.label] = format_query_value(slider.value)
        if container:
            render_slider(container, f"{name}_{index}", slider, partial(replace_value, index))
