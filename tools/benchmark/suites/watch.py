"""From a save to the rebuilt file among 10,000, beside ninja started by hand and AssetPack's watcher."""

import contextlib
import itertools
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from tools.benchmark.harness import NODE_MODULES, Timing, project, report, timed
from tools.benchmark.suites.atlas import ART, pixel_art

FILES = 10_000
SPRITES = 200
OURS = ["doit-assets", "watch"]
ASSETPACK: list[str | Path] = ["node", NODE_MODULES.parent / "watch_peer.mjs", "assets/source", "peer"]
SETTINGS = '[[atlas]]\nname = "sprites"\nfiles = ["art*/*.png"]\n'
GENERATOR = """
from pipeline import Rule

def rules(project):
    return [Rule(inputs=[path], outputs=[project.built_path(path, ".bin")]) for path in project.glob("1/*")]

def generate(rule):
    rule.outputs[0].write_bytes(rule.inputs[0].read_bytes().upper())
"""
numbers = itertools.count()

# Makes an edit, and returns the output that it must change.
Edit = Callable[[], Path]


def run(folder: Path) -> None:
    root = folder / "game"
    source = make_project(root, per_folder=100)
    (source / ART).mkdir()
    pixel_art(source / ART, SPRITES, 8, 96)
    built = root / "assets" / "built"

    def cases(output: Path, atlas: Callable[[], Path]) -> dict[str, Edit]:
        return {
            "a saved file": lambda: save(source, "0/0.txt", output),
            "a new file": lambda: save(source, f"0/new{next(numbers)}.txt", output),
            f"a sprite in an atlas of {SPRITES}": lambda: paint(source / ART / "thing0_0.png", atlas()),
        }

    with watching(ASSETPACK, root):
        page = next((root / "peer").glob("art*.png"))
        theirs = {case: latency(edit, 3, 1.5) for case, edit in cases(root / "peer", lambda: page).items()}
    ninja = {"ninja, started by hand": ninja_time(root, source)}
    with watching(OURS, root):
        for case, edit in cases(built, lambda: built / "sprites.png").items():
            peers = {"AssetPack's watcher": theirs[case]} | ({} if "sprite" in case else ninja)
            report(f"{case}, among {FILES:,}", latency(edit), peers)
        report("a file converted by a rule", latency(lambda: save(source, "1/100.txt", built, ".bin")), ninja)

    flat = make_project(folder / "flat", per_folder=FILES)
    with watching(OURS, folder / "flat"):
        report(
            "a saved file, all in one folder",
            latency(lambda: save(flat, "0/0.txt", flat.parent / "built")),
            ninja,
        )
    if sys.platform == "linux":
        memory(folder / "small")


def make_project(root: Path, per_folder: int, count: int = FILES) -> Path:
    source = project(root, SETTINGS if per_folder < count else "")
    (source / "levels_generator.py").write_text(GENERATOR, "utf-8")
    for number in range(count):
        path = source / str(number // per_folder) / f"{number}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"file {number}\n" * 100, "utf-8")
    return source


def save(source: Path, key: str, output: Path, suffix: str = ".txt") -> Path:
    (source / key).write_text(f"edit {next(numbers)}\n" * 100, "utf-8")
    return (output / key).with_suffix(suffix)


def paint(sprite: Path, page: Path) -> Path:
    image = Image.open(sprite).convert("RGBA")
    image.putpixel((image.width // 2, image.height // 2), (next(numbers) % 256, 0, 0, 255))
    image.save(sprite)
    return page


def until_rebuilt(edit: Edit) -> float:
    began, wall = time.perf_counter(), time.time_ns()
    output = edit()
    while not changed_since(output, wall):
        if time.perf_counter() > began + 60:
            sys.exit(f"error: {output} was not rebuilt")
        time.sleep(0.001)
    return time.perf_counter() - began


def changed_since(path: Path, moment: int) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_mtime_ns > moment
    return False


def latency(edit: Edit, repeat: int = 5, pause: float = 1.2) -> Timing:
    """The median, with a person's pause between saves."""
    seconds = []
    for _ in range(repeat):
        time.sleep(pause)
        seconds.append(until_rebuilt(edit))
    return Timing(statistics.median(seconds))


@contextlib.contextmanager
def watching(command: Sequence[str | Path], root: Path) -> Iterator[int]:
    """Gives the watcher's process id once its first build is done."""
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        reader = threading.Thread(target=process.stdout.read)
        try:
            if not any(line.startswith("watching") for line in process.stdout):
                sys.exit(f"error: {command} failed")
            reader.start()
            yield process.pid
        finally:
            process.terminate()


def ninja_time(root: Path, source: Path) -> Timing:
    keys = [path.relative_to(source).as_posix() for path in source.rglob("*.txt")]
    edges = "".join(f"build ninja/{key}: copy assets/source/{key}\n" for key in keys)
    (root / "build.ninja").write_text(f"rule copy\n  command = cp $in $out\n{edges}", "utf-8")
    subprocess.run(["ninja"], cwd=root, stdout=subprocess.DEVNULL, check=True)
    return timed(["ninja"], root, before=lambda: save(source, "0/0.txt", root), repeat=5)


def memory(root: Path) -> None:
    source, built = make_project(root, per_folder=100, count=200), root / "assets" / "built"
    (root / "assets.toml").unlink()
    with watching(OURS, root) as process:

        def megabytes_after(edits: int) -> float:
            for number in range(edits):
                until_rebuilt(lambda: save(source, "1/100.txt", built, ".bin"))
                if number % 20 == 19:
                    time.sleep(0.3)  # for a full build
            status = Path(f"/proc/{process}/status").read_text("utf-8")
            return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024

        early, late = megabytes_after(100), megabytes_after(900)
    print(f"memory: {early:.1f} MB after 100 edits, {late:.1f} MB after 1,000")
