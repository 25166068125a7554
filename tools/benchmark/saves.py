"""Timing a save under `doit-assets watch`."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tools.benchmark.harness import Timing


def under_watch(root: Path, edit: Callable[[], object], kind: str) -> Timing:
    """From a save until a rule of `kind` is reported. The first loads the worker, and is left out."""
    command, seconds = [str(Path(sys.executable).with_name("doit-assets")), "watch"], []
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as watch:

        def wait_for(words: bytes) -> None:
            line = next(line for line in watch.stdout or () if words in line or b"error" in line)
            assert b"error" not in line, line

        try:
            wait_for(b"watching for changes")
            for _ in range(4):
                time.sleep(1)  # for the full run that follows each save
                edit()
                start = time.perf_counter()
                wait_for(f"built {kind}".encode())
                seconds.append(time.perf_counter() - start)
        finally:
            watch.terminate()
    return Timing(statistics.median(seconds[1:]))
