"""List, extract, verify or compare packs, on disk or at a URL."""

import argparse
import filecmp
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pipeline.files.names import NOT_ON_WINDOWS, fold
from pipeline.pack import PackError, PackReader, open_pack
from pipeline.system.files import WINDOWS


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="doit-assets pack", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="print each blob's size, stored size, kind and key")
    extracting = actions.add_parser("extract", help="write blobs into a folder, each under its key")
    verifying = actions.add_parser("verify", help="read every record and blob, and check them")
    comparing = actions.add_parser("diff", help="print what a player who has OLD must fetch of a newer pack")
    comparing.add_argument("old")
    for action in (listing, extracting, verifying, comparing):
        action.add_argument("pack", help="NAME, NAME.meta.store or NAME.store: a path or a URL")
    listing.add_argument("--scenes", action="store_true", help="print the scenes and what they need instead")
    extracting.add_argument("folder", type=Path)
    extracting.add_argument("keys", nargs="*", default=[], metavar="key", help="all of them by default")
    extracting.add_argument("--force", action="store_true", help="replace files that have other bytes")
    options = parser.parse_args(arguments)
    with open_pack(options.pack) as pack:
        if options.action == "extract":
            extract(pack, options.keys or list(pack.blobs), options.folder, options.force)
        elif options.action == "verify":
            pack.verify()
            print(f"sound: {len(pack.blobs)} blobs, {len(pack.scenes)} scenes")
        elif options.action == "diff":
            with open_pack(options.old) as old:
                compare(old, pack)
        elif options.scenes:
            list_scenes(pack)
        else:
            list_blobs(pack)
    return 0


def printable(name: str) -> str:
    """A pack may come from anywhere, so its names do not get to control the terminal."""
    return name if name.isprintable() else repr(name)


def list_blobs(pack: PackReader) -> None:
    print(f"{'size':>12} {'stored':>12}  kind   key")
    for blob in pack.blobs.values():
        print(f"{blob.size:12} {blob.stored_size:12}  {blob.kind:6} {printable(blob.key)}")


def list_scenes(pack: PackReader) -> None:
    print(f"{'blobs':>6} {'stored':>12}  scene")
    for name in pack.scenes:
        blobs = [pack.blobs[key] for key in pack.keys_near(name, 0, 0, -1)]
        stored = sum(size for _, size in {(blob.offset, blob.stored_size) for blob in blobs})
        print(f"{len(blobs):6} {stored:12}  {printable(name)}")


def compare(old: PackReader, new: PackReader) -> None:
    """Bytes are fetched once, whatever keys they have, and not at all if the old pack has them."""
    held = {(blob.hash, blob.checksum) for blob in old.blobs.values()}
    rows = [] if old.header == new.header else [(new.header.meta_size, "changed", "(metadata)")]
    for key in sorted({*old.blobs, *new.blobs}):
        before, after = old.blobs.get(key), new.blobs.get(key)
        if not after:
            rows.append((0, "removed", key))
        elif not before or (before.hash, before.checksum) != (after.hash, after.checksum):
            size = 0 if (after.hash, after.checksum) in held else after.stored_size
            rows.append((size, "changed" if before else "added", key))
            held.add((after.hash, after.checksum))
    print(f"{'to fetch':>12}  change   key")
    for size, change, key in rows:
        print(f"{size:12}  {change:8} {printable(key)}")
    whole = new.header.meta_size + new.header.blobs_size
    print(f"{sum(size for size, _, _ in rows):12}  in all, of {whole}")


def extract(pack: PackReader, keys: list[str], folder: Path, force: bool) -> None:
    """Each file appears whole and checked, or not at all."""
    targets = {key: target_of(key, folder) for key in keys}
    spellings: dict[str, str] = {}
    for key in targets:
        other = spellings.setdefault(fold(key), key)
        if other != key:
            raise PackError(f"{other!r} and {key!r} are one file on some disks", remedy="Extract them apart.")

    def receive(sharing: list[str], pieces: Iterator[bytes]) -> None:
        with open(draft, "wb") as file:
            file.writelines(pieces)
        for key in sharing:
            target = targets[key]
            if target.is_file() and not force:
                if filecmp.cmp(draft, target, shallow=False):
                    continue
                raise PackError(
                    "this file exists, with other bytes", target, remedy="Use --force to replace it."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(draft if key == sharing[-1] else shutil.copyfile(draft, f"{draft}.copy"), target)

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".extract-", dir=folder) as scratch:
            draft = Path(scratch, "blob")
            pack.stream(targets, receive)
    except OSError as error:
        raise PackError(f"cannot extract: {error.strerror}", error.filename2 or error.filename) from None
    print(f"{len(targets)} extracted")


def target_of(key: str, folder: Path) -> Path:
    parts = key.split("/")
    unsafe = "\\" in key or any(part in ("", ".", "..") for part in parts)
    if unsafe or (WINDOWS and re.search(NOT_ON_WINDOWS, key)):
        raise PackError(f"the key {key!r} is not a path below the folder", remedy="Name the keys to extract.")
    target = folder.joinpath(*parts)
    if not Path(os.path.realpath(target)).is_relative_to(os.path.realpath(folder)):
        raise PackError(
            "a link leads from here out of the folder", target, remedy="Extract into a new folder."
        )
    return target
