"""`rule.run`: a tool whose last line can be read while it runs, and that can be given up on."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Mapping
from typing import IO, Any

MAX_SHOWN = 2000


def run_tool(
    command: list[str],
    status: int,
    given: bytes | None,
    cwd: Any,
    env: Mapping[str, str] | None,
    timeout: float | None,
) -> subprocess.CompletedProcess[bytes]:
    """What it printed last is kept in the file `status`. After a `TimeoutError` its children may live on."""
    pipe = subprocess.PIPE
    stdin = None if given is None else pipe
    process = subprocess.Popen(
        command, stdin=stdin, stdout=pipe, stderr=pipe, cwd=cwd, env=os.environ | env if env else None
    )
    out: list[bytes] = []
    err: list[bytes] = []

    def read(stream: IO[bytes], chunks: list[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 20):
                chunks.append(chunk)
                os.lseek(status, 0, os.SEEK_SET)
                os.write(status, _end_of(chunks).ljust(MAX_SHOWN))

    def write(stream: IO[bytes], data: bytes) -> None:
        with contextlib.suppress(OSError), stream:  # a tool need not read all that it is given
            stream.write(data)

    jobs: list[Any] = [
        (read, process.stdout, out),
        (read, process.stderr, err),
        (write, process.stdin, given),
    ]
    threads = [threading.Thread(target=job, args=rest, daemon=True) for job, *rest in jobs if rest[0]]
    threads.append(threading.Thread(target=process.wait, daemon=True))  # wait(timeout) would poll
    end = time.monotonic() + (timeout or 0)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(None if timeout is None else max(0, end - time.monotonic()))
    if any(thread.is_alive() for thread in threads):
        process.kill()
        raise TimeoutError((_end_of(out) + _end_of(err)).decode(errors="replace").strip())
    return subprocess.CompletedProcess(command, process.returncode, b"".join(out), b"".join(err))


def _end_of(chunks: list[bytes]) -> bytes:
    return b"".join(chunk[-MAX_SHOWN:] for chunk in chunks[-20:])[-MAX_SHOWN:]
