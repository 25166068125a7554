"""Sprites: pictures, sheets and Aseprite files as frames and animations, and those on pages.

    sprites = loading.load_sprites({"hero.aseprite": path, "coin_1.png": other}, table, rule.part)
    packed = sheet.Sheet(sprites.frames.values(), sprites.animations.values(), pages.Layout(), rule.part)
    packed.places["coin_1"], packed.pages[0].compose()

Only `settings` is light enough for a generator's `rules()` to import.
"""

from typing import Any


def __getattr__(name: str) -> Any:
    """The names that generators/pack still imports from here."""
    if name not in ("Animation", "Frame", "Layout", "Sheet", "Sprites", "load_sprites", "trimmed"):
        raise AttributeError(name)
    from .animations import Animation
    from .frames import Frame
    from .loading import Sprites, load_sprites
    from .pages import Layout
    from .settings import SpriteTable
    from .sheet import Sheet

    def trimmed(frame: Frame) -> Frame:
        return frame.showing(frame.image, trim=0)

    def load(files: Any, prepare: Any = trimmed, split_slices: bool = False) -> Sprites:
        trim = prepare.__name__ == "trimmed"
        return load_sprites(files, SpriteTable(trim=trim, split_slices=split_slices))

    def frame(name: str, path: Any, image: Any, size: Any) -> Frame:
        return Frame.of(name, path, image)

    known = {"Animation": Animation, "Layout": Layout, "Sheet": Sheet, "Sprites": Sprites}
    return {**known, "Frame": frame, "trimmed": trimmed, "load_sprites": load}[name]
