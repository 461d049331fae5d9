"""Finds the source of a project function, and of everything that it uses.

Names are resolved in a module's source, not in `vars(module)`, where an unused lazy import is
still a proxy and a constant has lost its expression.
"""

import ast
import inspect
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module

PROJECT_PACKAGES = ("core", "dashboard")


@dataclass(frozen=True)
class Import:
    """`from module import name as alias`, or `import module as alias` if `name` is empty."""

    module: str
    name: str = ""
    alias: str = ""

    @property
    def target(self) -> str:
        """The part of the statement after `import`."""
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")

    @property
    def bound_name(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


@dataclass(frozen=True)
class Definition:
    """A top-level function, class, constant or type alias."""

    module: str
    bound_name: str
    source: str


type Binding = Import | Definition


def is_project_module(module: str) -> bool:
    return module.partition(".")[0] in PROJECT_PACKAGES


@cache
def collect_bindings(module: str, name: str) -> tuple[Binding, ...]:
    """All that a script needs in order to use `module.name`, with dependencies first."""
    if name not in _parse_bindings(module):
        raise ValueError(f"{name} is not defined at the top level of {module}.")
    return tuple(_walk_bindings(module, name, set()))


def _walk_bindings(module: str, name: str, visited: set[tuple[str, str]]) -> Iterator[Binding]:
    binding = _parse_bindings(module).get(name)
    if binding is None or (module, name) in visited:  # a builtin, or recursion
        return
    visited.add((module, name))
    if isinstance(binding, Definition):
        for used in sorted(set(_find_globals(symtable.symtable(binding.source, module, "exec")))):
            yield from _walk_bindings(module, used, visited)
        yield binding
    elif not is_project_module(binding.module):
        yield binding
    elif not binding.alias and binding.name in _parse_bindings(binding.module):
        yield from _walk_bindings(binding.module, binding.name, visited)
    else:
        raise ValueError(
            f"A script cannot copy {name} as {module} imports it. Import each function by its "
            "own name, from the module that defines it."
        )


def _find_globals(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _find_globals(child)


@cache
def _parse_bindings(module: str) -> dict[str, Binding]:
    source = inspect.getsource(import_module(module))
    lines = source.split("\n")
    bindings: list[Binding] = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            bindings += [Import(each.name, alias=each.asname or "") for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = node.module or ""
            bindings += [Import(origin, each.name, each.asname or "") for each in node.names]
        else:
            start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            text = "\n".join(lines[start - 1 : node.end_lineno])
            bindings += [Definition(module, name, text) for name in _find_defined_names(node)]
    return {binding.bound_name: binding for binding in bindings}


def _find_defined_names(node: ast.AST) -> list[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name):
            return [name]
        case ast.AnnAssign(target=target) | ast.TypeAlias(name=target):
            return _find_defined_names(target)
        case ast.Assign(targets=targets) | ast.Tuple(elts=targets):
            return [name for target in targets for name in _find_defined_names(target)]
    return []
