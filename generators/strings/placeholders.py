"""Whether a translation has the placeholders of the text that it translates."""

import re
from collections.abc import Collection
from typing import NamedTuple

# Flags and conversions are those of C, Java, Python, Go and Objective-C together.
CONVERSION = re.compile(
    r"""%(?:(?P<place>[1-9][0-9]{0,3})\$|\((?P<name>\w+)\))?(?P<flags>[-+#0', ]*+)
    (?P<size>(?:\*|[0-9]*+)(?:\.(?:\*|[0-9]*+))?)(?P<length>hh|ll|[hlLjzt])?
    (?P<kind>[diouxXeEfFgGaAcsSpnbrvq@%])|%""",
    re.VERBOSE,
)
KINDS = dict.fromkeys("diouxX", "d") | dict.fromkeys("eEfFgGaA", "f")  # those that take the same argument
# {0}, {name}, {{name}}, ${name}, {0:.1f}, {0,number}, {}
NAMED = re.compile(r"(\{?\{)\s*+([\w.$-]*+)\s*+[}:,!]")
NUMBERED = re.compile(r"%[1-9](?![\w$.])|%[1-9](?=\.\W|\.$)")  # Qt's and RPG Maker's
CHOICE = re.compile(r"\{\s*(\w+)\s*,\s*(?:plural|select|selectordinal|choice)\s*,")  # ICU's
# All that may be a placeholder of any kind.
MARKS = re.compile(r"%(?:\(\w+\))?[-+#' ,.*$0-9hlLjzt]*+.?|\{[^{}]*+")

Arguments = dict[int | str, str]  # printf's kind of argument, by its place or name


class Difference(NamedTuple):
    found: list[str]
    wanted: list[str]
    crashes: bool


def marks_of(text: str) -> list[str]:
    """Texts with equal marks have no `difference`, which is ten times as slow to find."""
    return MARKS.findall(text) if "%" in text or "{" in text else []


def difference(
    forms: list[str],
    originals: list[str],
    is_printf: bool | None,
    is_java: bool,
    markup: Collection[str] = (),
) -> Difference | None:
    """`is_printf` is what a PO file's flag says. One form of a plural may leave out what another has."""
    text, original = "\n".join(forms), "\n".join(originals)
    if is_printf is not False and ("%" in text or "%" in original):
        # "50% damage" is no format, though "% d" is a conversion.
        strict = is_printf or ("%" in original and not any(map(_is_prose, CONVERSION.finditer(original))))
        found, wanted = (_conversions(each, strict) for each in (forms, originals))
        checked = strict or any(wanted) or "%" not in original
        if checked and not _same_arguments(found, wanted, is_java):
            return Difference(_spelled(found), _spelled(wanted), crashes=True)
    if "{" in text or "{" in original or "%" in original:
        found_names, wanted_names = (_names(each, original, markup) for each in (text, original))
        if found_names != wanted_names:
            return Difference(sorted(found_names), sorted(wanted_names), crashes=False)
    return None


def _is_prose(conversion: re.Match[str]) -> bool:
    """A percent sign that was not meant for printf, as in "50% damage", "100%ig" and "50%-os"."""
    if not conversion["kind"] or " " in conversion["flags"]:
        return True
    text, (start, end) = conversion.string, conversion.span()
    return text[start - 1 : start].isdigit() and text[end : end + 1].isalpha() and conversion["kind"] != "%"


def _conversions(forms: list[str], strict: bool) -> list[list[re.Match[str]]]:
    """Those of each form that take an argument, and under `strict` any percent sign that is astray."""
    return [
        [each for each in CONVERSION.finditer(form) if each[0] != "%%" and (strict or not _is_prose(each))]
        for form in forms
    ]


def _same_arguments(found: list[list[re.Match[str]]], wanted: list[list[re.Match[str]]], java: bool) -> bool:
    if [[each[0] for each in form] for form in found] == [[each[0] for each in form] for form in wanted]:
        return True
    passed: Arguments = {}
    for form in wanted:
        passed |= _arguments(form, java)
    used: Arguments = {}
    for form in found:
        arguments = _arguments(form, java)
        places = [place for place in arguments if isinstance(place, int)]
        # C cannot skip an argument, nor mix numbered conversions with others.
        skips = max(places, default=0) > len(places)
        mixes = len({bool(each["place"]) for each in form}) > 1
        if not arguments.items() <= passed.items() or ((skips or mixes) and not java):
            return False
        used |= arguments
    return used == passed


def _arguments(conversions: list[re.Match[str]], java: bool) -> Arguments:
    arguments: Arguments = {}
    taken = 0
    for each in conversions:
        if java and each[0] == "%n":  # a line break
            continue
        if not each["kind"] or each["kind"] == "%":
            return {"": "stray"}
        for _ in range(each["size"].count("*")):
            taken += 1
            arguments[taken] = "d"
        taken += not (each["place"] or each["name"])
        place = each["name"] or int(each["place"] or taken)
        kind = (each["length"] or "") + KINDS.get(each["kind"], each["kind"])
        kind += " " * (" " in each["flags"])  # in "%d% sicher" it is a slip
        arguments[place] = kind if arguments.get(place, kind) == kind else "two kinds"
    return arguments


def _spelled(forms: list[list[re.Match[str]]]) -> list[str]:
    """Those of the forms that differ, for a message."""
    return list(dict.fromkeys(filter(None, (" ".join(each[0] for each in form) for form in forms))))


def _names(text: str, original: str, markup: Collection[str]) -> set[str]:
    names = [(braces, name) for braces, name in NAMED.findall(text) if name not in markup]
    # The branches of a choice are in braces too, and are translated: compare only what chooses.
    if choices := {*CHOICE.findall(original), *CHOICE.findall(text)}:
        return {f"{{{name}}}" for _, name in names if name in choices}
    # Turkish writes 5% as %5.
    numbered = NUMBERED.findall(text) if "%1" in NUMBERED.findall(original) else []
    return {*numbered, *(braces + name + "}" * len(braces) for braces, name in names)}
