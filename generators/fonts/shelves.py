"""A few hundred glyphs on the shelves of one page.

Glyphs have few heights, so this takes only a few percent more area than `pack_rectangles`, and a twentieth
of its time.
"""

import math

from pipeline.sprites.rectangles import Packing, Place, Size

WIDTHS = [0.7 + step / 20 for step in range(16)]  # to try, in sides of a square of the glyphs' area


def pack_on_shelves(sizes: list[Size], max_size: int, padding: int) -> Packing | None:
    """None unless one page holds them."""
    padded = [(width + padding, height + padding) for width, height in sizes]
    side = math.isqrt(sum(map(math.prod, padded)))
    if not 0 < side <= max_size + padding:
        return None
    order = sorted(range(len(sizes)), key=lambda index: sizes[index][::-1], reverse=True)
    queue = [padded[index] for index in order]
    tried = [_shelved(queue, min(int(side * share), max_size + padding)) for share in WIDTHS]
    fitting = [each for each in tried if max(each[0]) <= max_size + padding]
    if not fitting:
        return None
    (width, height), corners = min(fitting, key=lambda each: math.prod(each[0]))
    places = [Place(0, x, y, rotated=False) for _, (x, y) in sorted(zip(order, corners, strict=True))]
    return Packing([(width - padding, height - padding)], places)


def _shelved(queue: list[Size], width: int) -> tuple[Size, list[Size]]:
    """The size of the whole, and each one's corner. Each goes on the first shelf that has room."""
    shelves: list[list[int]] = []  # where the next glyph would go
    corners, bottom = [], 0
    for across, down in queue:
        for shelf in shelves:
            if shelf[0] + across <= width:
                break
        else:
            shelves.append(shelf := [0, bottom])
            bottom += down
        corners.append((shelf[0], shelf[1]))
        shelf[0] += across
    return (max(shelves)[0], bottom), corners
