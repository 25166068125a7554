"""Rewrites the project's Python code as it is loaded, so that the tracer sees the paths that it passes on.

Native code opens files unheard, so `font(path, 12)` becomes `font(__handed__(path), 12)`.
"""

import ast
import builtins
import io
import os
from collections.abc import Callable
from typing import Any

# Calls by these names are many, and open nothing unseen.
HARMLESS = {name for kind in (str, bytes, list, dict, set, io.BytesIO) for name in dir(kind)} - {"read"}
HARMLESS |= {"part", "key", "stage", "reuse", "warn", "built_path", "Path", "Rule", "AssetError"}
# These compile a function's bytecode, and would refuse our call in it.
COMPILERS = {"numba", "taichi", "cython", "warp", "triton"}
PATHS = (str, bytes, os.PathLike)

listener: Callable[[Any], None] | None = None


def handed(value: Any) -> Any:
    """A function that is pickled for another process takes this along, and there it does nothing."""
    if listener and isinstance(value, PATHS):
        listener(value)
    return value


def mark_arguments(tree: ast.Module) -> ast.Module:
    nodes = list(ast.walk(tree))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {getattr(node, "module", None) or alias.name for node in imports for alias in node.names}
    known = {*dir(builtins), *(node.name for node in tree.body if isinstance(node, ast.FunctionDef))}
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) not in known
        if getattr(node.func, "attr", getattr(node.func, "id", None)) not in HARMLESS
    ]
    if not calls or not COMPILERS.isdisjoint(name.partition(".")[0] for name in imported):
        return tree
    for call in calls:
        call.args = list(map(_marked, call.args))
        for keyword in call.keywords:
            keyword.value = _marked(keyword.value)
    # Only the docstring and imports from `__future__` may come before ours.
    first = sum(getattr(node, "module", "") == "__future__" for node in imports) + bool(
        ast.get_docstring(tree)
    )
    tree.body.insert(first, ast.ImportFrom(__name__, [ast.alias("handed", "__handed__")], 0))
    return ast.fix_missing_locations(tree)


def _marked(node: ast.expr) -> ast.expr:
    is_number = isinstance(node, ast.Constant) and not isinstance(node.value, str | bytes)
    if is_number or isinstance(node, ast.Starred | ast.Tuple | ast.GeneratorExp):
        return node
    return ast.copy_location(ast.Call(ast.Name("__handed__", ast.Load()), [node], []), node)
