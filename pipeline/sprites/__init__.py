"""Sprites: images and Aseprite files as frames and animations, and those on pages.

sprites = load_sprites({"hero.aseprite": path, "coin_1.png": other})
sheet = Sheet(sprites.frames.values(), sprites.animations.values(), Layout(premultiply=True))
sheet.places["coin_1"], sheet.sizes[0], sheet.compose(0)
"""

from .animations import Animation
from .frames import Borders, Frame, scaled, trimmed
from .loading import Sprites, load_sprites
from .sheet import Layout, Sheet

__all__ = ["Animation", "Borders", "Frame", "Layout", "Sheet", "Sprites", "load_sprites", "scaled", "trimmed"]
