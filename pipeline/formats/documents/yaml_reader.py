"""YAML 1.2 from the parser's events. PyYAML's loaders read `NO` as false and let aliases explode."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from pipeline.errors import AssetError
from pipeline.formats.documents.values import HEXADECIMAL, INTEGER, MAX_DEPTH, REAL, Spelled
from pipeline.formats.syntax import CORRECT_IT, syntax_error

MAX_REPEATED = 20_000_000  # what aliases may add, in characters
VALUE_COST = 20  # each value counts as this many, beside its text
WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
OCTAL = re.compile(r"0o[0-7]+")
CODE = re.compile(r"0[0-9]+|[0-9]+[eE][0-9]+")  # among text, nobody means 007 or 1e3 as a number
PADDED = re.compile(r"0[0-9]+")
STANDARD = "tag:yaml.org,2002:"
TAGS = {
    STANDARD + name
    for name in (
        "str",
        "int",
        "float",
        "bool",
        "null",
        "timestamp",
        "seq",
        "map",
        "omap",
        "pairs",
        "set",
        "merge",
    )
}


def _resolve(text: str) -> Any:
    """What a value without quotes means."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if INTEGER.fullmatch(text):
        return int(text)
    if HEXADECIMAL.fullmatch(text) or OCTAL.fullmatch(text):
        return int(text, 0)
    return float(text) if REAL.fullmatch(text) else text


class YamlReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.anchors: dict[str, tuple[Any, int]] = {}  # each with its size
        self.size = self.repeated = 0
        self.text_fields: set[str] = set()
        self.spelled: list[tuple[str, Spelled]] = []  # each with its field
        self.fractions: set[tuple[str, float]] = set()  # those that are written as they print

    def read(self, text: str) -> Any:
        """The document, or a list of them if the file has several."""
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        documents: list[Any] = []
        try:
            for event in self.events:
                if isinstance(event, yaml.NodeEvent):
                    documents.append(self._value(event, "", 0))
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            line = mark.line + 1 if mark else 1
            remedy = CORRECT_IT
            if text.split("\n")[min(line - 1, text.count("\n"))].lstrip(" ").startswith("\t"):
                remedy = "Indent with spaces: YAML allows no tabs there."
            raise syntax_error("YAML", problem, text, self.path, line, remedy) from None
        for field, value in self.spelled:
            value.is_code = field in self.text_fields and bool(CODE.fullmatch(value.text))
            has_twin = (
                value.text == f"{value.number}".ljust(len(value.text), "0")
                and (field, value.number) in self.fractions
            )
            value.is_doubtful = has_twin or bool(PADDED.fullmatch(value.text))
        documents = [document for document in documents if document is not None]
        return documents[0] if len(documents) == 1 else documents or None

    def _error(self, event: Any, message: str, remedy: str) -> AssetError:
        return AssetError(message, self.path, event.start_mark.line + 1, remedy)

    def _value(self, event: Any, field: str, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if depth > MAX_DEPTH:
            raise RecursionError
        if event.tag and event.tag not in TAGS:
            tag = event.tag.replace(STANDARD, "!!")
            raise self._error(event, f"the tag {tag} has no meaning here", "Make it a field instead.")
        start = self.size
        self.size += VALUE_COST
        value: Any
        if kind is yaml.ScalarEvent:
            value = self._scalar(event, field)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth)
        else:
            value = []
            while type(item := next(self.events)) is not yaml.SequenceEndEvent:
                value.append(self._value(item, field, depth + 1))
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - start
        return value

    def _scalar(self, event: Any, field: str) -> Any:
        text = event.value
        self.size += len(text)
        if not event.style and ":\xa0" in text:
            raise self._error(event, "a no-break space follows a colon", "Use an ordinary space, or quotes.")
        quoted = event.tag == STANDARD + "str" if event.tag else event.style
        value = text if quoted else _resolve(text)
        if event.tag == STANDARD + "float" and type(value) is int:
            return float(value)
        if type(value) is str:
            self.text_fields.add(field)
        elif type(value) in (int, float) and str(value) != text:
            value = Spelled(value, text, event.start_mark.line + 1)
            self.spelled.append((field, value))
        elif type(value) is float and value % 1:
            self.fractions.add((field, value))
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = event.value if type(event) is yaml.ScalarEvent else self._value(event, "", depth + 1)
            if type(key) is not str:
                raise self._error(event, "this key is not text", "Use a name or a number as the key.")
            if key in members:
                raise self._error(event, f"the key '{key}' appears twice", "Remove one of them.")
            if type(event) is yaml.ScalarEvent:
                self._value(event, "", depth)  # for its anchor and its size
            if key != "<<" or getattr(event, "style", None):  # in quotes, it is a key like any other
                members[key] = self._value(next(self.events), key, depth + 1)
                continue
            bases = self._value(next(self.events), key, depth + 1)
            for base in bases if isinstance(bases, list) else [bases]:
                if not isinstance(base, dict):
                    raise self._error(event, "<< can only merge mappings", "Refer to a mapping's anchor.")
                inherited |= {key: value for key, value in base.items() if key not in inherited}
        return inherited | members

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            remedy = f"Define &{event.anchor} above, and outside the value that uses it."
            raise self._error(event, f"*{event.anchor} refers to nothing", remedy)
        value, size = self.anchors[event.anchor]
        self.size += size
        self.repeated += size
        if self.repeated > MAX_REPEATED:
            raise self._error(
                event, "aliases repeat more than a million values", "Refer to shared data by id."
            )
        return value
