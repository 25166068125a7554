"""A pack for a whole 2D game, at three sizes: its metadata, a cold build, and each kind of edit.

The game has the proportions of a published one: 12 sprites and 35 objects for each map, large tilesets that
are half blank and little used, and maps that hold their own copies of them.
"""

import base64
import itertools
import shutil
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from tools.benchmark.harness import make_cold, project, report, timed
from tools.benchmark.saves import under_watch

DOIT = [Path(sys.executable).with_name("doit")]
SETTINGS = """[[pack]]
name = "game"
files = ["dialogue/*"]
sprites = ["sprites/*"]
scenes = ["maps/*.world"]
naming = ["{name}_{facing}_{action}.{frame}", "{name}_{facing}"]
"""
WORLD = r'{"patterns": [{"regexp": "(\\d+)_(\\d+)\\.tmx", "multiplierX": 640, "multiplierY": 640}]}'
POSES = [
    f"{facing}{end}" for facing in ("front", "back", "left", "right") for end in ("", "_walk.0", "_walk.1")
]
SHEET_TILES, PAINTED, USED = 64 * 64, 32 * 64, 250  # in each tileset
MAPS_PER_SHEET = 11
SPRITE = "a pixel of a sprite"


def run(folder: Path) -> None:
    game(folder / "small", 20, repeat=1)
    game(folder / "real", 200, repeat=2)
    game(folder / "huge", 2000, repeat=0)


def game(root: Path, maps: int, repeat: int) -> None:
    source, real = write_game(root, maps), maps == 200
    cold = timed(DOIT, root, partial(make_cold, root), repeat or 1)
    size = (root / "assets/built/game.meta.store").stat().st_size / 1e6
    targets = " (targets: 4 MB, and 300 MB of memory)" * real
    report(
        f"{maps:,} maps and {maps * len(POSES):,} sprites, cold",
        cold,
        note=f"metadata {size:.2f} MB{targets}",
    )
    shutil.copytree(root / "assets/built", root / "old")
    changes, seen = edits(source, maps) if repeat else {}, {}
    for what, edit in changes.items():
        seen[what] = timed(DOIT, root, edit, repeat)
        report(f"    {what}", seen[what], {"cold": cold}, "(target 5x)" * real)
    diff = [str(DOIT[0].with_name("doit-assets")), "pack", "diff", "old/game", "assets/built/game"]
    report("    `pack diff` with the first build", timed(diff, root))
    if real:
        watched = under_watch(root, changes[SPRITE], "pack")
        report(f"    {SPRITE}, under watch", watched, {"doit": seen[SPRITE]}, "(target 3x)")
    shutil.rmtree(root)


def edits(source: Path, maps: int) -> dict[str, Callable[[], object]]:
    """Each gives bytes that no earlier build has seen."""
    counter = itertools.count(1)

    def paint(name: str, wider: bool = False) -> None:
        image = Image.open(source / name).copy()
        image.putpixel((8, 8), (next(counter), 1, 2, 255))
        image = image.resize((image.width + 2 * wider, image.height), Image.Resampling.NEAREST)
        image.save(source / name)

    return {
        SPRITE: partial(paint, "sprites/npc0_left.png"),
        "the size of a sprite": partial(paint, "sprites/npc0_left.png", wider=True),
        "a pixel of a tileset": partial(paint, "tiles/0.png"),
        "a map, with a tile that none had": lambda: write_map(source, 0, maps, USED + next(counter)),
        "a plain file": lambda: (source / "dialogue/0.txt").write_text(str(next(counter)), "utf-8"),
    }


def write_game(root: Path, maps: int) -> Path:
    source, chance = project(root, SETTINGS), np.random.default_rng(0)
    for folder in ("tiles", "sprites", "maps", "dialogue"):
        (source / folder).mkdir()
    (source / "maps/land.world").write_text(WORLD, "utf-8")
    for number in range(sheets_for(maps)):
        sheet = np.zeros((1024, 1024, 4), "u1")
        sheet[:512] = (
            pixel_art(chance, PAINTED, 16, 16).reshape(32, 64, 16, 16, 4).swapaxes(1, 2).reshape(512, 1024, 4)
        )
        Image.fromarray(sheet).save(source / f"tiles/{number}.png", compress_level=1)
    for number in range(maps):
        write_map(source, number, maps, 1)
        (source / f"dialogue/{number}.txt").write_text(f"Welcome to place {number}.\n" * 20, "utf-8")
        for pose, pixels in zip(POSES, pixel_art(chance, len(POSES), 16, 24, solid=0), strict=True):
            Image.fromarray(pixels).save(source / f"sprites/npc{number}_{pose}.png", compress_level=1)
    return source


def sheets_for(maps: int) -> int:
    return max(3, maps // MAPS_PER_SHEET)


def pixel_art(chance: np.random.Generator, count: int, w: int, h: int, solid: float = 0.5) -> np.ndarray:
    """Pictures of a few colours. All but the `solid` share have a ragged outline."""
    palette = np.insert(chance.integers(0, 256, (8, 3), "u1"), 3, 255, axis=1)
    pixels = palette[chance.integers(0, 8, (count, h // 2, w // 4)).repeat(2, 1).repeat(4, 2)]
    margins = chance.integers(0, 6, (count, h // 2, 1)).repeat(2, 1) * (chance.random((count, 1, 1)) >= solid)
    shaped: np.ndarray = pixels * ((np.arange(w) >= margins) & (np.arange(w) < w - margins))[..., None]
    return shaped


def write_map(source: Path, number: int, maps: int, first_tile: int) -> None:
    chance, size = np.random.default_rng(number), 'width="40" height="30"'
    parts = [
        f'<tileset firstgid="{1 + n * SHEET_TILES}" tilewidth="16" tileheight="16">'
        f'<image source="../tiles/{(number // MAPS_PER_SHEET + n) % sheets_for(maps)}.png"/></tileset>'
        for n in range(3)
    ]
    for _ in range(4):
        tiles = 1 + chance.integers(0, USED, 17) + chance.integers(0, 3, 17) * SHEET_TILES
        grid = chance.choice(tiles, 1200).astype("<u4")
        grid[0] = first_tile
        data = base64.b64encode(zlib.compress(grid.tobytes())).decode()
        parts.append(f'<layer {size}><data encoding="base64" compression="zlib">{data}</data></layer>')
    objects = "".join(
        f'<object id="{n}" name="event {n}" x="{n * 16}" y="{number}" width="16" height="16"><properties>'
        f'<property name="act" value="teleport {number},{n}"/><property name="if" value="is at player"/>'
        "</properties></object>"
        for n in range(35)
    )
    text = f'<map orientation="orthogonal" {size} tilewidth="16" tileheight="16">{"".join(parts)}'
    path = source / f"maps/{number % 50}_{number // 50}.tmx"
    path.write_text(f"{text}<objectgroup>{objects}</objectgroup></map>", "utf-8")
