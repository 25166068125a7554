"""The statements of OBJ and MTL files. Planning reads them too, so this needs no numpy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_text

OPTION = re.compile(r"-([ost])((?:\s+[-+.\d][-+.\deE]*){1,3})\s+|-(mm)(\s+\S+\s+\S+)\s+|-(\w+)(\s+\S+)\s+")


@dataclass(frozen=True)
class Map:
    """A texture statement, such as `map_Kd -s 2 2 1 old bricks.png`."""

    name: str
    options: dict[str, list[str]]


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """Each statement's line, its keyword and the rest."""
    refuse_placeholder(path)
    lines = enumerate(read_text(path).split("\n"), 1)
    for number, line in lines:
        if line.endswith("\\") and not line.startswith("#"):
            parts = [line]
            while parts[-1].endswith("\\"):
                parts.append(next(lines, (0, ""))[1])
            line = " ".join(part.removesuffix("\\") for part in parts)
        words = line.split(None, 1)
        if words and words[0][0] != "#":
            yield number, words[0], words[1].rstrip() if len(words) > 1 else ""


def libraries(rest: str) -> list[str]:
    """One `mtllib` may list several files, and exporters do not escape the spaces in their names."""
    return [name.strip('"') for name in re.split(r'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', rest) if name]


def library_names(path: Path) -> list[str]:
    found = re.findall(r"\n[ \t]*mtllib[ \t]+(.*)", "\n" + read_text(path))
    return [name for rest in found for name in libraries(rest.rstrip())]


def parse_map(keyword: str, rest: str) -> Map | None:
    if not rest or not re.fullmatch("map_(?!aat).*|bump|norm|disp|decal|refl", keyword.lower()):
        return None
    options, at = {}, 0
    while match := OPTION.match(rest, at):
        name, values = filter(None, match.groups())
        options[name], at = values.split(), match.end()
    return Map(rest[at:].strip('"'), options)


def texture_names(path: Path) -> list[str]:
    return [found.name for _, keyword, rest in statements(path) if (found := parse_map(keyword, rest))]
