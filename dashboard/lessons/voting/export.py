"""The voting page's scripts and predictions."""

from collections.abc import Callable, Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from core.data.split import Split
from core.voting import VotingClassifier, VotingRegressor
from dashboard.common.evidence import Evidence
from dashboard.common.experiments.learners import wrap_with_scaler
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.stacking import get_member_weights
from dashboard.common.experiments.voting import Voter
from dashboard.common.export.evidence import add_evidence_step
from dashboard.common.export.rare_class import add_rare_class_step
from dashboard.common.export.script import Call, Script
from dashboard.common.export.snippets import print_errors
from dashboard.common.export.stacking import create_stack_call
from dashboard.common.export.steps import (
    add_baseline_step,
    add_bias_variance_step,
    add_mistakes_step,
    add_split_steps,
    get_score_printer,
)
from dashboard.common.export.tables import append_unlabeled_rows, create_predictions_table
from dashboard.lessons.voting.comparison import VoteComparison
from dashboard.lessons.voting.experiment import VotingResult
from dashboard.lessons.voting.figures import MISTAKE_LABELS
from dashboard.lessons.voting.predictor import VOTE_COLUMNS, VotePredictor

# Adds the steps for one view's own result. They may use the script's `members` and `best`.
type Addition = Callable[[Script, VotingResult], None]

RULE_SENTENCES = {
    "hard": "The members' answers are counted, each with its weight.",
    "soft": "The members' outputs are averaged, each with its weight.",
    "stacking": "A final model learns the weights from cross-validated predictions.",
    "leaky": "The wrong way: the weights are learnt from rows that the members have seen.",
}


def write_voting_script(
    settings: SplitSettings,
    result: VotingResult,
    best_voter: Voter | None,
    addition: Addition | None = None,
) -> str:
    split = result.split
    members = [(v.title, wrap_with_scaler(split, v.key, v.model)) for v in result.voters]
    script = Script("A vote among different learners")
    add_split_steps(script, split, settings)
    script.add_step("The members", "First each learner is fitted and scored on its own.")
    script.add_code(
        t"members = {members}",
        t"{fit_members}(members, X_train, y_train)",
        *(_print_scores(split, title, t"dict(members)[{title}]") for title, _ in members),
    )
    if best_voter:
        script.add_step("The best member", "The page picked it; the help of its card says how.")
        script.add_code(
            t"best = dict(members)[{best_voter.title}]",
            _print_scores(split, "Best member's", t"best"),
        )
    for rule, vote in result.by_rule.items():
        script.add_step(vote.title, RULE_SENTENCES[rule])
        model = Template(rule)
        script.add_code(
            t"{model} = {_create_ensemble_call(result, rule)}",
            t"{model}.fit(X_train, y_train)",
            _print_scores(split, vote.title, model),
        )
        if rule in result.stacks:
            script.add_code(t"{print_weights}({vote.title}, {model})")
    if not split.n_classes:
        model = get_model_variable(result)
        script.add_step("The cards", "The selected rule, on each set of rows.")
        script.add_code(t'{print_errors}("Train", y_train, {model}.predict(X_train))')
        if split.n_test:
            script.add_code(_print_scores(split, "Test", model))
    add_baseline_step(script, split)
    models = {result.selected.title: get_model_variable(result)}  # the first gets the rows found
    models |= {vote.title: Template(rule) for rule, vote in result.by_rule.items()}
    add_rare_class_step(script, split, models | ({"Best member's": t"best"} if best_voter else {}))
    if addition:
        addition(script, result)
    return script.render()


def _create_ensemble_call(result: VotingResult, rule: str) -> Call:
    split, weights = result.split, list(result.weights)
    if rule in result.stacks:
        has_indices = split.n_test and split.strategy != "random"
        rows = t"train_rows" if has_indices else t"np.arange(len(y_train))"
        return create_stack_call(split, t"members", rule == "leaky", rows)
    if split.n_classes:
        return Call(VotingClassifier, t"members", voting=rule, weights=weights)
    return Call(VotingRegressor, t"members", weights=weights)


