"""The warning for images that are much larger as pixels than as files."""

from pipeline import Rule

from .contents import Asset, Source

MUCH_LARGER = 2
NEGLIGIBLE = 2_000_000  # bytes


def warn_of_growth(rule: Rule, name: str, assets: list[Asset], sources: dict[str, Source]) -> None:
    images = [asset for asset in assets if asset.decoded_from]
    before, after = sum(image.decoded_from for image in images), sum(image.size for image in images)
    if after > max(MUCH_LARGER * before, before + NEGLIGIBLE):
        sizes = f"from {before / 1e6:,.2f} MB to {after / 1e6:,.1f} MB"
        remedy = (
            "As C strings they are up to four times larger again, and slow to compile.\n"
            "Set `raw = true` and decode them in the game. Or set `warn_larger = false`."
        )
        largest = sources[max(images, key=lambda image: image.size).origin].path
        rule.warn(
            f"as pixels, the images of '{name}' grow {sizes}; this is the largest", largest, remedy=remedy
        )
