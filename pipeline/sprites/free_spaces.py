"""What is left of a page while rectangles are placed on it, kept as the MaxRects method keeps it."""

from bisect import bisect_left, insort

Space = tuple[int, int, int, int]  # top, left, width, height: sorted spaces run from the top left

# Only the largest free spaces of a page are kept, so that time is linear in the number of rectangles.
MAX_SPACES = 400


class Spaces:
    """The largest empty rectangles of a page. They overlap each other."""

    def __init__(self, width: int, height: int, least: tuple[int, int], crowded: bool) -> None:
        self.free: list[Space] = [(0, 0, width, height)]
        self.width = width
        self.crowded = crowded  # whether the rectangles will reach the right edge in any case
        self.least = least  # nothing narrower or lower will be placed

    def find(self, width: int, height: int) -> Space | None:
        """The left-most of the spaces that are about level with the top-most, which keeps rows whole."""
        spaces = iter(self.free)
        for best in spaces:
            if best[2] >= width and best[3] >= height:
                level = best[0] + height // 32
                for space in spaces:
                    if space[0] > level:
                        break
                    if space[1] < best[1] and space[2] >= width and space[3] >= height:
                        best = space
                return best
        return None

    def take(self, x: int, y: int, width: int, height: int) -> None:
        right, bottom, free = x + width, y + height, self.free
        pieces, beside = [], []
        for space in [s for s in free if s[0] + s[3] >= y and s[1] <= right and s[1] + s[2] >= x]:
            top, left, w, h = space
            if top < bottom and top + h > y and left < right and left + w > x:
                del free[bisect_left(free, space)]
                pieces += [
                    (top, left, w, y - top),
                    (top, left, x - left, h),
                    (top, right, left + w - right, h),
                    (bottom, left, w, top + h - bottom),
                ]
            elif top <= bottom:
                beside.append(space)
        # A piece touches what was taken, so only another piece or a space beside that can contain it.
        narrowest, lowest = self.least
        pieces = [piece for piece in pieces if piece[2] >= narrowest and piece[3] >= lowest]
        for piece in sorted(pieces, key=_space_area, reverse=True):
            top, left, w, h = piece
            for t, e, ew, eh in beside:
                if t <= top and e <= left and e + ew >= left + w and t + eh >= top + h:
                    break
            else:
                beside.append(piece)
                insort(free, piece)
        if len(free) > MAX_SPACES:
            self.free = sorted(sorted(free, key=_space_area)[MAX_SPACES // 8 :])


def _space_area(space: Space) -> int:
    return space[2] * space[3]
