"""Sprites: pictures, sheets and Aseprite files as frames and animations, and those on pages.

    sprites = loading.load_sprites({"hero.aseprite": path, "coin_1.png": other}, table, rule.part)
    packed = sheet.Sheet(sprites.frames.values(), sprites.animations.values(), pages.Layout(), rule.part)
    packed.places["coin_1"], packed.pages[0].compose()

Only `settings` is light enough for a generator's `rules()` to import.
"""
