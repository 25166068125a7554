"""The CSS cascade, worked out here so that resvg sees one plain value for each property."""

import functools
from xml.etree.ElementTree import Element, SubElement

from . import values
from .elements import LINKS, LeaveOut, by_link, link_of, name_of
from .sheets import Declaration, match_sheets, read_style

_INHERITED = {"fill": "black", "stroke": "none", "color": "black", "visibility": "visible"}  # and at first
_INHERITED |= {"fill-opacity": "1", "stroke-opacity": "1", "fill-rule": "nonzero", "clip-rule": "nonzero"}
_INHERITED |= {"stroke-width": "1", "stroke-dasharray": "none", "stroke-dashoffset": "0"}
_INHERITED |= {"stroke-linecap": "butt", "stroke-linejoin": "miter", "stroke-miterlimit": "4"}
_INHERITED |= dict.fromkeys(("marker", "marker-start", "marker-mid", "marker-end"), "none")
_INHERITED |= {"shape-rendering": "auto", "image-rendering": "auto", "paint-order": "normal"}
_INHERITED |= {"color-interpolation-filters": "linearRGB", "color-interpolation": "sRGB", "font-size": "16"}
_ATTRIBUTES = {*_INHERITED, *values.COLOURS, *values.LENGTHS} - {"marker", "background-color"}
_ATTRIBUTES |= {"opacity", "stop-opacity", "flood-opacity", "display", "overflow", "filter", "clip-path"}
_ATTRIBUTES |= {"mask", "mask-type", "transform-origin", "vector-effect", "clip"}
_DRAWN = _ATTRIBUTES - {"vector-effect", "clip"}
_DRAWN |= {"marker", "mix-blend-mode", "isolation", "d", "background-color", *values.TRANSFORMS}
_ALIASES = {"background": "background-color", "mask-image": "mask", "-webkit-mask": "mask"}
_ALIASES |= {"-webkit-mask-image": "mask", "-webkit-clip-path": "clip-path", "-webkit-filter": "filter"}
_ALIASES |= {"-webkit-transform": "transform", "-webkit-transform-origin": "transform-origin"}
# Properties that a browser draws and resvg does not, and the values with which they change nothing.
_LACKING = {"animation", "animation-name", "backdrop-filter", "background-image", "offset-path", "zoom"}
_LACKING |= {"clip", "mask-mode", "mask-composite", "perspective", "box-shadow", "outline", "border"}
_LACKING |= {"border-radius", "all"}
_NEUTRAL = {"none", "auto", "normal", "initial", "unset", "inherit", "0", "0px", "1", "match-source", "add"}
_STYLE_ONLY = (
    "marker",
    "mix-blend-mode",
    "isolation",
    "image-rendering",
)  # resvg takes the rest as attributes

Properties = dict[str, str]


def with_plain_styles(root: Element, leave_out: LeaveOut) -> Element:
    """A copy of the drawing with no style sheets, variables or newer CSS."""
    cascade = _Cascade(root, leave_out)
    plain = cascade.copy(root, {})
    SubElement(plain, root.tag.removesuffix("svg") + "defs").extend(cascade.clones.values())
    return plain


