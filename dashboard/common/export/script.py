"""Builds a standalone script from steps, one-line statements and copied functions.

    script = Script("A decision tree")
    script.add_step("The tree", "It learns from the training rows.")
    script.add_code(
        t"tree = {DecisionTreeClassifier(max_depth=3)}",
        t"tree.fit(X_train, y_train)",
        t'{print_accuracy}("Test", y_test, tree.predict(X_test))',
    )
    text = script.render()

A statement is a template string, and each interpolated value is written as code:

- a project function or class: its name. Its source is copied above the first block that uses
  it, with all that it uses. Loops, branches and formulas belong in such functions.
- a library function or class: its name, and an import.
- an estimator: its constructor, with the parameters that differ from the defaults.
- a string, number, array, list, tuple or dict: a literal. So a user's text never becomes code.
- a `Call`, or another template string: that code.

`np` and `pd` are imported if a statement uses them.
"""

import inspect
import math
import re
import sys
import textwrap
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from string.templatelib import Template
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline

from dashboard.common.export.definitions import (
    Binding,
    Definition,
    Import,
    collect_bindings,
    is_project_module,
)

LINE_WIDTH = 88
MAX_INLINE_WIDTH = LINE_WIDTH - 16  # excludes the width of an assignment's target
STEP_MARKER = "# %% "  # editors show it as the start of a cell
MODULE_ALIASES = frozendict(np="numpy", pd="pandas")
ALIAS_PATTERN = re.compile(rf"\b({'|'.join(MODULE_ALIASES)})\.\w")


class Call:
    """The code `function(*args, **kwargs)`, for arguments that are known only at run time."""

    def __init__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs


class Verbatim(str):
    """Finished code, which is written unchanged."""


