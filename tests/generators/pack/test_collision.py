import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from generators.pack.collision import collision_boxes_of_each


def collision_boxes(alpha):
    return collision_boxes_of_each([alpha])[0]


def coverage(alpha):
    boxes, covered = collision_boxes(alpha), np.zeros(alpha.shape, int)
    for x, y, w, h in boxes:
        covered[y : y + h, x : x + w] += 1
    assert len(boxes) <= 16 and covered.max() <= 1 and covered[alpha > 8].all()
    assert covered.sum() == sum(w * h for _, _, w, h in boxes)
    return covered


@given(
    arrays("u1", st.tuples(st.integers(1, 50), st.integers(1, 50)), elements=st.sampled_from([0, 8, 9, 255]))
)
def test_at_most_sixteen_separate_boxes_cover_all_that_is_solid(alpha):
    coverage(alpha)


def test_alpha_of_eight_is_not_solid_and_nine_is():
    assert collision_boxes(np.array([[8, 8], [8, 8]], "u1")) == []
    assert collision_boxes(np.array([[8, 9], [8, 8]], "u1")) == [(1, 0, 1, 1)]


def test_the_better_axis_is_chosen():
    comb = np.zeros((20, 9), "u1")
    comb[:, ::2] = 255
    assert np.array_equal(coverage(comb), comb > 0)
    assert np.array_equal(coverage(comb.T), comb.T > 0)


def test_a_large_disc_is_covered_closely():
    y, x = np.ogrid[-1000:1000, -1000:1000]
    disc = (x * x + y * y < 999**2).astype("u1") * 255
    assert coverage(disc).sum() < 1.06 * np.count_nonzero(disc)
