"""The lists in systems.py, which would shrink unnoticed when a test is renamed."""

import re

from tests import systems
from tests.game import REPOSITORY


def test_each_name_is_part_of_some_test():
    files = [path for path in (REPOSITORY / "tests").rglob("test_*.py") if "node_modules" not in path.parts]
    everything = "\n".join(f"{path.as_posix()}\n{path.read_text('utf-8')}" for path in files)
    tables = systems.ONLY_ON_LINUX, systems.NOT_ON_WINDOWS, systems.ONLY_ON_WINDOWS, systems.SETS
    names = [name for table in tables for names in table.values() for name in names]
    assert [name for name in names if not all(p in everything for p in re.split(r"::|[][]", name))] == []
