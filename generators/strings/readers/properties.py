"""Java's `.properties` files, as `java.util.Properties` reads them."""

import re
from pathlib import Path

from pipeline import AssetError
from pipeline.formats.text import read_text

from ..catalogue import Catalogue

# A comment, or a key and its value, which a backslash continues on the next line.
LINE = re.compile(r"[ \t\f]*+(?:[#!].*|((?:[^\\\n]++|\\(?s:.)?)*+))\n?")
CONTINUATION = re.compile(r"(\\\\)|\\(?:\n[ \t\f]*|\Z)")
KEY = re.compile(r"[ \t\f]*+((?:[^\\=: \t\f]++|\\.)*+)[ \t\f]*+[=:]?[ \t\f]*+")
ESCAPE = re.compile(r"((?:\\u[0-9a-fA-F]{4})+)|\\(.)")
ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}


def read_properties(path: Path, encoding: str) -> Catalogue:
    def meaning(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[1].replace("\\u", "")).decode("utf-16-be", "surrogatepass")
        if escape[2] == "u":
            remedy = "For a backslash, write two."
            raise AssetError("\\u is not followed by four hexadecimal digits", path, number, remedy)
        return ESCAPED.get(escape[2], escape[2])

    def unescaped(text: str) -> str:
        if "\\" not in text:
            return text
        only_breaks = text.count("\\") == text.count("\\n")  # as in most texts
        return text.replace("\\n", "\n") if only_breaks else ESCAPE.sub(meaning, text)

    catalogue = Catalogue()
    number = 1
    for line in LINE.findall(read_text(path, encoding or "latin-1")):
        continued = line.count("\n")
        if continued or line.endswith("\\"):
            line = CONTINUATION.sub(r"\1", line)
        if line and (found := KEY.match(line)):
            key, text = found[1], line[found.end() :]
            catalogue.add(unescaped(key) if "\\" in key else key, unescaped(text), path, number)
        number += 1 + continued
    return catalogue
