"""What the cache saves a second checkout, and what it adds to a cold build."""

import shutil
import statistics
from pathlib import Path

from tools.benchmark.harness import CORPUS, Timing, make_cold, project, report, timed
from tools.benchmark.suites.engine import GENERATOR, fill, from_cold

WITHOUT = ["env", "DOIT_ASSETS_CACHE_ENABLED=false", "doit"]
WITH = ["env", "DOIT_ASSETS_CACHE_ENABLED=true", "doit"]
TEXTURES = '[[textures]]\nfiles = ["**"]\nformat = "bc7"\nmipmaps = true\n'


def run(folder: Path) -> None:
    photos = sorted(CORPUS.glob("textures/*.jpg"))
    for checkout in ("first", "second"):
        source = project(folder / checkout, f"{TEXTURES}[cache]\nshared = '../shared'\n")
        for photo in photos:
            shutil.copyfile(photo, source / photo.name)
    first, second = folder / "first", folder / "second"
    timed(["env", "DOIT_ASSETS_CACHE_WRITE=true", "doit"], first, repeat=1)
    built = timed(WITHOUT, second, lambda: make_cold(second), repeat=5)
    restored = timed(WITH, second, lambda: make_cold(second), repeat=5)
    case = f"{len(photos)} BC7 textures"
    report(f"{case} restored from a shared folder", restored, {"building them": built})
    restored = timed(WITH, second, lambda: shutil.rmtree(second / "assets/built"), repeat=5)
    report(f"{case} restored from the local cache", restored, {"building them": built})
    (first / "assets.toml").write_text(TEXTURES)
    added_cost(case, first)

    sprites = folder / "sprites"
    source = project(sprites, '[[textures]]\nfiles = ["**/*.png"]\nformat = "png"\n')
    shutil.copytree(CORPUS / "sprites/platformer", source / "platformer", copy_function=shutil.copyfile)
    added_cost(f"{len(list(source.rglob('*.png')))} sprites to PNG", sprites)

    fill(small := folder / "small", 2000)
    (small / "assets/source/upper_generator.py").write_text(GENERATOR.format(work=""))
    added_cost("2000 small Python rules", small)


def added_cost(case: str, root: Path) -> None:
    """The two take turns, so that a change in the machine's speed reaches both."""
    reset = from_cold(root)
    pairs = [[timed(command, root, reset, repeat=1) for command in (WITHOUT, WITH)] for _ in range(7)]
    without, cached = (_median(runs) for runs in zip(*pairs, strict=True))
    note = (
        f"adds {cached.seconds / without.seconds - 1:.1%}, and {cached.cpu / without.cpu - 1:.1%} of CPU time"
    )
    report(f"{case}, cold, with the cache", cached, {"without": without}, note)


def _median(runs: tuple[Timing, ...]) -> Timing:
    columns = zip(*((run.seconds, run.cpu, run.megabytes) for run in runs), strict=True)
    return Timing(*map(statistics.median, columns))
