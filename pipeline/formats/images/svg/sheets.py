"""CSS text: the declarations of a `style` attribute, and the rules of <style> elements."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import tinycss2

from .elements import LeaveOut, name_of

_PLAIN = re.compile(r"[^\\\"'(){}\[\]!/@]*")
# The drawing is shown on a screen, with a light theme.
_MEDIA = {"all": True, "screen": True, "print": False, "speech": False}
_MEDIA |= {"(prefers-color-scheme:light)": True, "(prefers-color-scheme:dark)": False}
_MEDIA |= {"(prefers-reduced-motion:reduce)": False, "(prefers-reduced-motion)": False}
_MEDIA |= {"(prefers-reduced-motion:no-preference)": True, "(forced-colors:active)": False}


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool = False


def read_style(text: str, leave_out: LeaveOut) -> list[Declaration]:
    if _PLAIN.fullmatch(text):  # most are, and an editor may write thousands
        pairs = (each.partition(":") for each in text.split(";"))
        return [Declaration(_folded(name.strip()), value.strip()) for name, _, value in pairs if value]
    return _declarations(text, leave_out)


def match_sheets(root: Element, leave_out: LeaveOut) -> dict[Element, list[Declaration]]:
    """What the drawing's style sheets declare for each element, weakest first."""
    sheets = [each for each in root.iter() if name_of(each) == "style"]
    if not sheets:
        return {}
    import cssselect2

    matcher = cssselect2.Matcher()
    layers: dict[str, int] = {}

    def add(rules: Iterable[Any], layer: float) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except cssselect2.SelectorError:
                    leave_out(f"the CSS rule for `{tinycss2.serialize(rule.prelude).strip()}`")
                    continue
                declarations = _declarations(rule.content, leave_out)
                for selector in selectors:
                    matcher.add_selector(selector, (layer, declarations))
            elif rule.type == "at-rule":
                keyword, condition = rule.lower_at_keyword, tinycss2.serialize(rule.prelude).strip()
                inner = tinycss2.parse_rule_list(rule.content or [])
                if keyword == "layer":
                    ranks = [layers.setdefault(name.strip(), len(layers)) for name in condition.split(",")]
                    add(inner, ranks[0])
                elif _holds(keyword, condition, leave_out):
                    add(inner, layer)

    for sheet in sheets:
        if sheet.get("type", "") in ("", "text/css") and _holds("media", sheet.get("media", ""), leave_out):
            add(tinycss2.parse_stylesheet("".join(sheet.itertext())), float("inf"))
    matched = {}
    for each in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        found = [payload for _, _, pseudo, payload in matcher.match(each) if not pseudo]
        found.sort(key=lambda payload: payload[0])
        matched[each.etree_element] = [one for _, declarations in found for one in declarations]
    return matched


def _holds(keyword: str, condition: str, leave_out: LeaveOut) -> bool:
    """Whether the rules inside an at-rule apply."""
    if keyword == "supports":
        return not condition.startswith("not")
    if keyword == "media":
        queries = [re.split(r"\band\b", query) for query in (condition or "all").lower().split(",")]
        answers = [[_MEDIA.get("".join(test.split()).removeprefix("only")) for test in q] for q in queries]
        if any(map(all, answers)):
            return True
        if all(False in each for each in answers):
            return False
    if keyword in ("media", "container", "scope", "property") or (
        keyword == "import" and "font" not in condition  # fonts matter only to live text, which is refused
    ):
        leave_out(f"the CSS of `@{keyword} {condition[:80]}`")
    return False


def _declarations(source: Any, leave_out: LeaveOut) -> list[Declaration]:
    found = []
    for each in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if each.type == "declaration":
            value = tinycss2.serialize(token for token in each.value if token.type != "comment")
            found.append(Declaration(_folded(each.name), value.strip(), each.important))
        elif each.type != "error":
            leave_out("its nested CSS rules")
    return found


def _folded(name: str) -> str:
    return name if name.startswith("--") else name.lower()
