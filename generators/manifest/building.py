"""From a manifest's files to their shipped copies and the list of them."""

import hashlib
import os
import posixpath
import shutil
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import xxhash

from pipeline import Rule
from pipeline.formats.named_files import Mention
from pipeline.graphs import reachable
from pipeline.sprites.batches import map_parts
from pipeline.sprites.by_name import covers

from .links import SUFFIXES, find_links, with_hashes
from .settings import Manifest, keeps_its_name

LARGE_FILE = 1 << 20  # such a file is a part by itself, so that a small neighbour's edit does not read it
DEFAULT_BUNDLE = "default"

Links = dict[str, list[tuple[Mention, str]]]  # by key: each link, and the key that it leads to


class Facts(NamedTuple):
    digest: str
    size: int
    links: list[Mention]
    multipack: bool  # it is a page of an atlas, with a list of other pages


def build(rule: Rule, table: Manifest) -> None:
    files = {rule.key(path): path for path in rule.inputs}
    facts = map_parts(rule.part, _examine, files)
    links = {key: _listed_links(rule, key, files, each.links) for key, each in facts.items()}
    hashes = {key: _hash(key, facts, links) for key in files if table.hashed and not keeps_its_name(key)}

    built = rule.outputs[0].parents[table.name.count("/")]
    copies = {rule.key(path) for path in rule.outputs[1:]}
    entries: dict[str, dict[str, object]] = {}
    for key, path in files.items():
        stem, extension = posixpath.splitext(key)
        name = f"{stem}.{hashes[key]}{extension}" if key in hashes else key
        changes = [(link, hashes[other]) for link, other in links[key] if other in hashes]
        ships_here = key in hashes or key in copies
        if ships_here and not rule.reuse(built / name, hashes.get(key, facts[key].digest).encode()):
            if changes:
                rule.stage(built / name).write_bytes(with_hashes(path, changes))
            else:
                shutil.copyfile(path, rule.stage(built / name))
        size = facts[key].size + sum(len(digest) + 1 for _, digest in changes)
        # "@" stays, since PixiJS reads a picture's scale from "@2x".
        entries[key] = {"alias": [key], "src": quote(name, safe="/@"), "progressSize": size}
    for key in _later_pages(facts, links):
        # The first page loads these. Two pages that each load the other would wait for ever, and PixiJS
        # fails if one that has no list of pages is asked for by name.
        if facts[key].multipack:
            entries[key]["data"] = {"ignoreMultiPack": True}
        else:
            del entries[key]

    bundles = [
        {"name": name, "assets": [entries[key] for key in keys]}
        for name, keys in _bundles(rule, table, entries).items()
    ]
    rule.outputs[0].write_bytes(msgspec.json.encode({"bundles": bundles}) + b"\n")


def _examine(paths: list[Path]) -> list[Facts | None]:
    found: list[Facts | None] = []
    for path in paths:
        with path.open("rb") as file:
            if (size := file.seek(0, os.SEEK_END)) > LARGE_FILE and len(paths) > 1:
                found.append(None)
                continue
            file.seek(0)
            digest = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
        data = path.read_bytes() if path.suffix.lower() in SUFFIXES else b""
        found.append(Facts(digest, size, find_links(path, data), b'"related_multi_packs"' in data))
    return found


def _listed_links(
    rule: Rule, key: str, files: dict[str, Path], links: list[Mention]
) -> list[tuple[Mention, str]]:
    """Each link of a description, with the key of the file that it leads to."""
    listed = []
    for link in links:
        other = posixpath.normpath(posixpath.join(posixpath.dirname(key), link.name))
        if (other := unicodedata.normalize("NFC", other)) in files:
            listed.append((link, other))
        else:
            problem = f"{key} names {other}, which the manifest does not list"
            rule.warn(problem, files[key], remedy="Match that file too with the table's `files`.")
    return listed


def _hash(key: str, facts: dict[str, Facts], links: Links) -> str:
    """Of a file and all that it leads to, since their hashes become part of it. Links may form a cycle."""
    if not links[key]:
        return facts[key].digest
    reached = reachable([key], lambda each: [other for _, other in links[each]])
    return xxhash.xxh3_64_hexdigest(repr([(each, facts[each].digest) for each in sorted(reached)]).encode())


def _later_pages(facts: dict[str, Facts], links: Links) -> set[str]:
    """The descriptions of all but the first page of each atlas."""
    later: set[str] = set()
    for key in facts:
        if facts[key].multipack and key not in later:
            later |= {other for _, other in links[key] if other != key and other.lower().endswith(".json")}
    return later


def _bundles(rule: Rule, table: Manifest, keys: Iterable[str]) -> dict[str, list[str]]:
    """The keys in each. PixiJS takes an alias only once, so the first bundle that matches has it."""
    bundles, rest = {}, list(keys)
    for name, globs in table.bundles.items():
        taken: set[str] = set()
        listed = [globs] if isinstance(globs, str) else globs
        for glob in sorted(listed, key=lambda glob: glob.startswith("!")):
            plain = glob.removeprefix("!").removeprefix("built:").rstrip("/")
            matches = {key for key in rest if covers(plain, key)}
            taken = taken - matches if glob.startswith("!") else taken | matches
            if not matches and not glob.startswith("!"):
                problem = f"{glob!r} in the bundle {name!r} matches no file that is left for it"
                remedy = "It chooses among the table's `files`, less those of earlier bundles."
                rule.warn(problem, "assets.toml", remedy=remedy)
        bundles[name], rest = [key for key in rest if key in taken], [key for key in rest if key not in taken]
    bundles.setdefault(DEFAULT_BUNDLE, []).extend(rest)
    return bundles
