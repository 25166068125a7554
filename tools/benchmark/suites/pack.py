"""Packs: beside zip, requests and bytes for the corpus's scenes, keys_near in C, and a 2 GB pack's memory."""

import random
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from pipeline.pack import BlobKind, Cell, Def, Pack, PageInfo, Placed, Scene, open_pack
from tests.pipeline.pack.servers import Nginx
from tools.benchmark.harness import CORPUS, REPOSITORY, Timing, project, report, timed

DOIT = Path(sys.executable).with_name("doit")

KEYS_NEAR = """
#include <time.h>
#include "asset_pack.h"
int main(void) {
    static const char *keys[1024];
    const double radii[] = {0, 1000, 20000, -1};
    asset_pack pack;
    clock_t start = clock();
    if (asset_pack_open_file(&pack, "world")) return 1;
    printf("%g opening\\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    for (int r = 0; r < 4; r++) {
        long found = 0;
        start = clock();
        for (int i = 0; i < 1000; i++)
            found += asset_pack_keys_near(&pack, "world", i * 7919 % 50000, i * 50, radii[r], keys, 1024);
        printf("%g keys_near, radius %g, %ld keys\\n", (double)(clock() - start) / CLOCKS_PER_SEC / 1000,
               radii[r], found / 1000);
    }
}
"""


def run(folder: Path) -> None:
    beside_zip(folder)
    keys_near_in_c(folder)
    over_http(folder)
    two_gigabytes(folder / "large")


def in_process(action: Callable[[], object], repeat: int) -> Timing:
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return Timing(statistics.median(seconds))


def beside_zip(folder: Path) -> None:
    """The blobs are slices of the corpus's files, of 100 bytes to 10 KB."""
    files = sorted(path for path in CORPUS.rglob("*") if path.is_file())
    content, chance = b"".join(path.read_bytes()[:200_000] for path in files), random.Random(1)
    starts = chance.sample(range(len(content) - 10_000), 10_000)
    blobs = {
        f"set{n % 50}/asset{n}.bin": content[at : at + chance.randrange(100, 10_000)]
        for n, at in enumerate(starts)
    }
    key = "set27/asset7777.bin"

    def write_pack() -> None:
        pack = Pack()
        for name, data in blobs.items():
            pack.blob_put(name, BlobKind.BYTES, data)
        pack.write(folder / "many")

    def write_zip() -> None:
        with zipfile.ZipFile(folder / "many.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in blobs.items():
                archive.writestr(name, data)

    def read_pack() -> None:
        with open_pack(folder / "many") as pack:
            assert pack.blob(key) == blobs[key]

    def read_zip() -> None:
        with zipfile.ZipFile(folder / "many.zip") as archive:
            assert archive.read(key) == blobs[key]

    ours, theirs = in_process(write_pack, 3), in_process(write_zip, 3)
    sizes = [
        sum(path.stat().st_size for path in folder.glob(f"many.{end}")) / 1e6 for end in ("*.store", "zip")
    ]
    note = f"({sum(map(len, blobs.values())) / 1e6:.1f} MB to {sizes[0]:.1f}; zip {sizes[1]:.1f}; target 2x)"
    report("write 10,000 blobs", ours, {"zipfile, deflate": theirs}, note)
    report(
        "open, read one key", in_process(read_pack, 21), {"zipfile": in_process(read_zip, 21)}, "(target 10x)"
    )


def keys_near_in_c(folder: Path) -> None:
    pack, chance = Pack(), random.Random(2)
    pack.scenes.append(Scene("world", 50_000, 50_000))
    for name in map(str, range(200)):
        pack.blob_put(name, BlobKind.PNG, name.encode())
        pack.pages.append(PageInfo(name, 64, 64, name))
        pack.cells.append(Cell(name, name, 0, 0, 64, 64))
        pack.defs.append(Def(name, name))
    for order in range(100_000):
        x, y, angle = chance.uniform(0, 50_000), chance.uniform(0, 50_000), chance.uniform(0, 360)
        pack.placed.append(Placed("world", order, str(chance.randrange(200)), x, y, rotation=angle))
    report("write 100,000 instances of 200 pages", in_process(lambda: pack.write(folder / "world"), 1))
    compiler = ["cc", "-O2", "-I", str(REPOSITORY / "pipeline" / "include"), "-xc", "-", "-o", "keys_near"]
    subprocess.run(compiler, input=KEYS_NEAR, text=True, cwd=folder, check=True)
    for line in subprocess.check_output(["./keys_near"], text=True, cwd=folder).splitlines():
        seconds, case = line.split(" ", 1)
        report(f"    in C, {case}", Timing(float(seconds)), note="(target 0.001 s)" * (case != "opening"))


def over_http(folder: Path) -> None:
    """All of the corpus's maps in one pack, served by nginx."""
    settings = """[[pack]]\nname = "game"\nscenes = ["tiled/**/*.{tmx,tmj,json}", "ldtk/**/*.ldtk"]\n"""
    source = project(folder / "maps", settings)
    for kind in ("tiled", "ldtk"):
        shutil.copytree(CORPUS / kind, source / kind, copy_function=shutil.copyfile)
    for twin in list(source.rglob("*.tmj")):  # a map that is also there as .tmx would take the same name
        twin.rename(twin.with_stem(f"{twin.stem}-json"))
    report("build the corpus's maps", timed([DOIT], folder / "maps", repeat=1))
    server = Nginx(folder)
    try:
        for half in (folder / "maps" / "assets" / "built").glob("game.*store"):
            shutil.copy(half, server.root)
        with open_pack(f"{server.url}/game") as pack:
            print(f"boot: {pack.requests} request, {pack.bytes_read} bytes (target 1)")
            print(f"one key: at most {max(pack.prefetch([key]) for key in pack.blobs)} request (target 1)")
            trips, ratios = [], []
            for scene in pack.scenes:
                pack.release(pack.blobs)
                keys, before = pack.keys_near(scene, 0, 0, -1), pack.bytes_read
                needed = sum({pack.blobs[k].offset: pack.blobs[k].stored_size for k in keys}.values())
                trips.append(pack.prefetch(keys))
                ratios.append((pack.bytes_read - before) / (needed or 1))
        print(f"{len(trips)} scenes: {statistics.mean(trips):.2f} requests on average;")
        print(f"    at most {max(trips)} requests (target 2)")
        print(f"    at most {max(ratios):.3f} times the bytes needed (target 1.25)")
    finally:
        server.stop()


def two_gigabytes(root: Path) -> None:
    """One file of 1 GB, and 256 of 4 MB; none of them compresses."""
    source = project(root, """[[pack]]\nname = "game"\nfiles = ["*.bin"]\n""")
    block = random.Random(3).randbytes(4 << 20)
    with (source / "film.bin").open("wb") as film:
        for n in range(256):
            film.write(block)
            (source / f"{n}.bin").write_bytes(bytes([n]) + block)
    report("build a 2 GB pack", timed([DOIT], root, repeat=1), note="(target 300 MB)")
    report(
        "verify it",
        timed([DOIT.with_name("doit-assets"), "pack", "verify", "assets/built/game"], root, repeat=1),
    )
