"""What every suite shares: projects, timing whole commands, and printing ratios."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CORPUS = REPOSITORY.parent / "shared" / "corpus"
NODE_MODULES = Path(__file__).parent / "node_modules"

# A child's peak memory starts at its parent's, so a small process starts and times the command.
STOPWATCH = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu: float = 0
    megabytes: float = 0  # the peak of the largest process

    def __str__(self) -> str:
        details = f" (cpu {self.cpu:.2f} s, {self.megabytes:.0f} MB)" if self.megabytes else ""
        return f"{self.seconds:.4g} s{details}"


def project(root: Path, settings: str = "") -> Path:
    """Make a project, and return its source folder."""
    source = root / "assets" / "source"
    source.mkdir(parents=True)
    shutil.copyfile(REPOSITORY / "dodo.py", root / "dodo.py")
    (root / "assets.toml").write_text(settings, "utf-8")
    return source


def make_cold(root: Path) -> None:
    """Remove a project's outputs and records."""
    for folder in ("assets/built", "source/generated", ".doit-assets"):
        shutil.rmtree(root / folder, ignore_errors=True)


def timed(
    command: Sequence[str | Path], cwd: Path, before: Callable[[], object] = lambda: None, repeat: int = 3
) -> Timing:
    """The median of `repeat` runs of a whole command; `before` runs, untimed, ahead of each."""
    runs = []
    for _ in range(repeat):
        before()
        stopwatch = [sys.executable, "-S", "-c", STOPWATCH, *command]
        done = subprocess.run(stopwatch, cwd=cwd, capture_output=True, text=True, errors="replace")
        if done.returncode:
            sys.exit(f"error: {command} failed:\n{done.stderr}")
        runs.append([float(number) for number in done.stdout.split()])
    return Timing(*map(statistics.median, zip(*runs, strict=True)))


def report(case: str, ours: Timing, peers: Mapping[str, Timing] | None = None, note: str = "") -> None:
    """Print our time, and each peer's as a multiple of it: above 1, we are faster."""
    print(f"{case}: {ours} {note}".rstrip())
    for name, theirs in (peers or {}).items():
        print(f"    {theirs.seconds / ours.seconds:6.2f}x  {name}: {theirs}")
    sys.stdout.flush()
