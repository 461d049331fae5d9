"""The bagging page as it is commonly written, with Streamlit and scikit-learn alone."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from sklearn.datasets import make_moons
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import train_test_split

X, y = make_moons(500, noise=0.3, random_state=42)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=42)


@st.cache_resource
def fit_bagging(n_estimators: int, max_samples: int, bootstrap: bool) -> Any:
    return BaggingClassifier(
        n_estimators=n_estimators,
        max_samples=max_samples,
        bootstrap=bootstrap,
        oob_score=bootstrap,
        n_jobs=-1,
        random_state=42,
    ).fit(X_train, y_train)


n_estimators = st.sidebar.slider("n_estimators", 1, 500, 500, key="n_estimators")
max_samples = st.sidebar.slider("max_samples", 1, len(X_train), 100, key="max_samples")
bootstrap = st.sidebar.toggle("bootstrap", True, key="bootstrap")
model = fit_bagging(n_estimators, max_samples, bootstrap)

st.metric("Test accuracy", f"{model.score(X_test, y_test):.3f}")
st.metric("OOB accuracy", f"{model.oob_score_:.4f}" if bootstrap else "none")

xs, ys = np.linspace(-2, 3, 120), np.linspace(-1.5, 2, 120)
grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
surface = go.Figure(go.Heatmap(x=xs, y=ys, z=model.predict_proba(grid)[:, 1].reshape(120, 120)))
surface.add_scatter(x=X[:, 0], y=X[:, 1], mode="markers", marker_color=y)

totals = np.cumsum([tree.predict_proba(X_test) for tree in model.estimators_], axis=0)
curve = go.Figure(go.Scatter(y=(totals.argmax(axis=2) == y_test).mean(axis=1)))

for column, figure in zip(st.columns(2), (surface, curve), strict=True):
    column.plotly_chart(figure.update_layout(title=f"{n_estimators}, {max_samples}, {bootstrap}"))
