"""Textures and fonts beside AssetPack, whose encoders are set to about our PSNR. Both PSNRs are printed.

On small sprites the aim is 1.5x.
AssetPack keeps no colour under transparent pixels, so we set `bleed = false`.
On Linux, AssetPack's BC7 encoder needs Debian's libomp5.
"""

import json
import math
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import texture2ddecoder
from PIL import Image

from pipeline.formats.textures import Encoding, Format
from tools.benchmark.harness import CORPUS, NODE_MODULES, Timing, make_cold, project, report, timed

DOIT = Path(sys.executable).with_name("doit")
PHOTOS = sorted(CORPUS.glob("textures/*.jpg"))

ASSETPACK = """
import { readdirSync, readFileSync, renameSync, mkdirSync } from "node:fs";
import Module from "node:module";

// Where its optional native module is not built, AssetPack would fall back to astcenc for SSE2.
const cpu = readFileSync("/proc/cpuinfo", "utf8"), load = Module._load;
const flags = new Proxy({}, { get: (_, flag) => cpu.includes(` ${flag} `) });
Module._load = (name, ...rest) => (name === "cpu-features" ? () => ({ flags }) : load(name, ...rest));

const options = JSON.parse(process.argv[2]);
if (options.etc) {
  // AssetPack writes ETC2 only beside another GPU format, so this calls its encoder as it would.
  const { generateETC } = await import("gpu-tex-enc");
  mkdirSync("peer");
  for (const name of readdirSync("assets/source")) {
    renameSync(await generateETC(`assets/source/${name}`, "RGB8", options.etc.effort), `peer/${name}.ktx`);
  }
} else {
  const { AssetPack } = await import("@assetpack/core");
  const pipe = options.font
    ? (await import("@assetpack/core/webfont")).sdfFont(options)
    : (await import("@assetpack/core/image")).compress({ png: "skip", jpg: "skip", webp: false, ...options });
  const assetSettings = [{ files: ["**/*tf"], metaData: { sdf: true } }];
  const paths = { entry: "assets/source", output: "peer" };
  await new AssetPack({ ...paths, cache: false, strict: true, pipes: [pipe], assetSettings }).run();
}
"""

QUALITY_TABLE: list[Format] = ["webp", "jpeg", "bc1", "bc3", "bc4", "bc5", "bc7", "etc2"]
QUALITY_TABLE += ["astc4x4", "astc6x6", "astc8x8", "astc12x12"]
# Our format and quality, and AssetPack's options.
MATCHES: list[tuple[Format, int, dict[str, object]]] = [
    ("bc7", 60, {"bc7": {"options": ["-u2", "-q"]}}),
    ("astc4x4", 60, {"astc": {"quality": "medium", "colorProfile": "cs"}}),
    ("etc2", 60, {"etc": {"effort": 0}}),
    ("png", 60, {"png": {"palette": False, "adaptiveFiltering": True}}),
    ("webp", 90, {"webp": {"quality": 90, "alphaQuality": 100}}),
    ("jpeg", 90, {"jpg": {"quality": 90, "chromaSubsampling": "4:4:4"}}),
]


