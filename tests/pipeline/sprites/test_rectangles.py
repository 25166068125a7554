import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.sprites.rectangles import pack_rectangles

side = st.integers(1, 64)


def area(packing):
    return sum(width * height for width, height in packing.pages)


@given(
    st.lists(st.tuples(side, side), max_size=40),
    st.integers(64, 200),
    st.integers(0, 3),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1, 4]),
)
def test_rectangles_stay_apart_and_on_their_pages(sizes, max_size, padding, rotate, power_of_two, multiple):
    how = {"padding": padding, "rotate": rotate, "power_of_two": power_of_two, "multiple": multiple}
    groups = [range(start, min(start + 3, len(sizes))) for start in range(0, len(sizes), 5)]
    packing = pack_rectangles(sizes, max_size, groups=groups, **how)
    boxes = []
    for size, (page, x, y, rotated) in zip(sizes, packing.places, strict=True):
        width, height = size[::-1] if rotated else size
        assert rotate or not rotated
        assert 0 <= x <= packing.pages[page][0] - width and 0 <= y <= packing.pages[page][1] - height
        boxes.append((page, x, y, x + width + padding, y + height + padding))
    for a, b in itertools.combinations(boxes, 2):
        assert a[0] != b[0] or a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] or b[4] <= a[2]
    for length in itertools.chain(*packing.pages):
        assert length <= max_size and length % multiple == 0
        assert not power_of_two or length.bit_count() == 1
    ungrouped = pack_rectangles(sizes, max_size, **how)
    assert area(packing) <= area(ungrouped) and len(packing.pages) <= len(ungrouped.pages)


def test_a_rectangle_of_the_pages_size_fits_and_a_larger_one_is_refused():
    assert pack_rectangles([(64, 64), (3, 5)], 64, padding=2).pages == [(64, 64), (3, 5)]
    with pytest.raises(ValueError, match="65x1"):
        pack_rectangles([(65, 1)], 64)


def test_groups_share_a_page_where_that_is_free():
    groups = [range(start, 12, 3) for start in range(3)]
    packing = pack_rectangles([(32, 32)] * 12, 64, groups=groups)
    assert packing.pages == [(64, 64)] * 3
    assert [len({packing.places[index].page for index in group}) for group in groups] == [1, 1, 1]


def test_a_stray_of_a_group_moves_into_spare_room():
    sizes = [(64, 60), (60, 40), (30, 44), (4, 4), (6, 6)]
    alone, grouped = (pack_rectangles(sizes, 64, groups=groups) for groups in ([], [[2, 3], [0, 4]]))
    assert alone.places[2].page != alone.places[3].page
    assert grouped.places[2].page == grouped.places[3].page
    assert area(grouped) <= area(alone)


def test_keeping_every_group_whole_costs_little_area():
    chance = random.Random(1)
    kinds = [(chance.randint(16, 150), chance.randint(16, 150)) for _ in range(150)]
    sizes = [(w + chance.randint(-4, 4), h + chance.randint(-4, 4)) for w, h in kinds for _ in range(8)]
    groups = [range(start, start + 8) for start in range(0, len(sizes), 8)]
    whole = pack_rectangles(sizes, 2048, groups=groups, whole_groups=True)
    assert all(len({whole.places[index].page for index in group}) == 1 for group in groups)
    assert area(whole) < 1.01 * area(pack_rectangles(sizes, 2048))


def test_mixed_sizes_fill_their_pages():
    chance = random.Random(1)
    sizes = [(chance.randint(4, 90), chance.randint(4, 90)) for _ in range(1500)]
    assert sum(w * h for w, h in sizes) / area(pack_rectangles(sizes, 1024)) > 0.96
