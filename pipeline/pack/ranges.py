"""Few requests for a scene: the order in which blobs are written, and how a reader joins their ranges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from .records import Blob

FREE_GAP = 256  # less than the headers of another request
WIDEST_GAP = 1 << 20
SEARCHED_GROUPS = 400  # the search takes quadratic time, so further groups go at the end

Item = TypeVar("Item")


def range_ends(blobs: Sequence[Blob]) -> list[int]:
    """For each of these blobs, sorted by offset, where the range that fetches it ends.

    Gaps are bridged, smallest first, while all that is wasted stays within a quarter of what is needed.
    """
    ends = [blob.offset + blob.stored_size for blob in blobs]
    spare = sum(blob.stored_size for blob in blobs) // 4
    joined = []
    for gap, index in sorted((max(0, blob.offset - ends[i]), i) for i, blob in enumerate(blobs[1:])):
        if gap > max(FREE_GAP, min(spare, WIDEST_GAP)):
            break
        spare -= gap
        joined.append(index)
    for index in sorted(joined, reverse=True):
        ends[index] = max(ends[index], ends[index + 1])
    return ends


def arrange(users: Mapping[Item, int]) -> list[Item]:
    """Orders blobs, given for each the scenes that use it as bits, so that a scene's form few runs."""
    groups = defaultdict(list)
    for item, scenes in users.items():
        groups[scenes].append(item)
    widest_first = sorted(groups, key=lambda scenes: (-scenes.bit_count(), scenes))
    order = [0, 0]
    for scenes in widest_first[:SEARCHED_GROUPS]:
        # A group starts a run for its scenes that neither neighbour has, and cuts those that only it lacks.
        costs = [(scenes & ~(a | b) | a & b & ~scenes).bit_count() for a, b in pairwise(order)]
        order.insert(len(costs) - costs[::-1].index(min(costs)), scenes)
    return [item for scenes in order[1:-1] + widest_first[SEARCHED_GROUPS:] for item in groups[scenes]]
