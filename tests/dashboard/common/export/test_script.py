import importlib
import math
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import core
from dashboard.common.export import definitions
from dashboard.common.export.script import Call, Script
from dashboard.common.export.snippets import compute_r2, print_errors

LESSON_MODULE = """
import math as maths
from functools import cache
lazy import statistics
lazy from fractions import Fraction
lazy from sample_project.helpers import double

from sample_project import helpers

LOW, HIGH = 1, 2 + 1
type Number = int | float
unused = "a local variable has this name too"


@cache
def compute(value: Number) -> Number:
    unused = statistics.mean([LOW, HIGH]) + Fraction(1, 2) + maths.floor(0.5)
    return double(unused) if value == 0 else compute(value - 1)


def call_through_module():
    return helpers.double(1)
"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
    max_leaves=30,
)


def execute(*statements):
    script, namespace = Script("A test"), {}
    script.add_code(*statements)
    exec(script.render(), namespace)
    return namespace


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    package = tmp_path / "sample_project"
    package.mkdir()
    (package / "__init__.py").write_text("# A package.\n")
    (package / "helpers.py").write_text("FACTOR = 2\ndef double(x):\n    return FACTOR * x\n")
    (package / "lesson.py").write_text(LESSON_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(definitions, "PROJECT_PACKAGES", ("sample_project",))
    yield importlib.import_module("sample_project.lesson")
    for name in [name for name in sys.modules if name.startswith("sample_project")]:
        del sys.modules[name]


@given(VALUES)
def test_literal_evaluates_to_its_value(value):
    assert repr(execute(t"value = {value}")["value"]) == repr(value)


def test_numpy_values_become_literals():
    array = np.linspace(-1e-9, 1e20, 90)
    namespace = execute(t"values = {[np.int8(3), np.nan, np.str_('a')]}", t"array = {array}")
    count, missing, text = namespace["values"]
    assert (type(count), count, math.isnan(missing), text) == (int, 3, True, "a")
    np.testing.assert_array_equal(namespace["array"], array)


@given(st.text() | st.sampled_from(['"""\n1/0', "a\r1/0", "\\", "a\0"]))
def test_title_and_step_text_never_become_code(text):
    script, namespace = Script(text), {}
    script.add_step(text, text)
    exec(script.render(), namespace)
    assert namespace.keys() == {"__builtins__", "__doc__"}


def test_add_code_rejects_plain_string():
    with pytest.raises(TypeError, match="template strings"):
        Script("A test").add_code("x = 1")


def test_add_code_rejects_value_without_literal():
    with pytest.raises(TypeError, match="type object"):
        execute(t"x = {object()}")


def test_estimator_is_written_for_scikit_learn_with_changed_parameters():
    bagging = core.BaggingClassifier(DecisionTreeClassifier(max_depth=2), max_features=1)
    model = execute(t"model = {make_pipeline(StandardScaler(), bagging)}")["model"][-1]
    assert type(model).__module__.startswith("sklearn.ensemble")
    assert (model.estimator.max_depth, repr(model.max_features)) == (2, "1")


def test_call_and_partial_take_values_and_variables():
    call = Call(np.clip, t"x", 0, a_max=2)
    namespace = execute(t"x = 5", t"clipped = {call}", t"score = {partial(r2_score, [1, 2])}")
    assert (namespace["clipped"], namespace["score"]([1, 2])) == (2, 1)


def test_function_is_copied_once_in_the_step_that_first_uses_it():
    script = Script("A test")
    script.add_step("Fit", "First.")
    script.add_step("Score", "Second.")
    script.add_code(t"{print_errors}('A', [1, 2], [1, 2])")
    script.add_code(t"{compute_r2}([1, 2], [1, 2])")
    text = script.render()
    assert text.count("def compute_r2") == 1
    parts = ["# %% Score", "def compute_r2", "def print_errors", "print_errors('A'"]
    assert sorted(parts, key=text.index) == parts


def test_function_is_copied_with_constants_decorators_and_unused_lazy_imports(lesson):
    script, namespace = Script("A test"), {}
    script.add_code(t"result = {lesson.compute}(2)")
    text = script.render()
    exec(text, namespace)
    assert namespace["result"] == 5
    assert {"Number", "cache"} <= namespace.keys()
    assert "unused" not in namespace
    assert "sample_project" not in text
    assert text.count("LOW, HIGH =") == 1


def test_function_that_uses_project_module_is_rejected(lesson):
    with pytest.raises(ValueError, match="cannot copy helpers"):
        execute(t"{lesson.call_through_module}()")


def test_two_functions_of_one_name_are_rejected():
    with pytest.raises(ValueError, match="r2_score from both"):
        execute(t"{r2_score}", t"{core.r2_score}")


@pytest.mark.parametrize(
    "name", [name for name in core.__all__ if name.endswith(("Classifier", "Regressor"))]
)
def test_every_core_ensemble_is_imported_from_scikit_learn(name):
    script = Script("Test")
    script.add_code(t"model_class = {getattr(core, name)}")
    namespace = {}
    exec(script.render(), namespace)
    assert namespace["model_class"] is getattr(ensemble, name)
