"""Refusing macros that would expand beyond any compiler's memory, without expanding them."""

import re

from pipeline import AssetError
from pipeline.formats.glsl_file import Line

MAX_TOKENS = 20_000_000  # more than a shader of the largest size has
_MAX_DEPTH = 200  # beyond this a macro counts as one token, and the compiler's timeout is what stops it

_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)")
_TOKEN = re.compile(r"\w+|\S")


def refuse_runaway(lines: list[Line]) -> None:
    definitions = (_DEFINITION.match(line.argument) for line in lines if line.directive == "define")
    sizes = _Sizes({found[1]: (_TOKEN.findall(found[2] or ""), found[3]) for found in definitions if found})
    total = 0
    for line in lines if sizes.macros else ():
        tokens = _TOKEN.findall(line.text) if line.directive != "define" else []
        if not sizes.macros.keys().isdisjoint(tokens) and line.directive not in ("ifdef", "ifndef", "undef"):
            total += sizes.measure(tokens, [], 0)[0]
            if total > MAX_TOKENS:
                message = f"the macros here expand to more than {MAX_TOKENS:,} tokens"
                raise AssetError(message, line.path, line.number, "Use a loop or a function instead.")


class _Sizes:
    def __init__(self, macros: dict[str, tuple[list[str], str]]) -> None:
        self.macros = macros
        self._known: dict[str, tuple[int, list[int]]] = {}

    def of(self, name: str, depth: int) -> tuple[int, list[int]]:
        if name not in self._known:
            self._known[name] = 1, []  # a macro does not expand inside itself
            if depth < _MAX_DEPTH:
                parameters, body = self.macros[name]
                self._known[name] = self.measure(_TOKEN.findall(body), parameters[::2], depth + 1)
        return self._known[name]

    def measure(self, tokens: list[str], parameters: list[str], depth: int) -> tuple[int, list[int]]:
        """How many tokens these become, and how many copies of each parameter they hold."""
        size, uses = 0, dict.fromkeys(parameters, 0)
        # For each open bracket, the copies made of its present argument, and then of its later ones.
        copies: list[list[int]] = [[1]]
        called: list[int] = []
        for token in tokens:
            here, arguments, called = copies[-1][0], called, []
            if token in uses:
                uses[token] += here
            elif token in self.macros:
                own, called = self.of(token, depth)
                size += here * own
            else:
                size += here
                if token == "(":
                    copies.append([min(here * each, MAX_TOKENS + 1) for each in arguments] or [here])
                elif token == ")" and len(copies) > 1:
                    copies.pop()
                elif token == "," and len(copies[-1]) > 1:
                    del copies[-1][0]
        return min(size, MAX_TOKENS + 1), [min(each, MAX_TOKENS + 1) for each in uses.values()]
