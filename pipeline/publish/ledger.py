"""Which bytes in the output folders are the pipeline's own. docs/architecture.md has the format."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pipeline.files.folders import Folders
from pipeline.files.log import Log

TITLE = "doit-assets ledger 1"


class Entry(NamedTuple):
    job: str
    content: str
    # An entry is written before the rename, so after a kill the file may still have these bytes.
    replaced: str

    def owns(self, content: str) -> bool:
        return bool(content) and content in (self.content, self.replaced)


class Ledger:
    """The ledgers of one build's output folders. Each is kept by key, and is asked here by name."""

    def __init__(self, folders: Folders) -> None:
        self.logs: dict[str, Log[Entry]] = {
            f"{folder}/": Log(path_of(folders, folder), Entry, TITLE) for folder in folders.outputs
        }
        self.shipped = self.logs[f"{folders.built}/"].entries  # by key

    def get(self, name: str) -> Entry | None:
        for prefix, log in self.logs.items():
            if name.startswith(prefix):
                return log.entries.get(name[len(prefix) :])
        return None

    def items(self) -> Iterator[tuple[str, Entry]]:
        for prefix, log in self.logs.items():
            for key, entry in log.entries.items():
                yield prefix + key, entry

    def by_job(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, entry in self.items():
            names[entry.job].append(name)
        return names

    def update(self, changes: Mapping[str, Entry | None]) -> None:
        for prefix, log in self.logs.items():
            part = {name[len(prefix) :]: entry for name, entry in changes.items() if name.startswith(prefix)}
            if not part:
                continue
            changes = {name: entry for name, entry in changes.items() if not name.startswith(prefix)}
            # Removing files must work on a full disk; an entry without a file is harmless.
            (log.update if any(part.values()) else log.offer)(part)

    def close(self) -> None:
        for log in self.logs.values():
            log.compact()


def path_of(folders: Folders, folder: str) -> str:
    return folders.path(f"{folders.records_of(folder)}/ledger")
