"""Atlases and manifests, cold and after one edit, beside AssetPack and free-tex-packer-core."""

import functools
import itertools
import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps

from tools.benchmark.harness import CORPUS, NODE_MODULES, Timing, make_cold, project, report, timed
from tools.benchmark.saves import under_watch

PEERS = NODE_MODULES.parent / "atlas_peers.mjs"
SPRITES = CORPUS / "sprites"
ART = "art{tps}"  # the tag that makes AssetPack pack a folder
ATLAS = '[[atlas]]\nname = "sprites"\nfiles = ["**/*.png"]\n'
SHADES = iter(range(256))  # each edit has its own, so that no cache has seen it
Make = Callable[[Path], None]


def run(folder: Path) -> None:
    compare(folder / "corpus", "1,289 sprites of the corpus (target: 3x free-tex-packer)", corpus_sprites)
    compare(folder / "large", "100 large sprites", large_sprites)
    compare(folder / "tiny", "1,500 tiny sprites", lambda art: pixel_art(art, 1500, 6, 24))

    small, medium, large = (folder / name for name in ("1000", "3000", "10000"))
    for root in (small, medium, large):
        prepare(root, functools.partial(pixel_art, count=int(root.name), least=8, most=96))
    few = cold_and_edited(small, "1,000 sprites", ATLAS)
    many = cold_and_edited(large, "10,000 sprites", ATLAS, target=4, watch=True)
    print(f"10,000 sprites take {many.seconds / few.seconds:.1f} times as long as 1,000 (target: 12 or less)")
    prepare(folder / "drawn", drawn_sprites)
    for root, art in ((medium, "pixel art"), (folder / "drawn", "drawn")):
        cold_and_edited(root, f"3,000 sprites in bc7, {art}", ATLAS + 'format = "bc7"', target=8, repeat=1)

    features = {
        "with naming and a palette": ATLAS + 'naming = ["{name}_{frame}"]\npalette = 256',
        "in a hashed manifest": '[[manifest]]\nfiles = ["**"]\nhashed = true',
    }
    for root in (small, large):
        count = f"{int(root.name):,} sprites"
        for feature, settings in features.items():
            cold_and_edited(root, f"{count} {feature}", settings, repeat=1)
        cold_and_edited(root, f"{count} on stable pages", ATLAS + "stable = true", repeat=1, resize=True)
    for sheets in (10, 300):
        prepare(
            root := folder / f"sheets{sheets}",
            functools.partial(pixel_art, count=sheets, least=128, most=128),
        )
        cold_and_edited(root, f"{sheets} sheets of 32 cells", ATLAS + 'sheets."**".cell = [16, 32]', repeat=1)
    for files in (10, 500):
        animated(folder / f"gifs{files}", files, "GIFs of 8 frames", "gif", write_gif)
        what = "Aseprite files, split by layer"
        animated(folder / f"layers{files}", files, what, "aseprite", copy_aseprite, "split_layers = true")


def prepare(root: Path, make: Make) -> None:
    art = project(root, ATLAS) / ART
    art.mkdir()
    make(art)


def cold(root: Path, repeat: int = 3) -> Timing:
    return timed(["doit"], root, lambda: make_cold(root), repeat)


