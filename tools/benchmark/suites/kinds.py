"""Every kind and every command: cold, idle and after one edit, on a usual input and on ten times that.

Beside each kind stands a yardstick: a native tool, or a bare script with only the library calls that the job
needs. It runs in one process and keeps no records. `watch` has a suite of its own.
"""

import itertools
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from tools.benchmark.harness import CORPUS, Timing, make_cold, project, timed

Fill = Callable[[Path], object]
EDITS = itertools.count(1)


class Case(NamedTuple):
    table: str
    fill: Fill  # writes the usual input into a folder; ten folders are the large input
    edited: str  # a glob, whose first match is edited
    yardstick: str
    command: Sequence[str]  # runs in the source folder


def corpus(*globs: str) -> Fill:
    def fill(folder: Path) -> None:
        for path in itertools.chain(*map(CORPUS.glob, globs)):
            if path.is_file():
                copy = folder / path.relative_to(CORPUS)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)

    return fill


def tables(folder: Path) -> None:
    rows = "".join(f"item_{row},Item {row},{row * 7 % 90},{row % 13 / 4},true\n" for row in range(500))
    for number in range(10):
        (folder / f"table{number}.csv").write_text(f"id,name,damage,weight,sold\n{rows}", "utf-8")


def shaders(folder: Path) -> None:
    for number in range(5):
        text = "#version 450\nlayout(location=0) in vec2 uv; layout(location=0) out vec4 colour;\n"
        text += "layout(binding=0) uniform sampler2D image;\n"
        text += f"void main() {{ colour = texture(image, uv) * {number}.5; }}\n"
        (folder / f"effect{number}.frag").write_text(text, "utf-8")


def headers(folder: Path) -> None:
    fields = "".join(f"    float field{each}; // @range(0, {each})\n" for each in range(10))
    for number in range(10):
        names = (f"{folder.name}_{number}_{each}" for each in range(10))
        text = "".join(f"// @reflect\ntypedef struct {name} {{\n{fields}}} {name};\n" for name in names)
        (folder / f"types{number}.h").write_text(f"#pragma once\n{text}", "utf-8")


def script(imports: str, glob: str, statement: str) -> list[str]:
    code = f"import pathlib\n{imports}\nfor p in pathlib.Path().rglob({glob!r}): {statement}"
    return [sys.executable, "-c", code]


def tool(glob: str, *command: str) -> list[str]:
    """Unlike `find -exec`, xargs fails if the tool does."""
    return ["sh", "-c", 'find . -type f -name "$0" -print0 | xargs -0 -I{} "$@"', glob, *command]


PILLOW = "from PIL import Image, ImageFont"
SPRITES = corpus("sprites/platformer/**/*.png")
CASES = {
    "mirror": Case("", corpus("sprites/**/*"), "*.png", "cp -r", ["cp", "-r", ".", "../../copy"]),
    "icon": Case(
        'files = "**/*.png"\n[options.platform]\ndefault = "windows"',
        corpus("textures/icon/*.png"),
        "*.png",
        "Pillow",
        script(PILLOW, "*.png", "Image.open(p).save('../../out.ico')"),
    ),
    "atlas": Case(
        'name = "atlas"\nfiles = "**/*.png"\ndedupe = false',
        SPRITES,
        "*.png",
        "Pillow, recoding",
        script(PILLOW, "*.png", "Image.open(p).convert('RGBA').save('../../out.png')"),
    ),
    "textures": Case(
        'files = "**/*.jpg"\nformat = "bc3"\nmipmaps = true',
        corpus("textures/*.jpg"),
        "*.jpg",
        "Pillow, no mips",
        script(PILLOW, "*.jpg", "Image.open(p).convert('RGBA').save('../../out.dds', pixel_format='DXT5')"),
    ),
    "fonts": Case(
        'files = "**/*.?tf"\nsizes = [16, 32]',
        corpus("fonts/mont*/*.ttf", "fonts/eb*/*.otf"),
        "*.ttf",
        "FreeType alone",
        script(
            PILLOW,
            "*.?tf",
            "[ImageFont.truetype(p, s).getmask(bytes(range(32, 127)).decode()) for s in (16, 32)]",
        ),
    ),
    "audio": Case(
        'files = "**/*.wav"',
        corpus("audio/**/*.wav"),
        "*.wav",
        "libsndfile",
        script("import soundfile as s", "*.wav", "s.write('../../out.ogg', *s.read(p, dtype='float32'))"),
    ),
    "video": Case(
        'files = "**/*.mp4"\nformat = "mpeg1"\nmax_size = 160',
        corpus("video/*.mp4"),
        "*.mp4",
        "ffmpeg",
        tool("*.mp4", "ffmpeg", "-nostdin", "-y", "-i", "{}", "-vf", "scale=160:-2", "../../out.mpg"),
    ),
    "models": Case(
        'files = "**/*.{gltf,glb,obj}"',
        corpus("models/**/*"),
        "*.obj",
        "gltfpack",
        tool("*.[go][lb][tbj]*", "gltfpack", "-i", "{}", "-o", "../../out.glb"),
    ),
    "data": Case(
        'files = "**/*.csv"',
        tables,
        "*.csv",
        "csv to json",
        script("import csv, json", "*.csv", "json.dumps([*csv.DictReader(p.open())])"),
    ),
    "shaders": Case(
        'files = "**/*.frag"',
        shaders,
        "*.frag",
        "glslang",
        tool("*.frag", "glslangValidator", "-V", "{}", "-o", "../../out.spv"),
    ),
    "embed": Case(
        'name = "inside"\nfiles = "**"',
        corpus("audio/**/*"),
        "*.wav",
        "xxd -i",
        tool("*", "xxd", "-i", "{}", "../../out.c"),
    ),
    "reflect": Case(
        'name = "types"\nfiles = "assets/source/**/*.h"',
        headers,
        "*.h",
        "cc, parsing",
        tool("*.h", "cc", "-fsyntax-only", "{}"),
    ),
    "ids": Case(
        'name = "asset"\nfiles = "**"\n[mirror]\nextensions = []',
        SPRITES,
        "*.png",
        "listing",
        script("", "*", "str(p).upper()"),
    ),
    "pack": Case(
        'name = "game"\nscenes = "**/*.{tmx,ldtk}"\n[mirror]\nextensions = []',
        corpus("tiled/sticker-knight/**/*", "tiled/outside/*", "ldtk/**/*"),
        "*.tmx",
        "Pillow, recoding",
        script(PILLOW, "*.png", "Image.open(p).convert('RGBA').save('../../out.png')"),
    ),
}

