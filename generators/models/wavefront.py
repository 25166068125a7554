"""The statements of OBJ and MTL files. Planning reads them too, so this needs no numpy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline import AssetError
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_code

CONTINUED = re.compile(r"\n(?!#)(?:.*\\\n)+.*")
NOT_UNICODE = re.compile(r"\n(?![ \t]*#).*\ufffd")
INDENTED = re.compile(r"\n[ \t]+")
OPTION = re.compile(r"-([ost])((?:\s+[-+.\d][-+.\deE]*){1,3})\s+|-(mm)(\s+\S+\s+\S+)\s+|-(\w+)(\s+\S+)\s+")


@dataclass(frozen=True)
class Map:
    """A texture statement, such as `map_Kd -s 2 2 1 old bricks.png`."""

    name: str
    options: dict[str, list[str]]


def read_lines(path: Path) -> str:
    """The text between two line breaks, with no indentation and with continued lines joined."""
    refuse_placeholder(path)
    text = f"\n{read_code(path)}\n"
    if "\ufffd" in text and (name := NOT_UNICODE.search(text)):  # Two such names could read as one.
        line = text.count("\n", 0, name.end())
        raise AssetError("this is not Unicode text", path, line, "Save the file as UTF-8.")
    if "\\" in text:  # Blank lines after the joined one keep the numbers right.
        text = CONTINUED.sub(
            lambda lines: lines[0].replace("\\\n", " ") + "\n" * lines[0].count("\\\n"), text
        )
    return INDENTED.sub("\n", text)


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """Each statement's line, its keyword and the rest."""
    for line, text in enumerate(read_lines(path).split("\n")):
        if words := text.split(None, 1):
            yield line, words[0], text[len(words[0]) :].strip()


def libraries(rest: str) -> list[str]:
    """One `mtllib` may list several files, and exporters do not escape the spaces in their names."""
    return [name.strip('"') for name in re.split(r'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', rest) if name]


def library_names(path: Path) -> list[str]:
    found = re.findall(r"\nmtllib[ \t]+(.*)", read_lines(path))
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
