"""Reads MTL files. A statement or option is taken out as it is used, so whatever is left can be named."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.wavefront import Map, parse_map, read_lines, statements

from .references import Roots, locate

SPELLINGS = {"map_bump": "bump", "map_norm": "norm", "map_normal": "norm", "map_refl": "refl", "kt": "tf"}
XYZ_TO_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))
# What exporters write to mean "nothing special".
NEUTRAL = {"sharpness": (60,), "km": (0, 1), "tf": (0, 1), "aniso": (0,), "-t": (0,), "-boost": (0,)}
NEUTRAL |= {"-bm": (1,), "-blendu": (1,), "-blendv": (1,), "-cc": (0,)}
# Ambient light and anti-aliasing are the renderer's business. `anisor` only turns `aniso`.
OF_NO_EFFECT = {"ka", "map_aat", "anisor"}
REMEDY = "Remove that from the MTL file, or export the model as glTF."


@dataclass(frozen=True)
class Texture:
    path: Path
    clamp: bool = False
    offset: tuple[float, ...] = (0, 0)
    scale: tuple[float, ...] = (1, 1)
    channel: str = ""  # `-imfchan`
    levels: tuple[float, ...] = (0, 1)  # `-mm`: what black stands for, and how much more white does
    strength: float = 1  # `-bm`


@dataclass(frozen=True)
class Statement:
    line: int
    keyword: str  # as it is written
    rest: str


@dataclass
class Material:
    name: str
    path: Path
    roots: Roots
    by_blender: bool = False  # which keeps metalness and roughness in statements that are meant for others
    unused: dict[str, Statement] = field(default_factory=dict)

    def map(self, keyword: str) -> Map | None:
        """The texture statement, without using it."""
        statement = self.unused.get(keyword)
        return parse_map(statement.keyword, statement.rest) if statement else None

    def file(self, keyword: str) -> str | None:
        return found.name if (found := self.map(keyword)) else None

    def number(self, keyword: str, default: float) -> float:
        if not (statement := self.unused.pop(keyword, None)):
            return default
        words = _words(statement)
        if words[0] == "-halo":
            self.leave_out(statement, "'-halo'")
            del words[0]
        return self._numbers(statement, words)[0]

    def colour(self, keyword: str, default: float) -> list[float]:
        """Red, green and blue in linear light."""
        if not (statement := self.unused.pop(keyword, None)):
            return [default] * 3
        form, *words = _words(statement)
        if form == "spectral":
            self.leave_out(statement)
            return [default] * 3
        values = (self._numbers(statement, words if form == "xyz" else [form, *words]) * 3)[:3]
        if form == "xyz":
            values = [sum(a * b for a, b in zip(row, values, strict=True)) for row in XYZ_TO_RGB]
        return [max(0, value) for value in values]

    def texture(self, keyword: str, *honoured: str) -> Texture | None:
        """`honoured` are the options that the caller applies, beside those that place the texture."""
        if not (found := self.map(keyword)):
            return None
        statement = self.unused.pop(keyword)
        given = {name: found.options.pop(name, None) for name in ("-clamp", "-o", "-s", *honoured)}
        for name, words in found.options.items():
            if not _is_neutral(name, words):
                self.leave_out(statement, f"'{' '.join([name, *words])}' of {found.name}")

        def pair(name: str, default: tuple[float, float]) -> tuple[float, ...]:
            words = given.get(name)
            return (*self._numbers(statement, words), default[1])[:2] if words else default

        return Texture(
            locate(found.name, self.path, self.roots, statement.line),
            given["-clamp"] == ["on"],
            pair("-o", (0, 0)),
            pair("-s", (1, 1)),
            "".join(given.get("-imfchan") or ()),
            pair("-mm", (0, 1)),
            pair("-bm", (1, 1))[0],
        )

    def leave_out(self, statement: Statement, part: str = "", reason: str = "glTF cannot hold it") -> None:
        part = part or f"'{statement.keyword} {statement.rest[:80]}'"
        self.warn(statement, f"{part} is left out of the material '{self.name}': {reason}")

    def warn(self, statement: Statement, message: str) -> None:
        warn(message, self.path, statement.line, REMEDY)

    def leave_out_the_rest(self) -> None:
        for keyword, statement in self.unused.items():
            if keyword not in OF_NO_EFFECT and not _is_neutral(keyword, _words(statement)):
                self.leave_out(statement)

    def _numbers(self, statement: Statement, words: list[str]) -> list[float]:
        if not (numbers := _finite(words)):
            problem = f"expected numbers in '{statement.keyword} {statement.rest[:60]}'"
            remedy = "Write numbers as in 0.5, or export the model again."
            raise AssetError(problem, self.path, statement.line, remedy)
        return numbers


def read_library(path: Path, roots: Roots) -> dict[str, Material]:
    text = read_lines(path)
    by_blender = text.startswith("\n# Blender")
    materials: dict[str, Material] = {}
    material = Material("", path, roots)
    for line, keyword, rest in statements(text):
        if keyword.lower() == "newmtl":
            material = materials[rest] = Material(rest, path, roots, by_blender)
        # Exporters write a keyword alone, or with "." for a file, where there is no value.
        elif rest.strip('."') and "#" not in (keyword[0], rest[0]):
            material.unused[SPELLINGS.get(keyword.lower(), keyword.lower())] = Statement(line, keyword, rest)
    return materials


def _words(statement: Statement) -> list[str]:
    return statement.rest.partition("#")[0].split()


def _finite(words: list[str]) -> list[float]:
    """The words as numbers; none if one of them is not a number."""
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def _is_neutral(name: str, words: list[str]) -> bool:
    numbers = _finite([{"on": "1", "off": "0"}.get(word, word) for word in words])
    if name == "-mm":
        return numbers in ([0], [0, 1])
    return any(set(numbers) == {value} for value in NEUTRAL.get(name, ()))