class Script:
    """A script under construction. The module's docstring shows how to use it."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._bindings: dict[str, Binding] = {}
        self._blocks: list[str] = []

    def add_step(self, heading: str, sentence: str) -> None:
        """Describe the next blocks: a comment in the script, a Markdown cell in the notebook."""
        lines = textwrap.wrap(
            _replace_unprintable(sentence),
            LINE_WIDTH - 2,
            break_long_words=False,
            break_on_hyphens=False,
        )
        self._blocks.append("\n# ".join([STEP_MARKER + _replace_unprintable(heading), *lines]))

    def add_code(self, *statements: Template) -> None:
        """Add one block, which is one cell in the notebook."""
        if not all(isinstance(statement, Template) for statement in statements):
            raise TypeError('statements must be template strings: t"...", not "..." or f"...".')
        if statements:
            block = "\n".join(map(self._format, statements))  # first appends the definitions
            self._blocks.append(block)

    def render(self) -> str:
        title = _replace_unprintable(self._title).replace("\\", "\\\\").replace('"', '\\"')
        imports = _format_imports(b for b in self._bindings.values() if isinstance(b, Import))
        text = f'"""{title}, from Fit & Vote."""'
        previous = ""
        for block in filter(None, [imports, *self._blocks]):
            has_suite = any(b.startswith(("def ", "class ", "@")) for b in (previous, block))
            text += ("\n\n\n" if has_suite else "\n\n") + block
            previous = block
        return text + "\n"

    def _format(self, value: Any) -> str:
        match value:
            case Verbatim():
                return value
            case Template():
                return self._format_template(value)
            case Call(function=function, args=args, kwargs=kwargs):
                items = [self._format(argument) for argument in args]
                items += [f"{name}={self._format(each)}" for name, each in kwargs.items()]
                return _format_items(f"{self._format(function)}(", items, ")")
            case partial():
                return self._format(Call(partial, value.func, *value.args, **value.keywords))
            case Pipeline():
                return self._format(Call(make_pipeline, *(step for _, step in value.steps)))
            case BaseEstimator():
                return self._format(Call(type(value), **_get_changed_parameters(value)))
            case KFold() | StratifiedKFold() | GroupKFold():
                options = {"shuffle": value.shuffle, "random_state": value.random_state}
                return self._format(Call(type(value), value.n_splits, **options))
            case np.ndarray():
                return self._format(t"np.array({value.tolist()})")
            case np.generic():
                return self._format(value.item())
            case list():
                return _format_items("[", [self._format(item) for item in value], "]")
            case tuple([item]):
                return f"({self._format(item)},)"
            case tuple():
                return _format_items("(", [self._format(item) for item in value], ")")
            case dict() | frozendict():
                items = [f"{self._format(k)}: {self._format(v)}" for k, v in value.items()]
                return _format_items("{", items, "}")
            case str():
                return repr(value) if '"' in value else f'"{repr(value)[1:-1]}"'
            case float() if not math.isfinite(value):
                return f'float("{value}")'
            case int() | float() | range() | slice() | None:
                return repr(value)
            case _ if callable(value):
                return self._bind_callable(value)
        raise TypeError(f"A script cannot contain a value of type {type(value).__name__}.")

    def _format_template(self, template: Template) -> str:
        for alias in ALIAS_PATTERN.findall(" ".join(template.strings)):
            self._bind(Import(MODULE_ALIASES[alias], alias=alias))
        return "".join(p if isinstance(p, str) else self._format(p.value) for p in template)

    def _bind_callable(self, function: Any) -> str:
        module, name = function.__module__, function.__qualname__
        if module == "numpy":
            return self._format(Template(f"np.{name}"))
        if not is_project_module(module):
            self._bind(Import(_find_public_module(function), name))
        elif name in ensemble.__all__:  # ours has the same parameters and results
            self._bind(Import("sklearn.ensemble", name))
        else:
            for binding in collect_bindings(module, name):
                self._bind(binding)
        return name

    def _bind(self, binding: Binding) -> None:
        name = binding.bound_name
        if (existing := self._bindings.get(name)) is None:
            self._bindings[name] = binding
            if isinstance(binding, Definition) and binding.source not in self._blocks:
                self._blocks.append(binding.source)
        elif _get_origin(existing) != _get_origin(binding):
            raise ValueError(
                f"A script cannot use {name} from both {existing.module} and {binding.module}."
            )


def _get_origin(binding: Binding) -> str:
    """A library may export one object from several modules: `sklearn` and `sklearn.base`."""
    return binding.source if isinstance(binding, Definition) else binding.module.partition(".")[0]


def _get_changed_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    values = estimator.get_params(deep=False)
    return {
        name: values[name]
        for name, parameter in inspect.signature(type(estimator)).parameters.items()
        if repr(values[name]) != repr(parameter.default)  # 1 and 1.0 differ in max_samples
    }


def _find_public_module(function: Any) -> str:
    return function.__module__.replace("utils._random", "utils.random").split("._")[0]


def _format_imports(imports: Iterable[Import]) -> str:
    """The standard library first; in each group, `import` before `from`."""
    groups: dict[bool, list[str]] = {True: [], False: []}
    ordered = sorted(imports, key=lambda each: (bool(each.name), each.module, each.target))
    for (is_from, module), group in groupby(ordered, lambda each: (bool(each.name), each.module)):
        lines = groups[module.partition(".")[0] in sys.stdlib_module_names]
        targets = [each.target for each in group]
        if not is_from:
            lines += [f"import {target}" for target in targets]
        elif len(line := f"from {module} import {', '.join(targets)}") <= LINE_WIDTH:
            lines.append(line)
        else:
            lines.append(_format_items(f"from {module} import (", targets, ")"))
    return "\n\n".join("\n".join(lines) for lines in groups.values() if lines)


def _format_items(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + closing
    if not items or (len(line) <= MAX_INLINE_WIDTH and "\n" not in line):
        return line
    if all(re.fullmatch(r"[-+.\de]+", item) for item in items):  # numbers share their lines
        body = textwrap.fill(", ".join(items) + ",", LINE_WIDTH - 4, break_on_hyphens=False)
    else:
        body = "\n".join(f"{item}," for item in items)
    return f"{opening}\n{textwrap.indent(body, '    ')}\n{closing}"


def _replace_unprintable(text: str) -> str:
    """A line break in a user's column name would end a comment, and the rest would be code."""
    return "".join(character if character.isprintable() else " " for character in text)
