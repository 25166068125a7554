"""A process that keeps Slang's compiler loaded: `python slang_host.py LIBRARY`.

Loading takes several times as long as compiling a shader. It is a process of its own so that a compiler that
crashes or never ends can be reported, and it imports only Python's own modules so that it starts at once.

Messages are pickles on the standard streams. A request is `(arguments, seconds)`, with slangc's arguments.
The host opens no file: it sends each path that Slang tries, and gets the bytes or None. Last, it sends
`(messages, code, reflection)`, where the code is None after an error. Each request has a compile request of
its own, so no module or include is remembered.
"""

import contextlib
import ctypes
import faulthandler
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

MAX_MEMORY = 4 << 30

_OK, _FAILED = 0, -1
_UNKNOWN = uuid.UUID("00000000-0000-0000-c000-000000000046").bytes_le
_BLOB = uuid.UUID("8ba5fb08-5195-40e2-ac58-0d989c3a0102").bytes_le
_FILE_SYSTEM = uuid.UUID("003a09fc-3a4d-4ba0-ad60-1fd863a915ab").bytes_le
_FUNCTIONS: dict[str, tuple[Any, ...]] = {  # the result, then the arguments, as slang-deprecated.h has them
    "spCreateSession": (c_void_p, c_char_p),
    "spCreateCompileRequest": (c_void_p, c_void_p),
    "spDestroyCompileRequest": (None, c_void_p),
    "spSetFileSystem": (None, c_void_p, c_void_p),
    "spProcessCommandLineArguments": (c_int, c_void_p, POINTER(c_char_p), c_int),
    "spCompile": (c_int, c_void_p),
    "spGetDiagnosticOutput": (c_char_p, c_void_p),
    "spGetEntryPointCodeBlob": (c_int, c_void_p, c_int, c_int, POINTER(c_void_p)),
    "spGetTargetCodeBlob": (c_int, c_void_p, c_int, POINTER(c_void_p)),
    "spGetReflection": (c_void_p, c_void_p),
    "spReflection_ToJson": (c_int, c_void_p, c_void_p, POINTER(c_void_p)),
}


class _Interface:
    """An object for C++ to call: a pointer to a table of methods, which begins as COM's does."""

    def __init__(self, identifier: bytes, *methods: Any) -> None:
        def query(this: int, wanted: int, result: Any) -> int:
            result[0] = this if ctypes.string_at(wanted, 16) in (_UNKNOWN, identifier) else None
            return _OK if result[0] else _FAILED

        count = CFUNCTYPE(c_int, c_void_p)(lambda _: 1)  # Python owns it, so references are not counted
        self._methods = [CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_void_p))(query), count, count]
        self._methods += methods
        self._table = (c_void_p * len(self._methods))(
            *(ctypes.cast(each, c_void_p) for each in self._methods)
        )
        self._object = c_void_p(ctypes.addressof(self._table))
        self.address = ctypes.addressof(self._object)


def _blob(data: bytes) -> _Interface:
    buffer = ctypes.create_string_buffer(data)
    start = CFUNCTYPE(c_void_p, c_void_p)(lambda _: ctypes.addressof(buffer))
    return _Interface(_BLOB, start, CFUNCTYPE(c_size_t, c_void_p)(lambda _: len(data)))


def _take(blob: c_void_p) -> bytes:
    """The bytes of one of Slang's own blobs, which is then released."""
    _, _, release, start, size = ctypes.cast(blob, POINTER(POINTER(c_void_p))).contents[:5]
    data = ctypes.string_at(
        CFUNCTYPE(c_void_p, c_void_p)(start)(blob), CFUNCTYPE(c_size_t, c_void_p)(size)(blob)
    )
    CFUNCTYPE(c_int, c_void_p)(release)(blob)
    return data


def _compile(
    slang: ctypes.CDLL, session: int, arguments: list[str], read: Callable[[str], bytes | None]
) -> tuple[str, bytes | None, bytes]:
    blobs = []

    def load(_: int, path: bytes, result: Any) -> int:
        if (data := read(os.fsdecode(path))) is None:
            return _FAILED
        blobs.append(_blob(data))
        result[0] = blobs[-1].address
        return _OK

    cast_as = CFUNCTYPE(c_void_p, c_void_p, c_void_p)(lambda *_: None)
    files = _Interface(_FILE_SYSTEM, cast_as, CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(c_void_p))(load))
    request = slang.spCreateCompileRequest(session)
    slang.spSetFileSystem(request, files.address)
    words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
    code, reflection = None, b""
    if slang.spProcessCommandLineArguments(request, words, len(words)) >= 0 and slang.spCompile(request) >= 0:
        blob = c_void_p()
        # Slang keeps SPIR-V with the target, and text with the entry point.
        if (
            slang.spGetTargetCodeBlob(request, 0, byref(blob)) >= 0
            or slang.spGetEntryPointCodeBlob(request, 0, 0, byref(blob)) >= 0
        ):
            code = _take(blob)
        if slang.spReflection_ToJson(slang.spGetReflection(request), request, byref(blob)) >= 0:
            reflection = _take(blob)
    messages = (slang.spGetDiagnosticOutput(request) or b"").decode(errors="replace")
    slang.spDestroyCompileRequest(request)
    return messages, code, reflection


def main(library: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what Slang prints must not get among the replies

    def exchange(message: object) -> Any:
        pickle.dump(message, replies)
        replies.flush()
        try:
            return pickle.load(sys.stdin.buffer)
        except EOFError:  # the worker has ended
            os._exit(0)

    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    elif sys.platform == "win32":  # Slang loads its optimiser by name, and Windows would look beside Python
        ctypes.windll.kernel32.SetDllDirectoryW(os.path.dirname(library))
    try:
        slang = ctypes.CDLL(library)
        for name, (result, *parameters) in _FUNCTIONS.items():
            getattr(slang, name).restype, getattr(slang, name).argtypes = result, parameters
    except (OSError, AttributeError) as error:
        exchange(str(error))
        return
    session = slang.spCreateSession(None)
    reply = None  # says that the compiler is loaded
    while True:
        arguments, seconds = exchange(reply)
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = _compile(slang, session, arguments, exchange)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main(sys.argv[1])
