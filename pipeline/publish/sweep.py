"""Files in a swept folder that are no output.

They are looked for after the rules have run, so that a build without records first adopts its outputs.
"""

import os
from collections.abc import Iterator

from pipeline.publish import ledger
from pipeline.publish.publisher import Publisher
from pipeline.scan.hashes import Hashes
from pipeline.settings.folders import Folders, fold, folders_above, is_link


def sweep(folders: Folders, swept: str, outputs: set[str], publisher: Publisher, hashes: Hashes) -> None:
    """`outputs` are the keys of the files that belong in `swept`."""
    parents = folders_above(outputs)
    spellings: dict[str, str] = {}

    def is_respelt(name: str, key: str) -> bool:
        """Whether the disk lists one of ours in another case or Unicode form, as on Windows and macOS."""
        if not spellings:
            spellings.update({fold(each): each for each in (*outputs, *parents)})
        ours = f"{swept}/{spellings.get(fold(key))}"
        if fold(key) not in spellings or is_link(name) or not os.path.samefile(name, ours):
            return False
        os.rename(name, ours)
        return True

    def strays(folder: str, prefix: str) -> Iterator[str]:
        hashes.watch(folder, ours=True)
        for entry in os.listdir(folder) if os.path.isdir(folder) else ():
            key = prefix + entry
            if key in outputs or entry == ".git":
                continue
            name = f"{folder}/{entry}"
            if key not in parents and is_respelt(name, key):
                key = spellings[fold(key)]
                if key in outputs:
                    continue
            if is_link(name) or not os.path.isdir(name):
                yield name
            elif key in parents:
                yield from strays(name, f"{key}/")
            elif not belongs_to_another_build(folders, name):
                yield from strays(name, f"{key}/")
                if not os.listdir(name):
                    os.rmdir(name)

    for stray in strays(swept, ""):
        publisher.trash.take(stray)


def belongs_to_another_build(folders: Folders, folder: str) -> bool:
    return folder in folders.outputs or os.path.exists(ledger.path_of(folders, folder))
