"""An OBJ file's statements, sorted by keyword and parsed in bulk: a mesh has millions."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from pipeline import AssetError

from .geometry import Floats, Integers

KEYWORDS = ("v", "vt", "vn", "f", "o", "g", "s", "usemtl", "mtllib", "#MRGB")
NEWLINE, SPACE, SLASH, HASH, COMMA = b"\n /#,"
WINDOWS_NAN = re.compile(rb"1\.#(?:IND|INF|QNAN)\w*|nan\(ind\)")
BLOCK = 1 << 18  # bytes parsed at a time, which stay in the processor's cache
NOT_CORNERS = re.compile(rb"[^-+/\d\s]|\s/|[^\s/][-+]|[-+]\D")


@dataclass(frozen=True)
class Statements:
    """All those of one keyword."""

    path: Path
    lines: Integers
    text: bytes  # a line for each, with spaces for its keyword

    def __len__(self) -> int:
        return len(self.lines)

    def rests(self) -> list[str]:
        return [rest.strip() for rest in self.text.decode().split("\n")[:-1]]

    def items(self) -> list[tuple[int, str]]:
        """Each one's line and rest."""
        return list(zip(self.lines.tolist(), self.rests(), strict=True))

    def before(self, lines: Integers) -> Integers:
        """How many there are above each of these lines."""
        return np.searchsorted(self.lines, lines)

    def in_force(self, lines: Integers, default: str) -> tuple[list[str], Integers]:
        """The distinct rests, and which of them is the last above each of these lines."""
        numbers: dict[str, int] = {}
        found = np.array([numbers.setdefault(rest or default, len(numbers)) for rest in ["", *self.rests()]])
        return list(numbers), found[self.before(lines)]

    def numbers(self, needed: int, defaults: tuple[float, ...] = ()) -> Floats:
        """A row for each. `defaults` fill the optional columns, which are left out if no row has them."""
        width = needed + len(defaults)
        if not self:
            return np.zeros((0, width), np.float32)
        text = WINDOWS_NAN.sub(b"nan", self.text) if b"#" in self.text or b"(" in self.text else self.text
        with suppress(ValueError):  # Nearly always they are all alike.
            rows = np.concatenate([_even_rows(block.text) for block in replace(self, text=text)._blocks()])
            if len(rows) == len(self) and rows.shape[1] >= needed:
                return rows[:, : width if rows.shape[1] >= width else needed]
        rows, used = np.empty((len(self), width), np.float32), needed
        for index, rest in enumerate(io.BytesIO(text)):
            words = rest.partition(b"#")[0].split()
            used = width if len(words) >= width else used
            try:
                given = [float(word) for word in words[:width]]
            except ValueError:
                given = []
            if len(given) < needed:
                raise self._error(index, f"{needed} numbers" if needed > 1 else "numbers")
            rows[index] = given if len(given) == width else [*given[:needed], *defaults]
        return rows[:, :used]

    def corners(self) -> tuple[Integers, Integers]:
        """Every corner as three numbers, with 0 for a missing one; and how many corners each line has."""
        corners, sizes = zip(*(block._corners() for block in self._blocks()), strict=True)
        return np.concatenate(corners, axis=1).T, np.concatenate(sizes)

    def _blocks(self) -> Iterator["Statements"]:
        start, first = 0, 0
        while start < len(self.text):
            text = self.text[start : self.text.find(b"\n", start + BLOCK) + 1 or None]
            count = text.count(b"\n")
            yield Statements(self.path, self.lines[first : first + count], text)
            start, first = start + len(text), first + count

    def _corners(self) -> tuple[Integers, Integers]:
        # The last 0 shows a parse that stops early.
        text = re.sub(rb"#.*", b"", self.text).replace(b"//", b"/0/") + b" 0"
        characters = np.frombuffer(text, np.uint8)
        gaps = (characters <= SPACE) | (characters == SLASH)
        gaps_before = np.flatnonzero(gaps[:-1] & ~gaps[1:])
        values = np.zeros(0, np.int64)
        with suppress(ValueError):
            values = np.fromstring(text.replace(b"/", b" "), np.int64, sep=" ")
        if len(values) != len(gaps_before) or ((characters[:-1] <= SPACE) & (characters[1:] == SLASH)).any():
            wrong = NOT_CORNERS.search(text)
            raise self._error(text.count(b"\n", 0, wrong.start() if wrong else 0), "corners such as 1/2/3")
        firsts = np.flatnonzero(characters[gaps_before] != SLASH)
        counts = np.diff(firsts)
        corners = np.zeros((3, len(counts)), np.int64)
        for part in range(min(3, counts.max(initial=0))):
            corners[part] = values.take(firsts[:-1] + part, mode="clip") * (counts > part)
        ends = np.searchsorted(gaps_before[firsts], np.flatnonzero(characters == NEWLINE))
        return corners, np.diff(ends, prepend=0)

    def _error(self, index: int, expected: str) -> AssetError:
        remedy = "Export the model again; numbers need a decimal point, not a comma."
        return AssetError(f"expected {expected}", self.path, int(self.lines[index]), remedy)


def _even_rows(text: bytes) -> Floats:
    """A ValueError unless every line has as many numbers."""
    characters = np.frombuffer(text, np.uint8).copy()
    blank = characters <= SPACE
    ends = np.flatnonzero(~blank[:-1] & blank[1:]) + 1
    counts = np.diff(np.searchsorted(ends, np.flatnonzero(characters == NEWLINE), "right"), prepend=0)
    if counts.min() == counts.max() > 0:
        characters[ends] = COMMA
        # JSON's parser takes a third of numpy's time, but not every spelling: .5, +1, nan.
        with suppress(msgspec.DecodeError):
            values = msgspec.json.decode(b"[%b]" % characters[: ends[-1]].tobytes(), type=list[float])
            if len(values) == len(ends):  # a decimal comma would give more
                return np.fromiter(values, np.float32, len(values)).reshape(len(counts), -1)
    return np.loadtxt(io.BytesIO(text), np.float32, ndmin=2)


def read_statements(path: Path, lines: str) -> dict[str, Statements]:
    """Those of each keyword, and under "" all others but comments, with their keywords."""
    characters = np.frombuffer(bytearray(lines, "utf-8"), np.uint8)
    breaks = np.flatnonzero(characters == NEWLINE)
    starts, lengths = breaks[:-1] + 1, np.diff(breaks)
    initials = characters[starts]

    def cut_out(rows: Integers) -> Statements:
        # Lines in a row are cut out together.
        firsts, lasts = rows[np.diff(rows, prepend=-2) > 1], rows[np.diff(rows, append=len(starts) + 1) > 1]
        spans = map(slice, starts[firsts].tolist(), (starts[lasts] + lengths[lasts]).tolist())
        text = io.BytesIO()
        text.writelines(map(characters.data.__getitem__, spans))
        return Statements(path, rows + 1, text.getvalue())

    found = {}
    for keyword in KEYWORDS:
        rows = np.flatnonzero(initials == ord(keyword[0]))
        for place, letter in enumerate(keyword[1:], 1):
            rows = rows[characters[starts[rows] + place] == ord(letter)]
        rows = rows[characters[starts[rows] + len(keyword)] <= SPACE]
        for place in range(len(keyword)):
            characters[starts[rows] + place] = SPACE
        found[keyword] = cut_out(rows)
    return found | {"": cut_out(np.flatnonzero((characters[starts] > SPACE) & (initials != HASH)))}
