"""Megabytes of data as the initializer of a C array, without a Python step for each byte."""

from collections.abc import Iterator

from pipeline.formats.c_source import PIECE, string_literal

_LINES_AT_ONCE = 256  # few enough to stay in the processor's cache


class _Spelling:
    """A way to write each of the 256 bytes, applied to whole blocks by `bytes.translate`."""

    def __init__(self, spellings: list[str], per_line: int, before: bytes, after: bytes) -> None:
        self.width = max(map(len, spellings))
        padded = "".join(spelling.ljust(self.width, "\0") for spelling in spellings).encode()
        self.columns = [padded[column :: self.width] for column in range(self.width)]
        self.per_line, self.before, self.after = per_line, before, after

    def lines(self, data: bytes) -> Iterator[bytes]:
        """Every byte is first written at one width, a column at a time; then the padding is deleted."""
        block_size, line_size = self.per_line * _LINES_AT_ONCE, self.per_line * self.width
        for start in range(0, len(data), block_size):
            block = data[start : start + block_size]
            padded = bytearray(len(block) * self.width)
            for column, table in enumerate(self.columns):
                padded[column :: self.width] = block.translate(table)
            lines = [padded[offset : offset + line_size] for offset in range(0, len(padded), line_size)]
            text = self.before + (self.after + self.before).join(lines) + self.after
            yield text.translate(None, b"\0")


_STRINGS = _Spelling([string_literal(bytes([byte]))[1:-1] for byte in range(256)], PIECE, b'"', b'"\n')
_NUMBERS = _Spelling([f"{byte}," for byte in range(256)], 32, b"", b"\n")


def string_lines(data: bytes) -> Iterator[bytes]:
    """Adjacent string literals, one a line. A small text keeps its own lines, for whoever reads the C."""
    if len(data) < 1 << 16 and b"\0" not in data:
        lines = data.splitlines(keepends=True) or [b""]
        return (f"{string_literal(line)}\n".encode() for line in lines)
    return _STRINGS.lines(data)


def number_lines(data: bytes) -> Iterator[bytes]:
    """Lines of numbers, each followed by a comma."""
    return _NUMBERS.lines(data)
