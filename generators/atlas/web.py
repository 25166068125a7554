"""The JSON that PixiJS and Phaser load."""

import posixpath
from collections.abc import Iterator
from typing import Any

import msgspec

from pipeline.sprites.frames import Frame

from .packed import Packed

Json = dict[str, Any]


def json_hashes(packed: Packed) -> Iterator[bytes]:
    """One file for each page. The first names the others and all animations; the others have their own."""
    table, places = packed.table, packed.sheet.places
    own: list[list[str]] = [list(packed.animations), *([] for _ in packed.sheet.pages[1:])]
    for name, animation in packed.animations.items():
        page, *others = {places[frame].page for frame in animation.frames}
        if page and not others:
            own[page].append(name)

    for page, frames in enumerate(packed.by_page()):
        played = {name: packed.animations[name].steps() for name in own[page]}
        meta: Json = {"app": "doit-assets", **_page(packed, page), "premultipliedAlpha": table.premultiply}
        meta["animations"] = {
            name: {"loop": packed.animations[name].mode != "once", "durations": [time for _, time in run]}
            for name, run in played.items()
        }
        if len(own) > 1:  # PixiJS fails on a later page that has no such list, so theirs is empty
            names = (packed.key(".json", other) for other in range(1, 0 if page else len(own)))
            meta["related_multi_packs"] = [posixpath.basename(name) for name in names]
        yield _encode(
            frames={frame.name: _frame(packed, frame) for frame in frames},
            animations={name: [frame for frame, _ in run] for name, run in played.items()},
            meta=meta,
        )


def phaser_multiatlas(packed: Packed) -> bytes:
    """All pages for `load.multiatlas`, and the animations for `anims.fromJSON`."""
    textures = [
        {
            **_page(packed, page),
            "frames": [{"filename": each.name, **_frame(packed, each)} for each in frames],
        }
        for page, frames in enumerate(packed.by_page())
    ]
    anims = [
        {
            "key": name,
            "frames": [{"key": packed.table.name, "frame": frame, "duration": time} for frame, time in run],
            "duration": sum(time for _, time in run),
            "repeat": 0 if animation.mode == "once" else -1,
        }
        for name, animation in packed.animations.items()
        for run in [animation.steps()]
    ]
    return _encode(textures=textures, anims=anims)


def _encode(**members: object) -> bytes:
    return msgspec.json.encode(members) + b"\n"


def _page(packed: Packed, page: int) -> Json:
    width, height = packed.sheet.pages[page].size
    size, scale = {"w": width, "h": height}, f"{packed.scale:g}"
    return {"image": packed.image_name(page), "format": "RGBA8888", "size": size, "scale": scale}


def _box(x: int, y: int, width: int, height: int) -> Json:
    return {"x": x, "y": y, "w": width, "h": height}


def _frame(packed: Packed, frame: Frame) -> Json:
    place, size, (width, height) = packed.sheet.places[frame.name], frame.pixels.size, frame.size
    entry: Json = {
        "frame": _box(place.x, place.y, *size),
        "rotated": place.rotated,
        "trimmed": size != frame.size,
        "spriteSourceSize": _box(*frame.offset, *size),
        "sourceSize": {"w": width, "h": height},
    }
    if frame.pivot:
        entry["anchor"] = entry["pivot"] = {
            "x": round(frame.pivot[0] / width, 8),
            "y": round(frame.pivot[1] / height, 8),
        }
    if frame.borders:
        left, top, right, bottom = frame.borders
        # PixiJS measures borders in units of the unscaled sprite; Phaser wants the centre, in pixels.
        entry["borders"] = {
            side: pixels if packed.scale == 1 else pixels / packed.scale
            for side, pixels in frame.borders._asdict().items()
        }
        entry["scale9Borders"] = _box(left, top, width - left - right, height - top - bottom)
    if frame.slices:
        entry["slices"] = [{"name": name, **_box(*bounds)} for name, bounds in frame.slices]
    return entry
