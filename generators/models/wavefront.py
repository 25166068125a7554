"""The statements of OBJ and MTL files. Planning reads them too, so this needs no numpy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_text

CONTINUED = re.compile(r"\n(?!#)(?:.*\\\n)+.*")
RUN = re.compile(r"(\n[ \t]*(\S*)[ \t]?).*(?:\1(?<=\S[ \t]).*){0,9999}")
OPTION = re.compile(r"-([ost])((?:\s+[-+.\d][-+.\deE]*){1,3})\s+|-(mm)(\s+\S+\s+\S+)\s+|-(\w+)(\s+\S+)\s+")


@dataclass(frozen=True)
class Map:
    """A texture statement, such as `map_Kd -s 2 2 1 old bricks.png`."""

    name: str
    options: dict[str, list[str]]


def runs(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Lines in a row with one keyword, as in a mesh: the first one's number, the keyword, and their rests."""
    refuse_placeholder(path)
    text = f"\n{read_text(path)}\n"
    if "\\\n" in text:  # Blank lines after the joined one keep the numbers right.
        text = CONTINUED.sub(
            lambda lines: lines[0].replace("\\\n", " ") + "\n" * lines[0].count("\\\n"), text
        )
    number = 1
    for run in RUN.finditer(text):
        start, keyword = run.group(1, 2)
        rests = run[0].split(start)[1:]
        if keyword and keyword[0] != "#":
            yield number, keyword, rests
        number += len(rests)


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """Each statement's line, its keyword and the rest."""
    for first, keyword, rests in runs(path):
        for line, rest in enumerate(rests, first):
            yield line, keyword, rest.strip()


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
