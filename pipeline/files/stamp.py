"""The stamp: all that the last full, successful build saw, so that the next can prove itself needless.

An idle `doit-assets build` runs little but this module, which therefore imports only what Python has
loaded anyway.
"""

import marshal
import os
import sys
import zlib

from pipeline.system.cores import in_background
from pipeline.system.files import MISSING, signature, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Below this many files, a second process costs more than it saves.
WORTH_A_PROCESS = 4000


def variable_hash(name: str) -> str:
    """Of an environment variable's value, which may be a secret; for "", of the list of all names."""
    value = os.environ.get(name) if name else "=".join(sorted(filter(is_lasting, os.environ)))
    if value is None:
        return ""
    import xxhash

    return xxhash.xxh3_128_hexdigest(os.fsencode(value))


def is_lasting(variable: str) -> bool:
    """False for those that a shell or we ourselves set anew for each command."""
    ours = ("PYTHONHASHSEED", "PYTHONUTF8", "PYTHONUNBUFFERED", "OPENBLAS_NUM_THREADS")
    return variable not in ("_", "PWD", "OLDPWD", "SHLVL", *ours) and not variable.startswith("DOIT_ASSETS_")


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

    def write(
        self,
        seen: dict[str, int],
        hard_linked: set[str],
        environment: list[str],
        own_rules: str,
        count: int,
        messages: list[str],
    ) -> None:
        """`own_rules` is a hash of what the project's own generators planned, if it has any."""
        singly = {name: mark for name, mark in seen.items() if mark == MISSING or name in hard_linked}
        present = [name for name in seen if name not in singly]
        middle = len(present) // 2
        halves = [
            ("\0".join(names), hash(tuple(map(seen.__getitem__, names))))
            for names in (present[:middle], present[middle:])
        ]
        variables = {name: variable_hash(name) for name in environment}
        record = (self.context, variables, singly, halves, len(present), own_rules, count, messages)
        body = marshal.dumps(record)
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path, "wb") as file:
            file.write(zlib.crc32(body).to_bytes(4) + body)

    def check(self, own_rules_now: "Callable[[], str]") -> tuple[int, list[str]] | None:
        """The count and the messages, if all is as it was. For speed, the root is the working directory."""
        try:
            with open(self.path, "rb") as file:
                checksum, body = file.read(4), file.read()
        except OSError:
            return None
        if not body or zlib.crc32(body).to_bytes(4) != checksum or marshal.loads(body)[0] != self.context:
            return None
        _, variables, singly, halves, size, own_rules, count, messages = marshal.loads(body)
        if list(map(signature, singly)) != list(singly.values()):
            return None
        if any(variable_hash(name) != was for name, was in variables.items()):
            return None
        first = lambda: _unchanged(*halves[0])  # noqa: E731
        answer = in_background(first) if size >= WORTH_A_PROCESS else first
        same = _unchanged(*halves[1]) & answer()
        return (count, messages) if same and (not own_rules or own_rules == own_rules_now()) else None


def _unchanged(names: str, expected: int) -> bool:
    try:
        return hash(tuple(signatures(names.split("\0")))) == expected
    except OSError:
        return False
