"""How little of the work on sprites an edit repeats."""

from pipeline.sprites.batches import BATCH, HEAVY, map_parts
from pipeline.sprites.loading import read_sprites
from pipeline.sprites.outlines import outlines_of
from pipeline.sprites.settings import Grid, SpriteTable
from tests.generators.atlas.pictures import noise


def recorded(batches):
    def part(function, items, *shared):
        batches.append(tuple(items))
        return function(items, *shared)

    return part


def test_no_batch_is_long_and_a_new_item_changes_few():
    names, before, after = [f"thing{n // 8}_{n % 8}" for n in range(5000)], [], []
    map_parts(recorded(before), list, {name: name for name in names})
    map_parts(recorded(after), list, {name: name for name in ["new", *names]})
    assert max(map(len, before)) <= 2 * BATCH and len(before) < 2 * len(names) / BATCH
    assert 1 <= len(set(after) - set(before)) <= 3


def test_sheets_are_read_a_few_at_a_time(tmp_path):
    files, batches = {f"{n}.png": tmp_path / f"{n}.png" for n in range(40)}, []
    for path in files.values():
        noise(0, 4, 4).save(path)
    read_sprites(files, SpriteTable(sheets={"**": Grid(2)}), recorded(batches))
    assert max(map(len, batches)) <= 2 * BATCH / HEAVY


def test_outlines_change_with_a_size_or_a_twin_but_not_with_colours(tmp_path):
    files = {key: tmp_path / key for key in ("a.png", "b.png")}
    noise("a", 4, 4).save(files["a.png"])

    def outlines(b):
        b.save(files["b.png"])
        return outlines_of(read_sprites(files, SpriteTable()), files)[0]

    first = outlines(noise("b", 4, 4))
    assert outlines(noise("repainted", 4, 4)) == first
    assert outlines(noise("b", 4, 5)) != first != outlines(noise("a", 4, 4))
