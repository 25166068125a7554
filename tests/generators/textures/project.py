"""Small projects of textures."""

import json

import numpy as np

from tests.pictures import encoded


def scene(width, height, alpha=False):
    """Smooth shading around a hard-edged disc, with no two channels alike."""
    y, x = np.mgrid[:height, :width]
    rows = np.dstack(
        [190 + 50 * np.sin(x / 17), 110 + 60 * np.cos(y / 19), 50 + 30 * np.sin((x + y) / 23), x * 0 + 255]
    )
    rows[np.hypot(x - 20, y - 12) < 8, :3] *= 0.5
    if alpha:
        rows[..., 3] = 160 + 90 * np.cos((x - y) / 15)
    return rows.astype(int)


def add(game, name, rows, **keys):
    """Add the image `name`.png and a table that converts it."""
    game.asset(f"{name}.png", encoded(rows))
    add_table(game, "textures", files=[f"{name}.png"], **keys)


def add_table(game, kind, **keys):
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()]
    with (game.root / "assets.toml").open("a", encoding="utf-8") as file:
        file.writelines([f"[[{kind}]]\n", *lines])
