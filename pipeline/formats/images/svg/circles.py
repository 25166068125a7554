"""Definitions that are drawn with each other. resvg would follow them until it crashed, or for ever."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from xml.etree.ElementTree import Element

from pipeline.errors import AssetError

from .elements import SHAPES, link_of, name_of
from .values import URL

_MAY_NAME_THEMSELVES = {"mask", "clipPath", "marker"}  # resvg sees that; an inner stroke is made so
_DEFINITIONS = {*_MAY_NAME_THEMSELVES, "pattern", "filter", "linearGradient", "radialGradient"}
_EFFECTS = ("mask", "clip-path", "filter", "marker-start", "marker-mid", "marker-end")


def refuse_circles(path: Path, root: Element) -> None:
    """`root` has plain styles."""
    targets = {f"#{each.get('id')}": each for each in root.iter() if "id" in each.attrib}
    needs: dict[Element, set[Element]] = defaultdict(set)  # what each definition is drawn with
    shown: set[tuple[object, ...]] = set()

    def visit(element: Element, owner: Element | None, paints: tuple[str, ...]) -> None:
        name = name_of(element)
        owner = element if name in _DEFINITIONS else owner
        own = element.get("fill", "inherit"), element.get("stroke", "inherit")
        paints = tuple(old if new == "inherit" else new for old, new in zip(paints, own, strict=True))
        if owner is not None:
            values = [element.get(effect, "") for effect in _EFFECTS]
            values += paints if name in SHAPES and name_of(owner) != "clipPath" else ()
            links = URL.findall(" ".join(values)) + [link_of(element)] * (owner is element)
            needs[owner] |= {targets[link] for link in links if link in targets}
            target = targets.get(link_of(element)) if name in ("use", "feImage") else None
            if target is not None and (owner, target, paints) not in shown:
                shown.add((owner, target, paints))
                visit(target, owner, paints)
        for child in element:
            visit(child, owner, paints)

    visit(root, None, ("", ""))
    for owner, needed in needs.items():
        if name_of(owner) in _MAY_NAME_THEMSELVES:
            needed.discard(owner)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        first = error.args[1][0]
        problem = f"the <{name_of(first)}> '#{first.get('id')}' is drawn with itself"
        raise AssetError(problem, path, remedy="Remove the link that leads back to it.") from None
