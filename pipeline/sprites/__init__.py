"""Sprites: pictures, sheets and Aseprite files as frames and animations, and those on pages.

    files = {"hero.aseprite": path, "coin_1.png": other}
    outlined, pictures = outlines.outlines_of(loading.read_sprites(files, table, rule.part), files)
    sprites = loading.load_sprites(outlined, table)
    packed = sheet.Sheet(sprites.frames.values(), sprites.animations.values(), pages.Layout(), rule.part)
    packed.places["coin_1"], packed.pages[0].painted(pictures).compose()

Only `settings` is light enough for a generator's `rules()` to import.
"""