# These also run on 100 times the usual input: at ten times, starting doit is still much of their time.
QUICK = ("fonts", "models", "data", "ids")

# In a project that mirrors, converts and packs. Those that need no earlier build are timed in each state.
IN_ANY_STATE = ["doit", "doit-assets build", "doit list --all", "doit-assets outputs", "doit-assets schema"]
IN_ANY_STATE += ["doit-assets why assets/source/set0/table0.csv"]
ONCE_BUILT = [f"doit-assets {each}" for each in ("check", "report", "cache info", "include-dir", "init")]
ONCE_BUILT += ["doit-assets pack list assets/built/game", "doit-assets pack extract assets/built/game out"]
ONCE_BUILT += ["doit clean"]
MIXED = '[[data]]\nfiles = "**/*.csv"\n[[pack]]\nname = "game"\nscenes = "**/*.tmx"\nfiles = "**/*.wav"'


def run(folder: Path) -> None:
    print("Seconds: on the clock (of CPU). The ratio is the cold build's CPU time over the yardstick's.\n")
    print_row("kind", "files", "cold", "idle", "one edit", "yardstick", "ratio")
    runs = [(kind, times) for kind in CASES for times in (1, 10, 100) if times < 100 or kind in QUICK]
    for kind, times in runs:
        root, case = folder / f"{kind}{times}", CASES[kind]
        source = filled(root, f"[[{kind}]]\n{case.table}" if case.table else "", times, case.fill)
        states = in_each_state(["doit"], root, min(source.rglob(case.edited)))
        theirs = timed(case.command, source, repeat=1)
        ratio = f"{states[0].cpu / theirs.cpu:.1f}x {case.yardstick}"
        print_row(kind, count(source), *states, theirs, ratio)
        shutil.rmtree(root)

    print()
    print_row("command", "files", "cold", "idle", "one edit")
    for times in (1, 10):
        root = folder / f"commands{times}"
        source = filled(root, MIXED, times, tables, SPRITES, corpus("tiled/outside/*", "audio/raylib/*.wav"))
        for command in IN_ANY_STATE:
            states = in_each_state(command.split(), root, source / "set0/table0.csv")
            print_row(label(command), count(source), *states)
        timed(["doit"], root, repeat=1)
        for command in ONCE_BUILT:
            print_row(label(command), count(source), "", timed(command.split(), root, repeat=1))


def filled(root: Path, settings: str, times: int, *fills: Fill) -> Path:
    source = project(root, settings)
    for number, fill in itertools.product(range(times), fills):
        (source / f"set{number}").mkdir(exist_ok=True)
        fill(source / f"set{number}")
    return source


def in_each_state(command: list[str], root: Path, edited: Path) -> list[Timing]:
    make_cold(root)
    cold = timed(command, root, repeat=1)
    timed(["doit-assets", "build"], root, repeat=1)
    return [cold, timed(command, root, repeat=1), timed(command, root, lambda: edit(edited), repeat=1)]


def edit(path: Path) -> None:
    """Give the file content that it has never had, so that the cache cannot help."""
    number = next(EDITS)
    if path.suffix in (".png", ".jpg"):
        image = Image.open(path).convert("RGBA" if path.suffix == ".png" else "RGB")
        image.putpixel((image.width // 2, image.height // 2), (number % 256, 0, 255))
        image.save(path)
        return
    ending = {".csv": b"new_%d,New,1,1.5,true\n" % number, ".mp4": b"\0\0\0\x08free"}.get(path.suffix, b"\n")
    path.write_bytes(path.read_bytes() + ending)


def count(source: Path) -> int:
    return sum(path.is_file() for path in source.rglob("*"))


def label(command: str) -> str:
    return command.removeprefix("doit-assets ").partition(" assets/")[0]


def print_row(name: str, files: int | str, *cells: Timing | str) -> None:
    texts = (f"{each.seconds:.2f} ({each.cpu:.2f})" if isinstance(each, Timing) else each for each in cells)
    print(f"{name:<16}{files:>6}  {''.join(f'{text:<15}' for text in texts)}".rstrip(), flush=True)
