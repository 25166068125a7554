"""Converts one file for each line of JSON that it reads."""

import contextlib
import json
import os
import queue
import sys
import tempfile
import threading
from typing import Any

sys.path.insert(0, os.path.dirname(__file__))

import scene_export

IDLE_SECONDS = 60  # so that a watcher does not hold Blender's memory all day


def answer(request: dict[str, Any]) -> dict[str, Any]:
    tempfile.tempdir = request["scratch"]
    reply: dict[str, Any] = {"links": [], "warnings": []}
    try:
        scene_export.convert(request, reply)
    except Exception as error:
        reply["error"] = str(error).strip() or type(error).__name__
    sys.stdout.flush()
    return reply


def main() -> None:
    marker = sys.argv[-1]
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in open(0, "rb"):  # noqa: SIM115
            requests.put(line)
        os._exit(0)  # The worker has ended, so nobody waits for what is being converted.

    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(queue.Empty), open(1, "wb", closefd=False) as replies:
        while True:
            reply = answer(json.loads(requests.get(timeout=IDLE_SECONDS)))
            replies.write(f"\n{marker}{json.dumps(reply)}\n".encode())
            replies.flush()
    os._exit(0)


main()
