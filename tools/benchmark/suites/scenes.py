"""`[[pack]]`: what each scene of the corpus costs to fetch, collision overshoot, and build times."""

import base64
import shutil
import statistics
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.pack import open_pack
from tools.benchmark.harness import CORPUS, make_cold, project, report, timed

DOIT = [Path(sys.executable).with_name("doit")]
PACK = '[mirror]\nextensions = []\n[[pack]]\nname = "game"\n'


def run(folder: Path) -> None:
    corpus_maps(folder / "maps")
    corpus_sprites(folder / "sprites")
    large_map(folder / "large")


def build(case: str, root: Path, note: str = "", repeat: int = 3) -> Path:
    report(case, timed(DOIT, root, partial(make_cold, root), repeat), note=note)
    return root / "assets/built/game"


def corpus_maps(root: Path) -> None:
    source = project(root, PACK + 'scenes = ["tiled/**/*.{tmx,json}", "ldtk/*.ldtk"]')
    for name in ("tiled", "ldtk"):
        shutil.copytree(CORPUS / name, source / name, copy_function=shutil.copyfile)
    path = build("build every map of the corpus into one pack", root)
    print("requests (target 2)  bytes fetched  of those needed (target 1.25)  texels fetched, of those shown")
    with open_pack(path) as pack:
        for scene in pack.scenes:
            keys, before = pack.keys_near(scene, 0, 0, -1), pack.bytes_read
            requests, fetched = pack.prefetch(keys), pack.bytes_read - before
            pack.release(keys)
            needed = sum({pack.blobs[key].offset: pack.blobs[key].stored_size for key in keys}.values())
            names = {tile for layer in pack.layers(scene) for tile in layer.tiles}
            definitions = [
                pack.defs[name] for name in names | {each.definition for each in pack.placed(scene)}
            ]
            cells = {each.cell for each in definitions}
            cells.update(*(pack.seqs[each.seq].cells for each in definitions if each.seq))
            shown = sum(pack.cells[key].w * pack.cells[key].h for key in cells)
            texels = sum(page.w * page.h for page in pack.pages.values() if page.blob in keys)
            ratios = f"{fetched / max(needed, 1):5.2f} {texels / max(shown, 1):5.2f}"
            print(f"    {requests} {fetched:9,} {ratios}  {scene}")


def corpus_sprites(root: Path) -> None:
    source = project(root, PACK + 'sprites = ["**/*.png"]')
    shutil.copytree(CORPUS / "sprites", source, dirs_exist_ok=True, copy_function=shutil.copyfile)
    files = sorted(source.rglob("*.png"))
    ours, bands = [], []
    with open_pack(build(f"build {len(files):,} sprites with collision boxes", root)) as pack:
        for file in files:
            solid = np.asarray(Image.open(file).convert("RGBA"))[..., 3] > 8
            if area := np.count_nonzero(solid):
                boxes = pack.cells[file.relative_to(source).with_suffix("").as_posix()].boxes
                ours.append(sum(box.w * box.h for box in boxes) / area - 1)
                bands.append(min(equal_bands(solid), equal_bands(solid.T)) / area - 1)
    print(f"collision boxes' mean overshoot: {statistics.mean(ours):.2%} (target 3.5%)")
    print(f"    16 equal bands on the better axis: {statistics.mean(bands):.2%}")


def equal_bands(solid: np.ndarray) -> int:
    rows = np.flatnonzero(solid.any(axis=1))
    bands = (np.nonzero(band) for band in np.array_split(solid[rows[0] : rows[-1] + 1], 16))
    return sum(int((np.ptp(ys) + 1) * (np.ptp(xs) + 1)) for ys, xs in bands if len(ys))


def large_map(root: Path) -> None:
    source, chance = project(root, PACK + 'scenes = ["*.tmx"]'), np.random.default_rng(0)
    Image.fromarray(chance.integers(0, 256, (1024, 1024, 4), "u1")).save(source / "tiles.png")
    data = base64.b64encode(zlib.compress(chance.integers(0, 4097, 1024 * 1024, "<u4").tobytes())).decode()
    layer = (
        f'<layer width="1024" height="1024"><data encoding="base64" compression="zlib">{data}</data></layer>'
    )
    objects = (f'<object id="{n}" gid="{n % 4096 + 1}" x="{n % 16384}" y="{n // 2}"/>' for n in range(20_000))
    (source / "large.tmx").write_text(
        '<map orientation="orthogonal" width="1024" height="1024" tilewidth="16" tileheight="16">'
        '<tileset firstgid="1" tilewidth="16" tileheight="16"><image source="tiles.png"/></tileset>'
        f"{layer * 4}<objectgroup>{''.join(objects)}</objectgroup></map>"
    )
    build("build a map of four 1024x1024 layers, 4,096 tiles and 20,000 instances", root)