def run(folder: Path) -> None:
    print_quality(folder)
    lossless = [folder / f"{photo.stem}.png" for photo in PHOTOS]
    for photo, copy in zip(PHOTOS, lossless, strict=True):
        Image.open(photo).save(copy, compress_level=1)
    for format, quality, options in MATCHES:
        sources = PHOTOS if format == "jpeg" else lossless  # AssetPack makes JPEG from JPEG alone
        compare(folder / format, f"4 photos of 1024x1024 to {format}", sources, format, quality, options)

    sprites = {path.name: path for path in sorted(CORPUS.glob("sprites/platformer/**/*.png"))}
    flat: dict[str, object] = {"png": {"palette": False}}  # filters only make flat art larger
    copies = {folder / f"{n}-{name}": path for n in range(5) for name, path in sprites.items()}
    for copy, path in copies.items():
        shutil.copyfile(path, copy)
    for sources in list(sprites.values()), list(copies):
        for format, quality, options in ("png", 60, flat), MATCHES[4]:
            case = f"{len(sources):,} sprites to {format}"
            compare(folder / f"sprites-{len(sources)}-{format}", case, sources, format, quality, options)

    mosaic = Image.new("RGB", (3072, 3072))
    for index in range(9):
        mosaic.paste(Image.open(PHOTOS[index % 4]), (index % 3 * 1024, index // 3 * 1024))
    mosaic.save(folder / "mosaic.png", compress_level=1)
    for format, quality, options in MATCHES[0], MATCHES[3]:
        case = f"one image of 3072x3072 to {format}"
        compare(folder / f"large-{format}", case, [folder / "mosaic.png"], format, quality, options)

    fonts = sorted(CORPUS.glob("fonts/*/*.ttf"))
    table = '[[fonts]]\nfiles = ["*.ttf"]\nsizes = [42]\nsdf = true\nformat = "xml"\n'
    ours, theirs = race(folder / "fonts", fonts, table, {"font": {"fontSize": 42, "distanceRange": 8}})
    report(f"{len(fonts)} fonts to distance fields", ours, {"AssetPack": theirs})


def print_quality(folder: Path) -> None:
    """The table in docs/textures.md: each format at its default quality, on the middle of each photo."""
    images = [Image.open(photo).convert("RGBA").crop((256, 256, 768, 768)) for photo in PHOTOS]
    for format in QUALITY_TABLE:
        cells = []
        for image, photo in zip(images, PHOTOS, strict=True):
            encoding = Encoding(format, normal_map="_nor_" in photo.name and format != "bc4")
            (folder / "sample").write_bytes(encoding.encode(image))
            cells.append(decibels([error(image, folder / "sample", format)]))
        print(f"| {format} | {' | '.join(cells)} |")


def race(
    root: Path, sources: Sequence[Path], table: str, options: dict[str, object]
) -> tuple[Timing, Timing]:
    source = project(root, table)
    for path in sources:
        shutil.copyfile(path, source / path.name)
    (root / "node_modules").symlink_to(NODE_MODULES)
    (root / "peer.mjs").write_text(ASSETPACK, "utf-8")
    ours = timed([DOIT], root, lambda: make_cold(root), repeat=2)
    command = ["node", "peer.mjs", json.dumps(options)]
    return ours, timed(command, root, lambda: shutil.rmtree(root / "peer", ignore_errors=True), repeat=2)


def compare(
    root: Path, case: str, sources: Sequence[Path], format: Format, quality: int, options: dict[str, object]
) -> None:
    table = f'[[textures]]\nfiles = ["*"]\nformat = "{format}"\nquality = {quality}\nbleed = false\n'
    ours, theirs = race(root, sources, table, options)

    def judge(folder: Path) -> str:
        made = {path.name.partition(".")[0]: path for path in folder.iterdir()}
        outputs = [made[path.name.partition(".")[0]] for path in sources]
        errors = [error(Image.open(s), o, format) for s, o in zip(sources, outputs, strict=True)]
        return f"{decibels(errors)}, {sum(output.stat().st_size for output in outputs) / 1e6:.2f} MB"

    note = f"{judge(root / 'assets/built')}, {ours.cpu / ours.seconds:.1f} cores"
    report(case, ours, {f"AssetPack ({judge(root / 'peer')})": theirs}, note)


def error(source: Image.Image, output: Path, format: Format) -> float:
    """The mean squared error of the colours that the format keeps, where the source is visible."""
    wanted = np.asarray(source.convert("RGBA"), float)
    if format in ("png", "webp", "jpeg"):
        found = Image.open(output).convert("RGBA")
    else:
        # Without mipmaps, the blocks are the end of a KTX, KTX2 or DDS file.
        block = Encoding(format).block
        count = math.ceil(source.width / block[0]) * math.ceil(source.height / block[1])
        blocks = output.read_bytes()[-count * (8 if format in ("bc1", "bc4", "etc2") else 16) :]
        if format.startswith("astc"):
            bgra = texture2ddecoder.decode_astc(blocks, *source.size, *block)
        else:
            bgra = getattr(texture2ddecoder, f"decode_{format}")(blocks, *source.size)
        found = Image.frombytes("RGBA", source.size, bgra, "raw", "BGRA")
    difference = (np.asarray(found) - wanted)[wanted[..., 3] > 0, : {"bc4": 1, "bc5": 2}.get(format, 3)]
    return float(np.mean(difference**2)) if difference.size else 0


def decibels(errors: list[float]) -> str:
    """The mean of the images' PSNRs."""
    lossy = [10 * math.log10(255**2 / error) for error in errors if error]
    return f"{sum(lossy) / len(lossy):.1f} dB" if lossy else "lossless"
