"""A running `doit-assets watch`. Tests wait for what must happen, however long a busy machine takes."""

import contextlib
import os
import re
import subprocess
import threading
import time

from tests.game import SCRIPTS, WINDOWS, as_on_linux
from tests.processes import INTERRUPTIBLE, interrupt

TIMEOUT = int(os.environ.get("WATCH_TIMEOUT", 60))
# On Windows, a file cannot be replaced while a test is looking at it.
PAUSE = 0.05 if WINDOWS else 0.002


class Watching:
    def __init__(self, game, process):
        self.game = game
        self.process = process
        self.output = ""
        self._heard = 0
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.output += as_on_linux(line)

    def until(self, condition):
        end = time.monotonic() + TIMEOUT
        while True:
            with contextlib.suppress(FileNotFoundError, PermissionError):  # on Windows, as a file is replaced
                if result := condition():
                    return result
            assert time.monotonic() < end and self.process.poll() is None, self.output
            time.sleep(PAUSE)

    def let(self, change, *arguments):
        """Rename or remove something. Windows refuses that for as long as the watcher is reading it."""
        self.until(lambda: [change(*arguments)])

    def says(self, pattern):
        """Wait for output that comes after whatever was last waited for."""
        match = self.until(lambda: re.compile(pattern).search(self.output, self._heard))
        self._heard = match.end()
        return match

    def ships(self, key, content):
        """Wait for a built file to have this text; None is for no file."""
        path = self.game.built / key
        self.until(lambda: not path.exists() if content is None else path.read_text() == content)

    def rest(self):
        """Wait for the output to stop, for longer than the watcher takes to notice anything."""
        before = None
        end = time.monotonic() + 20
        while before != (before := self.output):
            assert time.monotonic() < end, self.output
            time.sleep(0.6)
        self._heard = len(self.output)


@contextlib.contextmanager
def watch(game, *arguments, ends_well=True):
    command = [SCRIPTS / "doit-assets", "watch", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=game.root, env=game.env, **pipes, **INTERRUPTIBLE) as process:
        watching = Watching(game, process)
        try:
            if "--serve" in arguments:
                watching.url = watching.says(r"http://[^/]+")[0]
            watching.says("watching for changes")
            yield watching
            if ends_well:
                interrupt(process)
                assert process.wait(TIMEOUT) == 0, watching.output
        finally:
            process.kill()
            watching.reader.join()
    assert "Traceback" not in watching.output, watching.output
