"""What resvg draws otherwise than a browser, depending on the size of the picture's pixels."""

import base64
import copy
import io
import math
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from .elements import by_link, link_of, name_of
from .places import Matrix, find_places, size_of, whole_pattern, zoom_of
from .values import pixels

_PNG = "data:image/png;base64,"


def png_link(picture: Image.Image) -> str:
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return _PNG + base64.b64encode(png.getvalue()).decode()


def fit_to_pixels(root: Element) -> Element:
    """`root` has plain styles, and its size in pixels. It is left as it is."""
    if not any(name_of(each) in ("image", "filter", "pattern") for each in root.iter()):
        return root
    root = copy.deepcopy(root)
    styles = " ".join(each.get("style", "") for each in root.iter())
    is_smooth = not any(word in styles for word in ("pixelated", "crisp-edges", "optimizeSpeed"))
    places, targets = find_places(root), by_link(root)
    patterns = {each: whole_pattern(each, targets)[0] for each in places if name_of(each) == "pattern"}
    for element, matrices in places.items():
        known = [matrix for matrix in matrices if np.isfinite(matrix).all()]
        if name_of(element) == "image" and is_smooth and len(known) == len(matrices):
            _shrink(element, known)
        elif name_of(element) == "filter" and known:
            _cover_last_pixels(element, known)
            _scale_relief(element, known[0])
        elif name_of(element) == "pattern" and known:
            _fill_whole_pixels(element, patterns[element], known)
    return root


def _shrink(image: Element, matrices: list[Matrix]) -> None:
    """resvg reads only the nearest few pixels of a bitmap, so a large one would lose its thin lines."""
    if not link_of(image).startswith(_PNG):
        return
    picture = Image.open(io.BytesIO(base64.b64decode(link_of(image).removeprefix(_PNG))))
    width, height = size_of({"width": str(picture.width), "height": str(picture.height)} | image.attrib)
    across, down = width / picture.width, height / picture.height
    share = max(across, down) * max(max(zoom_of(matrix)) for matrix in matrices)
    if image.get("preserveAspectRatio") == "none":
        share = max(max(x * across, y * down) for x, y in map(zoom_of, matrices))
    if share <= 0.5 and across > 0 and down > 0 and ("width" in image.attrib) == ("height" in image.attrib):
        size = max(1, round(picture.width * share)), max(1, round(picture.height * share))
        image.attrib |= {"width": str(width), "height": str(height)}
        image.set("href", png_link(picture.resize(size, Image.Resampling.BOX)))
        if math.isclose(across, down, rel_tol=0.001):
            image.set("preserveAspectRatio", "none")  # or the rounded size would leave a gap


def _cover_last_pixels(effect: Element, matrices: list[Matrix]) -> None:
    """resvg moves a region back to a whole pixel, which cuts its far edges. Figma's regions fit tightly."""
    if effect.get("filterUnits") != "userSpaceOnUse":
        return
    for axis, (start, side) in enumerate([("x", "width"), ("y", "height")]):
        corner, length = pixels(effect.get(start, "")), pixels(effect.get(side, ""))
        upright = [
            (m[axis, axis], m[axis, 2]) for m in matrices if m[axis, axis] > 0 and not m[axis, 1 - axis]
        ]
        if length > 0 and upright:
            moved = max((corner * zoom + shift + 0.001) % 1 / zoom - 0.002 / zoom for zoom, shift in upright)
            effect.set(side, str(length + max(moved, 0)))


def _scale_relief(effect: Element, matrix: Matrix) -> None:
    """resvg takes the height of a lit surface in pixels, so a bevel would flatten as the picture grows."""
    for step in effect:
        if name_of(step).endswith("Lighting"):
            step.set("surfaceScale", str(pixels(step.get("surfaceScale", "1")) * max(zoom_of(matrix))))


def _fill_whole_pixels(pattern: Element, given: dict[str, str], tiles: list[Matrix]) -> None:
    """resvg rounds a tile to whole pixels but not its content, which is cut, leaves a seam or vanishes."""
    in_place = given.get("patternUnits") == "userSpaceOnUse"
    stretch = []
    for sides in zip(*map(zoom_of, tiles), strict=True):
        least = min(sides) or 1
        is_needed = least < 0.5 or (in_place and max(sides) - least < 0.01)
        stretch.append(max(1, round(least)) / least if is_needed else 1)
    if any(tile[0, 1] or tile[1, 0] for tile in tiles) and not math.isclose(*stretch):
        stretch = [max(stretch) if max(stretch) > 2 else 1] * 2  # resvg mixes up the sides of a turned tile
    x, y = (pixels(given.get(name, "")) * in_place for name in "xy")
    added = f" translate({x} {y}) scale({stretch[0]} {stretch[1]}) translate({-x} {-y})"
    pattern.set("patternTransform", given["patternTransform"] + added)
