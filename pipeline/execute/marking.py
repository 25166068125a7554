"""Rewrites the project's Python code as it is loaded, so that the tracer sees the paths that it passes on."""

import ast
import builtins
import io

# Calls by these names are many, and open nothing unseen.
HARMLESS = {name for kind in (builtins, str, bytes, list, dict, set, io.BytesIO) for name in dir(kind)}
HARMLESS -= {"open", "read"}


def mark_arguments(tree: ast.Module) -> ast.Module:
    """Native code opens files unheard, so the project's calls become `font(__handed__(path), 12)`."""
    own = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}

    def marked(node: ast.expr) -> ast.expr:
        is_number = isinstance(node, ast.Constant) and not isinstance(node.value, str | bytes)
        if is_number or isinstance(node, ast.Starred | ast.Tuple | ast.GeneratorExp):
            return node
        return ast.copy_location(ast.Call(ast.Name("__handed__", ast.Load()), [node], []), node)

    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        if name not in own and name not in HARMLESS:
            call.args = list(map(marked, call.args))
            for keyword in call.keywords:
                keyword.value = marked(keyword.value)
    return ast.fix_missing_locations(tree)
