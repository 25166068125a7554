"""The CSS cascade, worked out here so that resvg sees one plain value for each property."""

import functools
from xml.etree.ElementTree import Element, SubElement

from . import lacking, values
from .elements import LINKS, LeaveOut, by_link, link_of, name_of
from .lacking import Properties
from .sheets import Declaration, match_sheets, read_style

_MARKERS = ("marker-start", "marker-mid", "marker-end")
_INHERITED = {"fill": "black", "stroke": "none", "color": "black", "visibility": "visible"}  # and at first
_INHERITED |= {"fill-opacity": "1", "stroke-opacity": "1", "fill-rule": "nonzero", "clip-rule": "nonzero"}
_INHERITED |= {"stroke-width": "1", "stroke-dasharray": "none", "stroke-dashoffset": "0"}
_INHERITED |= {"stroke-linecap": "butt", "stroke-linejoin": "miter", "stroke-miterlimit": "4"}
_INHERITED |= dict.fromkeys(_MARKERS, "none")
_INHERITED |= {"shape-rendering": "auto", "image-rendering": "auto", "paint-order": "normal"}
_INHERITED |= {"color-interpolation-filters": "linearRGB", "color-interpolation": "sRGB", "font-size": "16"}
_ATTRIBUTES = {*_INHERITED, *values.COLOURS, *values.LENGTHS} - {"background-color"}
_ATTRIBUTES |= {"opacity", "stop-opacity", "flood-opacity", "display", "overflow", "filter", "clip-path"}
_ATTRIBUTES |= {"mask", "mask-type", "transform-origin", "vector-effect", "clip"}
_DRAWN = _ATTRIBUTES - {"vector-effect", "clip"}
_DRAWN |= {"mix-blend-mode", "isolation", "d", "background-color", *values.TRANSFORMS}
_ALIASES = {"background": "background-color", "mask-image": "mask", "-webkit-mask": "mask"}
_ALIASES |= {"-webkit-mask-image": "mask", "-webkit-clip-path": "clip-path", "-webkit-filter": "filter"}
_ALIASES |= {"-webkit-transform": "transform", "-webkit-transform-origin": "transform-origin"}
_DROPPED = {"style", "class", "id", *LINKS, "requiredFeatures"}  # browsers pass every such test
_OWN_TRANSFORM = {"linearGradient": "gradientTransform", "radialGradient": "gradientTransform"}
_OWN_TRANSFORM |= {"pattern": "patternTransform"}
# resvg takes these only from a `style`, and the rest as attributes too.
_STYLE_ONLY = ("mix-blend-mode", "isolation", "image-rendering")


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
        self.ids = {target: link[1:] for link, target in self.targets.items()}  # resvg would take the last
        self.read_style = functools.cache(lambda text: read_style(text, leave_out))
        self.plain_value = functools.cache(values.plain_value)
        self.clones: dict[object, Element] = {}

    def copy(self, element: Element, inherited: Properties, keep_ids: bool = True) -> Element:
        """`inherited` holds the variables that the element's parent has, and what `lacking` passes down."""
        declarations = self._declarations(element)
        if variables := {name: value for name, value, _ in declarations if name.startswith("--")}:
            known = inherited | variables
            inherited = inherited | {name: values.substitute(text, known) for name, text in variables.items()}
        properties = self._choose(element, declarations, inherited)
        inherited = lacking.pass_down(element, properties, inherited)
        for what in lacking.find(element, properties, inherited, self.targets):
            self.leave_out(what)
        self._mend_links(element, properties)
        kept = {name: v for name, v in element.items() if name not in _ATTRIBUTES and name not in _DROPPED}
        if keep_ids and element in self.ids:
            kept["id"] = self.ids[element]
        if link := link_of(element):
            kept["href"] = link
        if name_of(element) in _OWN_TRANSFORM and "transform" in properties:
            kept[_OWN_TRANSFORM[name_of(element)]] = properties.pop("transform")
        plain = Element(element.tag, kept | _as_attributes(properties, element.get("transform")))
        if name_of(element) == "use":
            _place_symbol(plain, self.targets.get(link, element))
            self._pass_variables(plain, inherited)
        plain.extend(
            [self.copy(child, inherited, keep_ids) for child in element if name_of(child) != "style"]
        )
        return plain

    def _mend_links(self, element: Element, properties: Properties) -> None:
        """Where resvg would follow a link otherwise than a browser."""
        if (link := lacking.link_in(properties.get("filter", ""))) and link not in self.targets:
            del properties["filter"]  # a browser then draws the element unfiltered, and resvg not at all
        if name_of(element) == "mask":
            properties.pop("mask", None)
        for name in "fill", "stroke":
            paint, _, fallback = properties.get(name, "").partition(" ")
            server = self.targets.get(lacking.link_in(paint), element)
            if fallback and name_of(server).endswith("Gradient") and not (len(server) or link_of(server)):
                properties[name] = paint  # a gradient without stops paints nothing, and not its fallback

    def _declarations(self, element: Element) -> list[Declaration]:
        """Weakest first."""
        styled = self.matched.get(element, []) + self.read_style(element.get("style", ""))
        attributes = [
            Declaration(name, value.strip()) for name, value in element.items() if name in _ATTRIBUTES
        ]
        styled.sort(key=lambda each: each.important)
        # The drawing's size is that of its attributes: its CSS says how to fit it into a page.
        ignored = ("width", "height") if element is self.root else ()
        return attributes + [
            Declaration(name, each.value)
            for each in styled
            if each.name not in ignored
            for name in (_MARKERS if each.name == "marker" else [_ALIASES.get(each.name, each.name)])
        ]

    def _choose(self, element: Element, declarations: list[Declaration], inherited: Properties) -> Properties:
        """Each property's strongest value that can be drawn, so a fallback beside newer CSS is used."""
        chosen: Properties = {}
        lost: Properties = {}
        for name, text, _ in reversed(declarations):
            if name in chosen or (name == "background-color" and element is not self.root):
                continue
            if name not in _DRAWN:
                chosen[name] = text
                continue
            text = values.substitute(text, inherited) or "unset"
            if "rem" in text and self._sets_font_size:
                self.leave_out("the font size that its `rem` lengths refer to")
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

    def _pass_variables(self, use: Element, inherited: Properties) -> None:
        """What a <use> shows takes its variables from the <use>, so it needs a copy of its own."""
        variables = {name: value for name, value in inherited.items() if name.startswith("--")}
        if (target := self.targets.get(link_of(use))) is not None and self._has_variables:
            key = target, frozenset(variables.items())
            if key not in self.clones:
                clone = self.copy(target, variables, keep_ids=False)
                clone.set("id", f"clone.of.use.{len(self.clones)}")
                self.clones[key] = clone
            use.set("href", f"#{self.clones[key].get('id')}")

    @functools.cached_property
    def _sets_font_size(self) -> bool:
        return any(each.name == "font-size" for each in self._declarations(self.root))

    @functools.cached_property
    def _has_variables(self) -> bool:
        return any(one.name.startswith("--") for each in self.root.iter() for one in self._declarations(each))


def _place_symbol(use: Element, symbol: Element) -> None:
    """resvg takes a symbol's place and size only from its <use>."""
    if name_of(symbol) == "symbol":
        use.attrib = {name: size for name, size in symbol.items() if name in ("width", "height")} | use.attrib
        for name in "x", "y":
            if shift := values.pixels(symbol.get(name, "")):
                use.set(name, str(shift + values.pixels(use.get(name, ""))))


def _as_attributes(properties: Properties, transform: str | None) -> Properties:
    attributes = {name: value for name, value in properties.items() if name in _DRAWN}
    if transform:
        attributes.setdefault("transform", transform)
    if steps := [attributes.pop(name) for name in values.TRANSFORMS if name in attributes]:
        attributes["transform"] = " ".join(steps)
    if style := [f"{name}:{attributes.pop(name)}" for name in _STYLE_ONLY if name in attributes]:
        attributes["style"] = ";".join(style)
    return attributes