class _Cascade:
    def __init__(self, root: Element, leave_out: LeaveOut) -> None:
        self.root, self.leave_out = root, leave_out
        self.matched, self.targets = match_sheets(root, leave_out), by_link(root)
        self.read_style = functools.cache(lambda text: read_style(text, leave_out))
        self.plain_value = functools.cache(values.plain_value)
        self.clones: dict[object, Element] = {}

    def copy(self, element: Element, inherited: Properties, keep_ids: bool = True) -> Element:
        """`inherited` holds the variables that the element's parent has, and its stroke."""
        declarations = self._declarations(element)
        if variables := {name: value for name, value, _ in declarations if name.startswith("--")}:
            known = inherited | variables
            inherited = inherited | {name: values.substitute(text, known) for name, text in variables.items()}
        properties = self._choose(element, declarations, inherited)
        for name in ("stroke", "stroke-dasharray"):
            if properties.get(name, "inherit") != "inherit":
                inherited = inherited | {name: properties[name]}
        self._warn_of_lacking(element, properties, inherited)
        dropped = {"style", "class"} if keep_ids else {"style", "class", "id"}
        kept = {name: v for name, v in element.items() if name not in _ATTRIBUTES and name not in dropped}
        plain = Element(element.tag, kept | _as_attributes(properties))
        if name_of(element) == "use":
            self._pass_variables(plain, inherited)
        plain.extend(
            [self.copy(child, inherited, keep_ids) for child in element if name_of(child) != "style"]
        )
        return plain

    def _declarations(self, element: Element) -> list[Declaration]:
        """Weakest first."""
        styled = self.matched.get(element, []) + self.read_style(element.get("style", ""))
        attributes = [
            Declaration(name, value.strip()) for name, value in element.items() if name in _ATTRIBUTES
        ]
        return attributes + sorted(styled, key=lambda each: each.important)

    def _choose(self, element: Element, declarations: list[Declaration], inherited: Properties) -> Properties:
        """Each property's strongest value that can be drawn, so a fallback beside newer CSS is used."""
        chosen: Properties = {}
        lost: Properties = {}
        for name, text, _ in reversed(declarations):
            name = _ALIASES.get(name, name)
            if name in chosen or (name == "background-color" and element is not self.root):
                continue
            if name not in _DRAWN:
                chosen[name] = text
                continue
            text = values.substitute(text, inherited) or "unset"
            if text in ("unset", "revert", "initial"):
                chosen[name] = _INHERITED.get(name, "") if text == "initial" else ""
            elif (value := self.plain_value(name, text)) is None:
                lost.setdefault(name, text)
            elif value:
                chosen[name] = value
        for name, text in lost.items():
            if name not in chosen or name not in values.COLOURS:
                self.leave_out(f"`{name}: {text[:80]}`")
        return {name: value for name, value in chosen.items() if value}

    def _warn_of_lacking(self, element: Element, properties: Properties, inherited: Properties) -> None:
        lacking = [name for name in properties if name in _LACKING and properties[name] not in _NEUTRAL]
        stroked = inherited.get("stroke", "none") != "none"
        if stroked and properties.get("vector-effect", "none") != "none":
            lacking.append("vector-effect")
        moved = "transform" in element.attrib or not properties.keys().isdisjoint(values.TRANSFORMS)
        if moved and properties.get("transform-box", "view-box") != "view-box":
            lacking.append("transform-box")
        for name in lacking:
            self.leave_out(f"`{name}: {properties[name][:80]}`")
        if "pathLength" in element.attrib and inherited.get("stroke-dasharray", "none") != "none":
            self.leave_out("the scale that `pathLength` gives its dashes")

    def _pass_variables(self, use: Element, inherited: Properties) -> None:
        """What a <use> shows takes its variables from the <use>, so it needs a copy of its own."""
        variables = {name: value for name, value in inherited.items() if name.startswith("--")}
        if (target := self.targets.get(link_of(use))) is not None and self._has_variables:
            key = target, frozenset(variables.items())
            if key not in self.clones:
                clone = self.copy(target, variables, keep_ids=False)
                clone.set("id", f"clone.of.use.{len(self.clones)}")
                self.clones[key] = clone
            use.attrib.pop(LINKS[1], None)
            use.set("href", f"#{self.clones[key].get('id')}")

    @functools.cached_property
    def _has_variables(self) -> bool:
        return any(one.name.startswith("--") for each in self.root.iter() for one in self._declarations(each))


def _as_attributes(properties: Properties) -> Properties:
    attributes = {name: value for name, value in properties.items() if name in _DRAWN}
    if steps := [attributes.pop(name) for name in values.TRANSFORMS if name in attributes]:
        attributes["transform"] = " ".join(steps)
    if style := [f"{name}:{attributes.pop(name)}" for name in _STYLE_ONLY if name in attributes]:
        attributes["style"] = ";".join(style)
    return attributes
