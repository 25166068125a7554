"""Our quick ways to match globs give what wcmatch gives."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st
from wcmatch import glob as wcmatch

from pipeline.files import globs

FLAGS = wcmatch.GLOBSTAR | wcmatch.BRACE | wcmatch.DOTGLOB | wcmatch.FORCEUNIX
NAMES = ["hero", "hero_1", "her", "a.png", "hero.png", "b.ogg"]
KEYS = sorted(
    {"/".join(parts[:depth]) for parts in itertools.product(NAMES, repeat=3) for depth in (1, 2, 3)}
)
PARTS = [*NAMES, "*", "**", "*.png", "hero*", "*ro*", "h?ro", "{hero,her}", "[ab].*", "**.png"]


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=3).map("/".join), max_size=10))
def test_indexed_keys_match_as_wcmatch_does(some):
    keys = globs.Keys(KEYS)
    for number in range(globs.FEW_GLOBS):  # after which the index is used
        keys.matching(f"**/{number}")
    for glob in some:
        assert keys.matching(glob) == wcmatch.globfilter(KEYS, glob, flags=FLAGS), glob
