"""How numbers are written in data files, and how deep their values may nest."""

import re
from dataclasses import dataclass

MAX_DEPTH = 64
INTEGER = re.compile(r"[-+]?[0-9]+")
HEXADECIMAL = re.compile(r"[-+]?0[xX][0-9a-fA-F]+")
REAL = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


@dataclass
class Spelled:
    """A YAML number that would print differently, like 007 or 1.10. As text, it stays as it was written."""

    number: int | float
    text: str
    line: int
    is_code: bool = False  # its field holds text elsewhere, so it is text too
    is_doubtful: bool = False  # it may be a code or a version, which the number would spoil
