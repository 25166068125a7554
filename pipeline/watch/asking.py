"""How `doit-assets build` asks a running watcher to build, which saves looking at every file.

It sends its working directory, its environment and whether its streams are terminals. The watcher answers
with frames: a kind, a length and UTF-8 text. This module imports next to nothing.
"""

import marshal
import os
import sys

from pipeline.files.stamp import Stamp

OUT, ERR, WORKING, DONE = b"o", b"e", b"w", b"d"
# The watcher says twice a second that it is working, so one that is silent for this long has hung.
PATIENCE = 2


def socket_of(stamp: Stamp) -> str:
    """Relative to the root, because a socket's path may have only about a hundred bytes."""
    return f".doit-assets/watchers/{os.path.basename(stamp.path)}"


def frame(kind: bytes, text: str = "") -> bytes:
    data = text.encode(errors="backslashreplace")
    return kind + len(data).to_bytes(4) + data


def ask(stamp: Stamp, caller: str) -> int | None:
    """The build's exit code; None if no watcher has done it."""
    if not os.path.exists(socket_of(stamp)):
        return None
    import _socket

    connection = _socket.socket(_socket.AF_UNIX)
    try:
        if os.stat(socket_of(stamp)).st_uid != os.getuid():
            return None
        connection.settimeout(PATIENCE)
        connection.connect(socket_of(stamp))
        question = (stamp.context, caller, dict(os.environ), sys.stdout.isatty(), sys.stderr.isatty())
        connection.sendall(marshal.dumps(question))
        connection.shutdown(_socket.SHUT_WR)
        data = b""
        while more := connection.recv(1 << 16):
            data += more
            while len(data) >= 5 and len(data) >= (end := 5 + int.from_bytes(data[1:5])):
                kind, text, data = data[:1], data[5:end], data[end:]
                if kind == DONE:
                    return int(text)
                stream = sys.stdout if kind == OUT else sys.stderr
                stream.buffer.write(text)
                stream.buffer.flush()
    except OSError:
        pass
    finally:
        connection.close()
    return None
