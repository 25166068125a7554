"""The stamp: all that the last full, successful build saw, so that the next can prove itself needless.

An idle `doit-assets build` runs little but this module, which therefore imports only what Python has
loaded anyway.
"""

import marshal
import os
import sys
import zlib

from pipeline.files.variables import variable_hash
from pipeline.system.cores import in_background
from pipeline.system.files import MISSING, signature, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Below this many files, a second process costs more than it saves.
WORTH_A_PROCESS = 4000


def configuration(variables: dict[str, str], caller: str) -> str:
    """The same text for all commands that ask for the same build."""
    relative = any(not os.path.isabs(variables.get(key, caller)) for key in ("built", "generated"))
    return repr((sorted(variables.items()), caller if relative else ""))


class Stamp:
    def __init__(self, root: str, variables: dict[str, str], caller: str) -> None:
        asked = configuration(variables, caller)
        self.path = f"{root}/.doit-assets/stamps/{zlib.crc32(os.fsencode(asked)):08x}"
        search_paths = [os.environ.get(name) for name in ("PATH", "PYTHONPATH")]
        self.context = repr((asked, root, __file__, sys.prefix, sys.version, search_paths))

    def write(self, stamped: "Stamped") -> None:
        body = marshal.dumps((self.context, vars(stamped)))
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path, "wb") as file:
            file.write(zlib.crc32(body).to_bytes(4) + body)

    def read(self) -> "Stamped | None":
        """None unless it is whole, and of this Python and this environment."""
        try:
            with open(self.path, "rb") as file:
                checksum, body = file.read(4), file.read()
        except OSError:
            return None
        if not body or zlib.crc32(body).to_bytes(4) != checksum:
            return None
        stamped = Stamped({}, set(), [])
        context, fields, *_ = marshal.loads(body)
        if context != self.context:
            return None
        vars(stamped).update(fields)
        return stamped if all(variable_hash(name) == was for name, was in stamped.variables.items()) else None


class Stamped:
    """For speed, it takes the root to be the working directory."""

    def __init__(self, seen: dict[str, int], hard_linked: set[str], variables: list[str]) -> None:
        self.singly = {name: mark for name, mark in seen.items() if mark == MISSING or name in hard_linked}
        present = [name for name in seen if name not in self.singly]
        self.names, self.marks = "\0".join(present), list(map(seen.__getitem__, present))
        self.variables = {name: variable_hash(name) for name in variables}
        self.own_rules = ""  # a hash of what the project's own generators planned, if it has any
        self.jobs = ""  # a hash of the whole plan's
        self.tool_files: list[str] = []
        self.count = 0
        self.messages = ["", ""]  # for a command in the root, and for one elsewhere, which gets whole paths

    def seen(self) -> dict[str, int]:
        return dict(zip(self.names.split("\0"), self.marks, strict=True)) | self.singly

    def look_for_changes(self, while_busy: bool) -> "Callable[[], list[str]]":
        """The result gives the changed files. With `while_busy` the caller has other work until it asks."""
        names, marks = self.names.split("\0"), self.marks
        theirs = 0 if len(names) < WORTH_A_PROCESS else len(names) if while_busy else len(names) // 2
        look = lambda: _changed(names[:theirs], marks[:theirs])  # noqa: E731
        answer = in_background(look) if theirs else look
        return lambda: [
            *(name for name, mark in self.singly.items() if signature(name) != mark),
            *_changed(names[theirs:], marks[theirs:]),
            *answer(),
        ]


def _changed(names: list[str], marks: list[int]) -> list[str]:
    try:
        now = list(signatures(names))
    except OSError:  # one has gone, which calls for a new plan, whatever else has changed
        return ["."]
    return [] if now == marks else [name for name, a, b in zip(names, now, marks, strict=True) if a != b]
