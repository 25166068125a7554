"""Tiled's XML files, reshaped into its JSON form so that one reader serves both."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from pipeline import AssetError

from .documents import SAVE_AGAIN
from .limits import TAGS, refuse_above

Node = dict[str, Any]

LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
LISTED_UNDER = {"object": "objects", "tile": "tiles", "wangcolor": "colors", "wangtile": "wangtiles"}
WRAPPERS = {"animation", "wangsets", "terraintypes"}


def parse_tmx(text: str, path: Path) -> Node:
    if "<!ENTITY" in text or "<!ATTLIST" in text:
        problem = "the file defines XML entities or attributes, which Tiled never does"
        raise AssetError(problem, path, remedy=SAVE_AGAIN)
    refuse_above(TAGS, text.count("<") - text.count("</"), path)
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        message = f"this is not valid XML: {ErrorString(error.code)}"
        raise AssetError(message, path, error.position[0], SAVE_AGAIN) from None
    return _node(root) | {"type": root.tag}


def _node(element: Element) -> Node:
    node: Node = dict(element.attrib)

    def append(key: str, child: Node) -> None:
        if not isinstance(node.setdefault(key, []), list):
            node[key] = []
        node[key].append(child)

    for child in element:
        tag = child.tag
        if element.tag == "template" or (element.tag, tag) == ("tile", "objectgroup"):
            node[tag] = _node(child)
        elif tag in LAYER_TYPES:
            append("layers", _node(child) | {"type": LAYER_TYPES[tag]})
        elif tag == "tileset":
            append("tilesets", _node(child))
        elif tag in LISTED_UNDER:
            append(LISTED_UNDER[tag], _node(child))
        elif tag in WRAPPERS:
            node[tag] = [_node(item) for item in child]
        elif tag == "properties":
            node[tag] = [_property(item) for item in child]
        elif tag == "data":
            node |= _layer_data(child)
        elif tag == "image":
            node |= _image(child)
        elif tag in ("ellipse", "capsule", "point"):
            node[tag] = True
        elif tag in ("polygon", "polyline"):
            pairs = (point.partition(",") for point in child.get("points", "").split())
            node[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag == "text":
            node[tag] = _node(child) | {"text": child.text or ""}
        else:
            node[tag] = _node(child)
    return node


def _property(element: Element) -> Node:
    node: Node = dict(element.attrib)
    if element.get("type") == "class":
        # JSON leaves out the members' types; as a list they keep them.
        node["members"] = [_property(member) for member in element.iterfind("properties/property")]
    elif element.get("type") == "list":
        node["value"] = [_property(item) for item in element]
    else:
        node.setdefault("value", element.text or "")
    return node


def _layer_data(element: Element) -> Node:
    def cells(holder: Element) -> object:
        return holder.text or "" if element.get("encoding") else [tile.get("gid", 0) for tile in holder]

    chunks = [chunk.attrib | {"data": cells(chunk)} for chunk in element.iterfind("chunk")]
    return element.attrib | ({"chunks": chunks} if chunks else {"data": cells(element)})


def _image(element: Element) -> Node:
    node = {"image": element.get("source", ""), "transparentcolor": element.get("trans", "")}
    if (data := element.findtext("data")) is not None:
        node["image"] = f"data:;base64,{data}"
    return node