def _print_scores(split: Split, name: str, model: Template) -> Template:
    print_scores = get_score_printer(split)
    if split.n_test:
        return t"{print_scores}({name}, y_test, {model}.predict(X_test))"
    label = f"{name} training"
    return t"{print_scores}({label}, y_train, {model}.predict(X_train))"


def add_comparison(
    script: Script, result: VotingResult, comparison: VoteComparison, shows_digits: bool
) -> None:
    if shows_digits and comparison.best_voter:
        add_mistakes(script, result)
    if comparison.between_rules:
        first, second = map(Template, result.by_rule)
        add_evidence_step(script, comparison.between_rules, second, first)
    add_gap_to_best(script, result, comparison.with_best)


def add_gap_to_best(script: Script, result: VotingResult, evidence: Evidence | None) -> None:
    add_evidence_step(script, evidence, get_model_variable(result), t"best")


def add_mistakes(script: Script, result: VotingResult) -> None:
    add_mistakes_step(script, result.split, MISTAKE_LABELS, t"best", get_model_variable(result))


def add_bias_variance(script: Script, result: VotingResult) -> None:
    models = {voter.title: t"dict(members)[{voter.title}]" for voter in result.voters}
    add_bias_variance_step(script, result.split, models | {"Ensemble": get_model_variable(result)})


def add_ballots(script: Script, result: VotingResult, row_index: int) -> None:
    split = result.split
    votes = [(vote.title, Template(rule)) for rule, vote in result.by_rule.items()]
    X, index = (t"X_test", row_index - split.n_train) if split.n_test else (t"X_train", row_index)
    script.add_step("One row", f"The ballots on row {split.get_row_numbers(row_index):,}.")
    script.add_code(
        t"votes = {votes}", t"{print_ballots}(members + votes, {X}[{index} : {index + 1}])"
    )


def write_example_script(percents_for_a: Sequence[int]) -> str:
    script = Script("Hard and soft voting on one row")
    script.add_step(
        "Two rules", "A hard vote counts favourites. A soft vote averages probabilities."
    )
    script.add_code(t"{print_both_votes}({np.array(percents_for_a)})")
    return script.render()


def create_vote_table(result: VotingResult) -> pd.DataFrame:
    models = (*result.by_rule.values(), *result.voters)
    predictions = {each.title: each.predictions for each in models}
    votes = {VOTE_COLUMNS[rule]: vote.votes.__getitem__ for rule, vote in result.by_rule.items()}
    table = create_predictions_table(result.split, predictions, votes)
    return append_unlabeled_rows(table, VotePredictor(result))


def fit_members(members: list[tuple[str, Any]], X: np.ndarray, y: np.ndarray) -> None:
    for _, member in members:
        member.fit(X, y)


def print_weights(name: str, stack: Any) -> None:
    print(name, "weights:", get_member_weights(stack.final_estimator_).tolist())
    print(name, "intercept:", stack.final_estimator_.intercept_)


def print_ballots(models: list[tuple[str, Any]], row: np.ndarray) -> None:
    """Print each model's answer for one row, and its probabilities if it has them."""
    for name, model in models:
        print(name, "says:", model.predict(row)[0])
        if hasattr(model, "predict_proba"):
            print(name, "probabilities:", model.predict_proba(row)[0].tolist())


def print_both_votes(percents_for_a: np.ndarray) -> None:
    """A tie goes to the first class, A."""
    is_for_a, mean = percents_for_a >= 50, percents_for_a.mean()
    print("Votes for A:", is_for_a.sum())
    print("Hard vote:", "A" if is_for_a.mean() >= 0.5 else "B")
    print("Mean P(A):", mean / 100)
    print("Soft vote:", "A" if mean >= 50 else "B")


def get_model_variable(result: VotingResult) -> Template:
    return Template(result.config.rule)
