"""[[data]] on a table of 100,000 rows, beside a script on Python's csv and json; [[reflect]] and [[ids]]."""

import csv
import itertools
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.benchmark.harness import make_cold, project, report, timed

ROWS = 100_000
# The least that a script can do: it checks nothing, and every value stays text.
COPY = """
import csv, json
rows = list(csv.DictReader(open("assets/source/items.csv", encoding="utf-8", newline="")))
open("copy.json", "w", encoding="utf-8").write(json.dumps(rows))
"""
# What people write: they know their columns, and stream to the file.
TYPED = """
import csv, json
rows = list(csv.DictReader(open("assets/source/items.csv", encoding="utf-8", newline="")))
for row in rows:
    for name in ("level", "damage", "price"):
        row[name] = int(row[name]) if row[name] else None
    row["weight"] = float(row["weight"])
    row["rare"] = row["rare"] == "true"
json.dump(rows, open("typed.json", "w", encoding="utf-8"))
"""


def write_table(path: Path, rows: int) -> None:
    chance = random.Random(1)
    words = ["old", "rusty,", "sword", "of", "the", '"north"', "épée", "shield", "bright", "king's"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "level", "damage", "price", "weight", "rare", "description"])
        for row in range(rows):
            name, description = (" ".join(chance.choices(words, k=count)) for count in (2, 6))
            numbers = [chance.randrange(100), chance.randrange(20) or "", chance.randrange(10**6)]
            weight, rare = round(chance.uniform(0, 50), 2), chance.choice(["true", "false"])
            writer.writerow([f"item_{row}", name, *numbers, weight, rare, description])


def cold_and_edited(case: str, root: Path, edit: Callable[[int], object], note: str = "") -> None:
    cold, edits = timed(["doit"], root, lambda: make_cold(root)), itertools.count(1)
    report(case, timed(["doit"], root, lambda: edit(next(edits))), {"our cold build": cold}, note)


def one_header_edited(root: Path) -> None:
    """Each header uses a type of the one before it."""
    project(root, '[[reflect]]\nname = "types"\nfiles = "*.h"')

    def write(header: int, limit: int = 0) -> None:
        fields = "".join(f"    float field{each}[2]; // @range(0, {limit})\n" for each in range(9))
        fields += f"    struct Type{max(0, header - 1)}_0 *other;\n"
        structs = "".join(f"// @reflect\nstruct Type{header}_{each} {{\n{fields}}};\n" for each in range(10))
        (root / f"types{header}.h").write_text(structs, "utf-8")

    for header in range(100):
        write(header)
    cold_and_edited("reflect, one of 100 headers of 100 fields", root, partial(write, 50), "(target: 3x)")


def one_row_edited(root: Path) -> None:
    source = project(root, '[[data]]\nname = "monsters"\nfiles = "*.yaml"\nmerge = true')

    def write(monster: int, health: int = 0) -> None:
        attacks = "".join(f"- {{name: bite {each}, dice: [{each}, 6], chance: 0.5}}\n" for each in range(10))
        (source / f"monster{monster}.yaml").write_text(f"health: {health}\nattacks:\n{attacks}", "utf-8")

    for count in (40, 1000):
        for monster in range(count):
            write(monster)
        cold_and_edited(f"merge, one of {count:,} YAML files", root, partial(write, 7))


def run(scratch: Path) -> None:
    root = scratch / "data"
    source = project(root)

    def cold(case: str, settings: str, scripts: dict[str, str]) -> None:
        (root / "assets.toml").write_text(settings, "utf-8")
        peers = {name: timed([sys.executable, "-c", script], root) for name, script in scripts.items()}
        report(case, timed(["doit"], root, before=lambda: make_cold(root)), peers)

    scripts = {"csv and json, all as text": COPY, "csv and json, with types": TYPED}
    for rows, peers in ((1, {}), (ROWS, scripts)):
        write_table(source / "items.csv", rows)
        for to in ("json", "c"):
            note = " (target: 0.5x or more)" if peers else " (the cost of starting a build)"
            cold(f"{rows:,}-row CSV to {to}{note}", f'[[data]]\nfiles = "items.csv"\nto = "{to}"', peers)

    (source / "items.csv").unlink()
    one_header_edited(scratch / "reflect")
    one_row_edited(scratch / "merge")

    for number in range(5000):
        (source / f"sound_{number}.ogg").touch()
    cold("ids, 5,000 keys", '[mirror]\nextensions = ["png"]\n[[ids]]\nname = "asset"\nfiles = "*.ogg"', {})
