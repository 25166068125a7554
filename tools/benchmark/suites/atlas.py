"""Atlases from nothing, beside AssetPack and free-tex-packer-core: time, page area and PNG bytes."""

import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps

from tools.benchmark.harness import CORPUS, NODE_MODULES, Timing, make_cold, project, report, timed

PEERS = NODE_MODULES.parent / "atlas_peers.mjs"
SPRITES = CORPUS / "sprites"
ART = "art{tps}"  # the tag that makes AssetPack pack a folder


def run(folder: Path) -> None:
    compare(folder / "corpus", "1,289 sprites of the corpus", corpus_sprites)
    edit_one(folder / "corpus")
    compare(folder / "large", "100 large sprites", large_sprites)
    compare(folder / "tiny", "1,500 tiny sprites", lambda art: pixel_art(art, 1500, 6, 24))
    few = cold(folder / "few", lambda art: pixel_art(art, 1000, 8, 96))
    many = cold(folder / "many", lambda art: pixel_art(art, 10_000, 8, 96))
    report("1,000 sprites", few)
    report(
        "10,000 sprites", many, note=f"{many.seconds / few.seconds:.1f} times as long (target: 12 or less)"
    )


def cold(root: Path, make: Callable[[Path], None]) -> Timing:
    art = project(root, '[[atlas]]\nname = "sprites"\nfiles = ["**/*.png"]\n') / ART
    art.mkdir()
    make(art)
    return timed(["doit"], root, before=lambda: make_cold(root))


def compare(root: Path, case: str, make: Callable[[Path], None]) -> None:
    ours, peers = cold(root, make), {}
    for peer, repeat in (("free-tex-packer-core", 3), ("assetpack", 1)):
        output = root / peer

        def clear(output: Path = output) -> None:
            shutil.rmtree(output, ignore_errors=True)

        timing = timed(["node", PEERS, peer, root / "assets" / "source", output], root, clear, repeat)
        peers[f"{peer} {pages(output)}"] = timing
    report(case, ours, peers, pages(root / "assets" / "built"))


def pages(folder: Path) -> str:
    files = list(folder.rglob("*.png"))
    area = sum(image.width * image.height for image in map(Image.open, files))
    used = 0
    for sheet in folder.rglob("*.json"):
        boxes = [frame["frame"] for frame in json.loads(sheet.read_bytes())["frames"].values()]
        used += sum(w * h for _, _, w, h in {tuple(box[key] for key in "xywh") for box in boxes})
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    return f"[{len(files)} pages, {area / 1e6:.3f} Mpx, {used / area:.1%} full, {megabytes:.2f} MB]"


def edit_one(root: Path) -> None:
    path = min((root / "assets" / "source").rglob("*.png"))
    image, shades = Image.open(path).convert("RGBA"), iter(range(256))

    def edit() -> None:
        image.putpixel((image.width // 2, image.height // 2), (next(shades), 0, 0, 255))
        image.save(path)

    before = {file: file.stat().st_mtime_ns for file in (root / "assets" / "built").iterdir()}
    timing = timed(["doit"], root, before=edit)
    changed = sum(file.stat().st_mtime_ns != time for file, time in before.items())
    report("one of them edited", timing, note=f"{changed} of {len(before)} files rewritten")


def corpus_sprites(art: Path) -> None:
    for path in SPRITES.rglob("*.png"):
        shutil.copyfile(path, art / "-".join(path.relative_to(SPRITES).parts))


def large_sprites(art: Path) -> None:
    chance = random.Random(1)
    for number, path in enumerate(chance.sample(sorted(SPRITES.rglob("*.png")), 100)):
        side = chance.randint(300, 900)
        ImageOps.contain(Image.open(path).convert("RGBA"), (side, side)).save(art / f"{number}.png")


def pixel_art(art: Path, count: int, least: int, most: int) -> None:
    """Blocky shapes in a few colours; each eight of them are an animation."""
    chance = random.Random(1)
    for number in range(count):
        blocks = Image.frombytes("P", (6, 6), bytes(chance.choices(range(4), k=36)))
        blocks.putpalette(chance.randbytes(12))
        image = blocks.resize((chance.randint(least, most), chance.randint(least, most)))
        image.save(art / f"thing{number // 8}_{number % 8}.png", transparency=0)
