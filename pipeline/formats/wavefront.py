"""The statements of OBJ and MTL files. Planning reads them too, so this needs no numpy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_code, read_text

CONTINUED = re.compile(r"\n(?!#)(?:.*\\\n)+.*")
NOT_UNICODE = re.compile(r"\n(?![ \t]*#).*\ufffd")
INDENTED = re.compile(r"\n[ \t]+")
NUMBER = r"\s+[-+]?\.?\d[-+.\deE]*(?!\S)"
OPTION = rf"-[ost](?:{NUMBER}){{1,3}}|-mm(?:{NUMBER}){{1,2}}|-[a-z]+\s+\S+"
LEADING_OPTION = re.compile(rf"({OPTION})\s+")
TRAILING_OPTION = re.compile(r"\s+(-bm\s+\S+)$")  # as Maya writes it
COMMENT = re.compile(r"(?<=\.\w{3})\s+#.*")


@dataclass(frozen=True)
class Map:
    """A texture statement, such as `map_Kd -s 2 2 1 old bricks.png`."""

    name: str
    options: dict[str, list[str]]


def read_lines(path: Path) -> str:
    """The text between two line breaks, with no indentation and with continued lines joined."""
    refuse_placeholder(path)
    text = f"\n{read_code(path)}\n"
    if "\ufffd" in text and NOT_UNICODE.search(text):  # Old exporters wrote names in Latin-1.
        text = f"\n{read_text(path, 'latin-1')}\n"
    if "\\" in text:  # Blank lines after the joined one keep the numbers right.
        text = CONTINUED.sub(
            lambda lines: lines[0].replace("\\\n", " ") + "\n" * lines[0].count("\\\n"), text
        )
    return INDENTED.sub("\n", text)


def statements(lines: str) -> Iterator[tuple[int, str, str]]:
    """Each statement's line, its keyword and the rest."""
    for line, text in enumerate(lines.split("\n")):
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
    options, rest = [], COMMENT.sub("", rest)
    while match := LEADING_OPTION.match(rest):
        options.append(match[1].split())
        rest = rest[match.end() :]
    if match := TRAILING_OPTION.search(rest):
        options.append(match[1].split())
        rest = rest[: match.start()]
    return Map(rest.strip('"'), {name: values for name, *values in options})


def texture_names(path: Path) -> list[str]:
    maps = (parse_map(keyword, rest) for _, keyword, rest in statements(read_lines(path)))
    return [found.name for found in maps if found]