def cold_and_edited(
    root: Path,
    case: str,
    settings: str,
    target: int = 0,
    repeat: int = 3,
    resize: bool = False,
    watch: bool = False,
) -> Timing:
    """Reports both builds, and returns the cold one. The edit is of one pixel, or of a sprite's size."""
    (root / "assets.toml").write_text(settings, "utf-8")
    first, built = cold(root, repeat), root / "assets" / "built"
    report(case, first, note=pages(built) if settings.startswith(ATLAS) else "")
    path = min((root / "assets" / "source").rglob("*.png"))

    def edit() -> None:
        image = Image.open(path).convert("RGBA")
        image.putpixel((image.width // 2, image.height // 2), (next(SHADES), 1, 2, 255))
        image.resize((image.width + 5 * resize, image.height), Image.Resampling.NEAREST).save(path)

    before = {file: file.stat().st_mtime_ns for file in built.rglob("*.*")}
    edited = timed(["doit"], root, edit, repeat)
    written = sum(file.stat().st_mtime_ns != before.get(file) for file in built.rglob("*.*"))
    name = f"one of them {'resized' if resize else 'edited'}" + f" (target: {target}x cold)" * bool(target)
    report(name, edited, {"our cold build": first}, f"{written} of {len(before)} files written")
    if watch:
        report("the same under watch (target: 3x doit)", under_watch(root, edit, "atlas"), {"doit": edited})
    return first


def animated(
    root: Path, count: int, what: str, suffix: str, write: Callable[[Path, int], None], keys: str = ""
) -> None:
    """`write` gives another file for each number. The edit replaces the first."""
    source = project(root, ATLAS.replace("png", suffix) + keys)
    for number in range(count):
        write(source / f"clip{number}x.{suffix}", number)
    report(f"{count} {what}", first := cold(root), note=pages(root / "assets" / "built"))
    numbers = itertools.count(1)
    edited = timed(["doit"], root, lambda: write(source / f"clip0x.{suffix}", count + next(numbers)))
    report("one of them replaced", edited, {"our cold build": first})


def compare(root: Path, case: str, make: Make) -> None:
    prepare(root, make)
    ours, peers = cold(root), {}
    for peer, repeat in (("free-tex-packer-core", 3), ("assetpack", 1)):
        output = root / peer

        def clear(output: Path = output) -> None:
            shutil.rmtree(output, ignore_errors=True)

        timing = timed(["node", PEERS, peer, root / "assets" / "source", output], root, clear, repeat)
        peers[f"{peer} {pages(output)}"] = timing
    report(case, ours, peers, pages(root / "assets" / "built"))


def pages(folder: Path) -> str:
    files, area, used = [], 0, 0
    for path in folder.rglob("*.json"):
        sheet = json.loads(path.read_bytes())
        files.append(path.with_name(sheet["meta"]["image"]))
        area += sheet["meta"]["size"]["w"] * sheet["meta"]["size"]["h"]
        boxes = [frame["frame"] for frame in sheet["frames"].values()]
        used += sum(w * h for _, _, w, h in {tuple(box[key] for key in "xywh") for box in boxes})
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    return f"[{len(files)} pages, {area / 1e6:.3f} Mpx, {used / area:.1%} full, {megabytes:.2f} MB]"


def corpus_sprites(art: Path) -> None:
    for path in SPRITES.rglob("*.png"):
        shutil.copyfile(path, art / "-".join(path.relative_to(SPRITES).parts))


def drawn_sprites(art: Path) -> None:
    """The corpus's, with their colour channels in other orders."""
    paths = sorted(SPRITES.rglob("*.png"))
    for number in range(3000):
        turn, place = divmod(number, len(paths))
        *colours, alpha = Image.open(paths[place]).convert("RGBA").split()
        image = Image.merge("RGBA", [*colours[turn:], *colours[:turn], alpha])
        image.save(art / f"{number}x.png", compress_level=1)


def large_sprites(art: Path) -> None:
    chance = random.Random(1)
    for number, path in enumerate(chance.sample(sorted(SPRITES.rglob("*.png")), 100)):
        side = chance.randint(300, 900)
        ImageOps.contain(Image.open(path).convert("RGBA"), (side, side)).save(art / f"{number}.png")


def write_gif(path: Path, number: int) -> None:
    chance = random.Random(number)
    blocks = (Image.frombytes("L", (8, 8), chance.randbytes(64)) for _ in range(8))
    first, *rest = (each.resize((48, 48), Image.Resampling.NEAREST) for each in blocks)
    first.save(path, save_all=True, append_images=rest, duration=100)


def copy_aseprite(path: Path, number: int) -> None:
    """The corpus's, in turn."""
    paths = sorted((CORPUS / "aseprite").glob("*.aseprite"))
    shutil.copyfile(paths[number % len(paths)], path)


def pixel_art(art: Path, count: int, least: int, most: int) -> None:
    """Blocky shapes in a few colours; each eight of them are an animation."""
    chance = random.Random(1)
    for number in range(count):
        blocks = Image.frombytes("P", (6, 6), bytes(chance.choices(range(4), k=36)))
        blocks.putpalette(chance.randbytes(12))
        image = blocks.resize((chance.randint(least, most), chance.randint(least, most)))
        image.save(art / f"thing{number // 8}_{number % 8}.png", transparency=0)
