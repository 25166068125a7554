"""The watcher's side of watch/asking.py."""

import contextlib
import io
import marshal
import os
import queue
import re
import socket
import threading
from collections.abc import Callable, Iterable

from pipeline.console import Console
from pipeline.engine.records import HELD
from pipeline.files.stamp import Stamp
from pipeline.files.variables import is_lasting
from pipeline.settings import Settings
from pipeline.system.events import TELLS_OF_CLOSING
from pipeline.watch import asking

# These change what a build does although no rule is seen to read them.
ALWAYS_COMPARED = r"DOIT_ASSETS_.*|PYTHON.*|LD_.*|LANG(UAGE)?|LC_.*|TZ|HOME"


class Stream(io.StringIO):
    def __init__(self, send: Callable[[str], None], is_terminal: bool) -> None:
        super().__init__()
        self._send, self._is_terminal = send, is_terminal

    def write(self, text: str) -> int:
        self._send(text)
        return len(text)

    def isatty(self) -> bool:
        return self._is_terminal


class Question:
    def __init__(self, connection: socket.socket, root: str) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self.answered = threading.Event()
        connection.settimeout(asking.PATIENCE)
        with connection.makefile("rb") as file:
            self.context, caller, self._environment, *terminals = marshal.loads(file.read())
        out, err = (
            Stream(lambda text, kind=kind: self.send(kind, text), is_terminal)  # type: ignore[misc]
            for kind, is_terminal in zip((asking.OUT, asking.ERR), terminals, strict=True)
        )
        self.console = Console(root, caller, (out, err), self._environment)

    def has_environment(self, read: Iterable[str]) -> bool:
        """Whether it is ours, as far as that matters. `read` names what the project's code has read."""
        theirs, names = self._environment, {*self._environment, *os.environ}
        compared = {name for name in names if re.fullmatch(ALWAYS_COMPARED, name)}.union(read)
        compared.update(filter(is_lasting, names) if "" in compared else ())
        return not theirs.get(HELD) and all(
            theirs.get(name) == os.environ.get(name) for name in compared - {HELD}
        )

    def send(self, kind: bytes, text: str = "") -> None:
        with self._sending, contextlib.suppress(OSError):  # whoever asked may have gone
            try:
                self._connection.sendall(asking.frame(kind, text))
            except TimeoutError:  # half a frame is out, and nothing after it would make sense
                self._connection.close()

    def finish(self, code: int) -> None:
        self.send(asking.DONE, str(code))
        self.decline()

    def decline(self) -> None:
        """Whoever asked then builds by itself."""
        with self._sending:
            self._connection.close()
        self.answered.set()


class Answers:
    def __init__(self, settings: Settings, wake: Callable[[], None]) -> None:
        self._root = settings.folders.root
        self._stamp = Stamp(self._root, settings.variables, settings.caller)
        self._wake = wake
        self._questions: queue.SimpleQueue[Question] = queue.SimpleQueue()
        self._inode = 0

    def listen(self) -> None:
        """Where events cannot be relied on, the watcher would have to look at every file as well."""
        if not TELLS_OF_CLOSING:
            return
        path = asking.socket_of(self._stamp)
        with contextlib.suppress(OSError):  # not every disk can hold a socket
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.chmod(os.path.dirname(path), 0o700)
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)
            listener = socket.create_server(path, family=socket.AF_UNIX)
            self._inode = os.stat(path).st_ino
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def next(self) -> Question | None:
        return None if self._questions.empty() else self._questions.get()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if os.stat(path := os.path.join(self._root, asking.socket_of(self._stamp))).st_ino == self._inode:
                os.remove(path)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._attend, args=[listener.accept()[0]], daemon=True).start()

    def _attend(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, EOFError, ValueError):
            question = Question(connection, self._root)
            if question.context == self._stamp.context:
                self._questions.put(question)
                self._wake()
                while not question.answered.wait(0.5):
                    question.send(asking.WORKING)
