"""The Errors view's downloads: first the functions that its script copies, then the steps."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import (
    accuracy_score,
    confusion_matrix,
    precision_score,
    recall_score,
    roc_auc_score,
    roc_curve,
)

from core.data.split import Split
from dashboard.common.experiments.thresholds import (
    DEFAULT_THRESHOLD,
    DecisionRule,
    ThresholdResult,
    apply_threshold,
    compute_positive_scores,
)
from dashboard.common.export.script import Script
from dashboard.common.export.snippets import predict_probabilities, print_residual_sizes


def print_confusion(
    y: np.ndarray, predicted: np.ndarray, classes: np.ndarray, positive: int
) -> None:
    """Each row of the matrix is an actual class, and each column a predicted one."""
    print(confusion_matrix(y, predicted, labels=[*classes, *np.setdiff1d(y, classes)]))
    is_positive, is_predicted = y == classes[positive], predicted == classes[positive]
    print("Recall:", recall_score(is_positive, is_predicted, zero_division=np.nan))
    print("Precision:", precision_score(is_positive, is_predicted, zero_division=np.nan))
    print("Accuracy at this threshold:", accuracy_score(y, predicted))


def print_roc(label: str, model: Any, X: np.ndarray, y: np.ndarray, positive: int) -> None:
    scores = compute_positive_scores(predict_probabilities(model, X), positive)
    is_positive = y == model.classes_[positive]
    false_positive_rates, true_positive_rates, _ = roc_curve(is_positive, scores)
    print(f"{label}:", roc_auc_score(is_positive, scores))
    print(f"{label}, false positive rates:", false_positive_rates.round(3).tolist())
    print(f"{label}, true positive rates:", true_positive_rates.round(3).tolist())


def add_threshold_steps(script: Script, rule: DecisionRule, models: Sequence[Template]) -> None:
    """`models` are the script's variables for the model and, if there is one, its baseline."""
    model = models[0]
    script.add_step(
        "The threshold",
        "A row is called positive if its score reaches the threshold. The model's own predict "
        "uses 0.5, and gives a tie to the first class. Choose a threshold on validation rows, "
        "never on the test rows.",
    )
    statements = [t"classes, positive = {model}.classes_, {rule.positive}  # an index of classes"]
    if rule.threshold == DEFAULT_THRESHOLD:
        statements.append(t"predicted = {model}.predict(X_test)")
    else:
        statements += [
            t"probabilities = {predict_probabilities}({model}, X_test)",
            t"predicted = classes[{apply_threshold}(probabilities, positive, {rule.threshold})]",
        ]
    script.add_code(*statements, t"{print_confusion}(y_test, predicted, classes, positive)")
    script.add_step("The ROC curve", "Each threshold gives one point. AUC is the area under them.")
    script.add_code(
        *(
            t"{print_roc}({label}, {variable}, X_test, y_test, positive)"
            for label, variable in zip(("AUC", "Baseline's AUC"), models, strict=False)
        )
    )


def add_residual_step(script: Script, titles: Sequence[str], models: Sequence[Template]) -> None:
    script.add_step("The residuals", "A residual is the actual value minus the prediction.")
    script.add_code(
        *(
            t"{print_residual_sizes}({title}, y_test, {model}.predict(X_test))"
            for title, model in zip(titles, models, strict=True)
        )
    )


def add_threshold_columns(
    table: pd.DataFrame, split: Split, result: ThresholdResult
) -> pd.DataFrame:
    """`table`, from `create_predictions_table`, with each test row's score and prediction."""
    columns = {
        f"score for {result.class_name}": result.scores,
        f"at threshold {result.rule.threshold:g}": np.array(split.classes, object)[
            result.predictions
        ],
    }
    return table.join(pd.DataFrame(columns, index=range(split.n_train, len(split.y))))
